#include "crate_yard.h"

#include <stdexcept>

#include "catch.hpp"
#include "route.h"

using crate_yard::expand;
using crate_yard::yard;
using lines = std::vector<std::string>;

TEST_CASE("counts and brackets") {
    REQUIRE(expand("") == "");
    REQUIRE(expand("2(N3E)W") == "NEEENEEEW");
    REQUIRE(expand("(S)3()2(2(W)N)") == "SWWNWWN");
    REQUIRE(expand("10S") == "SSSSSSSSSS");
}

TEST_CASE("bad routes") {
    for (const char* route : {"n", "N E", "3", "0N", "01N", "100N", "(N", "N)", ")(", "(N2)"}) {
        INFO(route);
        REQUIRE_THROWS_AS(expand(route), std::invalid_argument);
    }
}

TEST_CASE("a route has at most 10000 steps") {
    REQUIRE(expand("4(50(50N))").size() == 10000u);
    REQUIRE_THROWS_AS(expand("4(50(50N))E"), std::invalid_argument);
    REQUIRE_THROWS_AS(expand("99(99(99(99(99(99(99N))))))"), std::invalid_argument);
}

TEST_CASE("bad maps") {
    for (const lines& rows : {lines{}, lines{".."}, lines{"T", "T"}, lines{"Tx"}, lines{"T.", "."}}) {
        REQUIRE_THROWS_AS(yard(rows, 1), std::invalid_argument);
    }
}

TEST_CASE("walls, pits and the edge block a step but not the route") {
    yard place(lines{"T#.", "..O"}, 1);
    REQUIRE(place.drive("NWE2S2E") == 2);
    REQUIRE(place.rows() == lines{".#.", ".TO"});
}

TEST_CASE("a line of crates moves up to the edge") {
    yard place(lines{"Tc.c.."}, 2);
    REQUIRE(place.drive("9E") == 3);
    REQUIRE(place.rows() == lines{"...Tcc"});
}

TEST_CASE("too many crates do not move") {
    yard place(lines{".", "c", "c", ".", "c", "T"}, 2);
    REQUIRE(place.drive("3N") == 1);
    REQUIRE(place.rows() == lines{".", "c", "c", "c", "T", "."});
}

TEST_CASE("a crate fills a pit") {
    yard place(lines{"O.OccT"}, 2);
    REQUIRE(place.drive("W") == 1);
    REQUIRE(place.rows() == lines{"O..cT."});
    REQUIRE(place.drive("9W") == 4);
    REQUIRE(place.rows() == lines{"T....."});
}

TEST_CASE("a bad route moves nothing") {
    yard place(lines{"T."}, 1);
    REQUIRE_THROWS_AS(place.drive("E?"), std::invalid_argument);
    REQUIRE(place.rows() == lines{"T."});
}
