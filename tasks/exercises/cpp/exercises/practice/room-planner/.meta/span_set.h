#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace room_planner {

class span_set {
public:
    void add(int start, int end) {
        remove(start, end);
        spans_.emplace_back(start, end);
        std::sort(spans_.begin(), spans_.end());
        std::vector<std::pair<int, int>> joined;
        for (const auto& span : spans_) {
            if (!joined.empty() && joined.back().second == span.first) {
                joined.back().second = span.second;
            } else {
                joined.push_back(span);
            }
        }
        spans_ = joined;
    }

    void remove(int start, int end) {
        if (start >= end) throw std::invalid_argument("a span must end after it starts");
        std::vector<std::pair<int, int>> left;
        for (auto [low, high] : spans_) {
            if (low < start) left.emplace_back(low, std::min(high, start));
            if (high > end) left.emplace_back(std::max(low, end), high);
        }
        spans_ = left;
    }

    std::vector<std::pair<int, int>> spans() const { return spans_; }

    int first_gap(int from, int length) const {
        for (auto [low, high] : spans_) {
            if (low < from + length) from = std::max(from, high);
        }
        return from;
    }

private:
    std::vector<std::pair<int, int>> spans_;
};

}  // namespace room_planner
