#include "crate_yard.h"

#include "route.h"

namespace crate_yard {

yard::yard(std::vector<std::string> rows, int power) : rows_(std::move(rows)), power_(power) {
    std::string all;
    for (const std::string& row : rows_) {
        if (row.size() != rows_[0].size()) throw std::invalid_argument("ragged map");
        all += row;
    }
    auto tractor = all.find('T');
    if (tractor == all.npos || tractor != all.rfind('T') || all.find_first_not_of(".#cOT") != all.npos) {
        throw std::invalid_argument("bad map");
    }
    y_ = static_cast<int>(tractor / rows_[0].size());
    x_ = static_cast<int>(tractor % rows_[0].size());
}

int yard::drive(const std::string& route) {
    int moved = 0;
    for (char c : expand(route)) moved += step((c == 'S') - (c == 'N'), (c == 'E') - (c == 'W'));
    return moved;
}

char yard::at(int y, int x) const {
    bool inside = y >= 0 && y < static_cast<int>(rows_.size()) && x >= 0 &&
                  x < static_cast<int>(rows_[0].size());
    return inside ? rows_[y][x] : '#';
}

bool yard::step(int dy, int dx) {
    int y = y_ + dy, x = x_ + dx, crates = 0;
    for (; at(y, x) == 'c'; y += dy, x += dx) ++crates;
    char beyond = at(y, x);
    if (beyond == '#' || (crates ? crates > power_ : beyond == 'O')) return false;
    if (crates) rows_[y][x] = beyond == 'O' ? '.' : 'c';
    rows_[y_][x_] = '.';
    y_ += dy;
    x_ += dx;
    rows_[y_][x_] = 'T';
    return true;
}

}  // namespace crate_yard
