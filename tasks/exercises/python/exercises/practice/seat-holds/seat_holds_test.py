import pytest
from box_office import BoxOffice, NoHold, NoSeats
from seatmap import parse_plan


def test_aisles_split_a_row_and_get_no_number():
    assert parse_plan("oo_o\nooo") == [[["A1", "A2"], ["A3"]], [["B1", "B2", "B3"]]]


def test_no_section_is_empty():
    assert parse_plan("_o__o_") == [[["A1"], ["A2"]]]


def test_blank_lines_are_no_rows():
    assert parse_plan("\n  o \n \n\to\n") == [[["A1"]], [["B1"]]]


def test_the_last_row_is_z():
    assert parse_plan("o\n" * 26)[-1] == [["Z1"]]


@pytest.mark.parametrize("plan", ["", " \n", "oxo", "o o", "o\n__", "o\n" * 27])
def test_bad_plans(plan):
    with pytest.raises(ValueError):
        parse_plan(plan)


def test_the_front_row_and_the_left_come_first():
    office = BoxOffice("oo_ooo\noooo", 10)
    assert office.hold("ann", 3, 0) == ["A3", "A4", "A5"]
    assert office.hold("bo", 1, 0) == ["A1"]
    assert office.hold("cy", 2, 0) == ["B1", "B2"]
    assert office.free(0) == 3


def test_a_block_does_not_cross_an_aisle():
    with pytest.raises(NoSeats):
        BoxOffice("oo_oo", 10).hold("ann", 3, 0)


@pytest.mark.parametrize("count", [0, -1])
def test_a_hold_needs_a_seat(count):
    with pytest.raises(ValueError):
        BoxOffice("oo", 10).hold("ann", count, 0)


def test_a_hold_lapses_on_the_dot():
    office = BoxOffice("ooo", 10)
    office.hold("ann", 2, 5)
    assert office.free(14) == 1
    with pytest.raises(NoHold):
        office.buy("ann", 15)
    assert office.hold("bo", 3, 15) == ["A1", "A2", "A3"]


def test_a_new_hold_reuses_the_old_seats_and_restarts_the_clock():
    office = BoxOffice("ooo", 10)
    office.hold("ann", 2, 0)
    assert office.hold("ann", 3, 9) == ["A1", "A2", "A3"]
    assert office.buy("ann", 18) == ["A1", "A2", "A3"]


def test_a_failed_hold_changes_nothing():
    office = BoxOffice("ooo", 10)
    office.hold("ann", 2, 0)
    with pytest.raises(NoSeats):
        office.hold("ann", 4, 5)
    assert [office.free(9), office.free(10)] == [1, 3]


def test_sold_seats_stay_sold():
    office = BoxOffice("ooooo", 10)
    office.hold("ann", 2, 0)
    office.hold("bo", 1, 0)
    assert office.buy("bo", 9) == ["A3"]
    with pytest.raises(NoHold):
        office.buy("bo", 9)
    assert office.free(100) == 4
    with pytest.raises(NoSeats):
        office.hold("bo", 3, 100)


def test_a_returned_list_is_the_callers_own():
    office = BoxOffice("oo", 10)
    office.hold("ann", 2, 0).clear()
    assert office.buy("ann", 1) == ["A1", "A2"]
