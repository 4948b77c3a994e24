#include "room_planner.h"

namespace room_planner {

planner::planner(std::map<std::string, int> rooms) : rooms_(std::move(rooms)) {}

std::optional<booking> planner::book(const std::set<std::string>& people, int length, int from,
                                     int until) {
    if (people.empty() || length <= 0) throw std::invalid_argument("an empty meeting");
    std::optional<booking> best;
    for (const auto& [room, seats] : rooms_) {
        int start = busy(room, people).first_gap(from, length);
        if (seats < static_cast<int>(people.size()) || start + length > until) continue;
        if (!best || std::pair(start, seats) < std::pair(best->start, rooms_.at(best->room))) {
            best = booking{room, start};
        }
    }
    if (best) meetings_.push_back({*best, best->start + length, people});
    return best;
}

bool planner::cancel(const booking& which) {
    for (auto it = meetings_.begin(); it != meetings_.end(); ++it) {
        if (it->place.room == which.room && it->place.start == which.start) {
            meetings_.erase(it);
            return true;
        }
    }
    return false;
}

span_set planner::busy(const std::string& room, const std::set<std::string>& people) const {
    span_set times;
    for (const meeting& held : meetings_) {
        bool clash = held.place.room == room;
        for (const std::string& person : people) clash = clash || held.people.count(person);
        if (clash) times.add(held.place.start, held.end);
    }
    return times;
}

}  // namespace room_planner
