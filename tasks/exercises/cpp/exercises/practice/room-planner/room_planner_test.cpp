#include "room_planner.h"

#include <stdexcept>

#include "catch.hpp"
#include "span_set.h"

using room_planner::planner;
using room_planner::span_set;
using spans = std::vector<std::pair<int, int>>;
using rooms = std::map<std::string, int>;

static std::string shown(const std::optional<room_planner::booking>& made) {
    return made ? made->room + "@" + std::to_string(made->start) : "none";
}

TEST_CASE("spans that overlap or touch are one") {
    span_set set;
    set.add(20, 30);
    set.add(0, 5);
    set.add(5, 8);
    set.add(22, 24);
    REQUIRE(set.spans() == spans{{0, 8}, {20, 30}});
    set.add(7, 20);
    REQUIRE(set.spans() == spans{{0, 30}});
}

TEST_CASE("removing splits and trims") {
    span_set set;
    set.add(0, 30);
    set.remove(10, 20);
    REQUIRE(set.spans() == spans{{0, 10}, {20, 30}});
    set.remove(0, 25);
    set.remove(30, 40);
    REQUIRE(set.spans() == spans{{25, 30}});
}

TEST_CASE("empty spans are refused") {
    span_set set;
    REQUIRE_THROWS_AS(set.add(3, 3), std::invalid_argument);
    REQUIRE_THROWS_AS(set.remove(4, 3), std::invalid_argument);
}

TEST_CASE("a gap may fit exactly") {
    span_set set;
    set.add(10, 20);
    set.add(25, 1000000000);
    REQUIRE(set.first_gap(0, 10) == 0);
    REQUIRE(set.first_gap(6, 5) == 20);
    REQUIRE(set.first_gap(21, 4) == 21);
    REQUIRE(set.first_gap(6, 6) == 1000000000);
}

TEST_CASE("the earliest start, then the fewest seats, then the name") {
    planner plan(rooms{{"atrium", 9}, {"den", 2}, {"cabin", 2}, {"booth", 1}});
    REQUIRE(shown(plan.book({"a", "b"}, 10, 0, 99)) == "cabin@0");
    REQUIRE(shown(plan.book({"c", "d"}, 5, 0, 99)) == "den@0");
    REQUIRE(shown(plan.book({"e", "f"}, 10, 0, 99)) == "atrium@0");
    REQUIRE(shown(plan.book({"g", "h"}, 10, 0, 99)) == "den@5");
}

TEST_CASE("everyone must be free at once") {
    planner plan(rooms{{"x", 3}, {"y", 3}});
    plan.book({"a"}, 10, 0, 99);
    plan.book({"b"}, 10, 12, 99);
    plan.book({"a"}, 5, 24, 99);
    REQUIRE(shown(plan.book({"a", "b"}, 3, 0, 99)) == "x@29");
    REQUIRE(shown(plan.book({"a", "b"}, 2, 0, 99)) == "x@10");
}

TEST_CASE("a meeting that does not fit books nothing") {
    planner plan(rooms{{"x", 1}});
    REQUIRE(shown(plan.book({"a", "b"}, 1, 0, 99)) == "none");
    REQUIRE(shown(plan.book({"a"}, 11, 0, 10)) == "none");
    REQUIRE(shown(plan.book({"a"}, 10, 0, 10)) == "x@0");
    REQUIRE_THROWS_AS(plan.book({}, 1, 0, 99), std::invalid_argument);
    REQUIRE_THROWS_AS(plan.book({"a"}, 0, 0, 99), std::invalid_argument);
}

TEST_CASE("cancelling frees that meeting alone") {
    planner plan(rooms{{"x", 1}});
    plan.book({"a"}, 10, 0, 99);
    plan.book({"a"}, 10, 0, 99);
    REQUIRE_FALSE(plan.cancel({"x", 5}));
    REQUIRE_FALSE(plan.cancel({"y", 0}));
    REQUIRE(plan.cancel({"x", 0}));
    REQUIRE_FALSE(plan.cancel({"x", 0}));
    REQUIRE(shown(plan.book({"a"}, 11, 0, 99)) == "x@20");
    REQUIRE(shown(plan.book({"a"}, 10, 0, 99)) == "x@0");
}
