#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace crate_yard {

inline std::string expand(const std::string& route) {
    auto require = [](bool holds) {
        if (!holds) throw std::invalid_argument("bad route");
    };
    std::vector<std::pair<int, std::string>> open{{1, ""}};  // each bracket's count and steps
    auto append = [&](int times, const std::string& steps) {
        require(open.back().second.size() + times * steps.size() <= 10000);
        while (times--) open.back().second += steps;
    };
    int count = 0;
    for (char c : route) {
        if (c >= '0' && c <= '9') {
            count = count * 10 + (c - '0');
            require(count > 0 && count < 100);
            continue;
        }
        if (c == '(') {
            open.emplace_back(count ? count : 1, "");
        } else if (c == ')') {
            require(count == 0 && open.size() > 1);
            auto [times, steps] = open.back();
            open.pop_back();
            append(times, steps);
        } else {
            require(c == 'N' || c == 'E' || c == 'S' || c == 'W');
            append(count ? count : 1, std::string(1, c));
        }
        count = 0;
    }
    require(count == 0 && open.size() == 1);
    return open.back().second;
}

}  // namespace crate_yard
