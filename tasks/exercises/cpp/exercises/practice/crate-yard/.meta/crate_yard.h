#pragma once

#include <string>
#include <vector>

namespace crate_yard {

class yard {
public:
    yard(std::vector<std::string> rows, int power);
    int drive(const std::string& route);
    std::vector<std::string> rows() const { return rows_; }

private:
    char at(int y, int x) const;
    bool step(int dy, int dx);

    std::vector<std::string> rows_;
    int power_;
    int y_ = 0;
    int x_ = 0;
};

}  // namespace crate_yard
