#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "span_set.h"

namespace room_planner {

struct booking {
    std::string room;
    int start;
};

class planner {
public:
    explicit planner(std::map<std::string, int> rooms);
    std::optional<booking> book(const std::set<std::string>& people, int length, int from, int until);
    bool cancel(const booking& which);

private:
    struct meeting {
        booking place;
        int end;
        std::set<std::string> people;
    };

    span_set busy(const std::string& room, const std::set<std::string>& people) const;

    std::map<std::string, int> rooms_;
    std::vector<meeting> meetings_;
};

}  // namespace room_planner
