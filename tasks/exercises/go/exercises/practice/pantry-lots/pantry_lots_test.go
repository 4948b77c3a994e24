package pantry

import (
	"errors"
	"fmt"
	"testing"
)

func stocked(lots ...Lot) *Pantry {
	var p Pantry
	for _, lot := range lots {
		p.Receive(lot)
	}
	return &p
}

func expectLots(t *testing.T, got []Lot, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v; want %s", got, want)
	}
}

func TestLabels(t *testing.T) {
	lot, err := ParseLot("012x oat milk @030")
	if err != nil || lot != (Lot{"oat milk", 12, 30}) || lot.String() != "12x oat milk @30" {
		t.Errorf("got %v, %v; want 12x oat milk @30", lot, err)
	}
}

func TestBadLabels(t *testing.T) {
	for _, label := range []string{
		"", "0x rice @1", "-1x rice @1", "1 rice @1", "1x @1", "1x Rice @1", "1x oat  milk @1",
		"1x rice@1", "1x rice @", "1x rice @1 ", "1234567x rice @1",
	} {
		if _, err := ParseLot(label); !errors.Is(err, ErrBadLabel) {
			t.Errorf("ParseLot(%q) gave the error %v; want ErrBadLabel", label, err)
		}
	}
}

func TestEqualLotsMergeAndEmptyOnesAreIgnored(t *testing.T) {
	p := stocked(Lot{"rice", 2, 5}, Lot{"tea", 0, 5}, Lot{"rice", 3, 5}, Lot{"rice", -1, 5})
	expectLots(t, p.Discard(99), "[5x rice @5]")
}

func TestSoonestExpiryGoesFirst(t *testing.T) {
	p := stocked(Lot{"rice", 5, 30}, Lot{"rice", 2, 10}, Lot{"rice", 4, 9}, Lot{"beans", 1, 50})
	taken, err := p.Issue(map[string]int{"rice": 3, "beans": 1}, 10)
	if err != nil {
		t.Fatal(err)
	}
	expectLots(t, taken, "[1x beans @50 2x rice @10 1x rice @30]")
	expectLots(t, p.Discard(99), "[4x rice @9 4x rice @30]")
}

func TestAShortageTakesNothing(t *testing.T) {
	p := stocked(Lot{"beans", 5, 9}, Lot{"rice", 2, 9}, Lot{"rice", 9, 1})
	_, err := p.Issue(map[string]int{"tea": 1, "rice": 5, "beans": 2, "salt": 1}, 2)
	var short *Shortage
	if !errors.As(err, &short) || *short != (Shortage{"rice", 3}) || err.Error() != "short of 3 rice" {
		t.Errorf("got the error %v; want short of 3 rice", err)
	}
	expectLots(t, p.Discard(99), "[5x beans @9 9x rice @1 2x rice @9]")
}

func TestEmptyLinesOfAnOrderAreIgnored(t *testing.T) {
	p := stocked(Lot{"rice", 2, 9})
	taken, err := p.Issue(map[string]int{"rice": -1, "tea": 0}, 0)
	if err != nil {
		t.Fatal(err)
	}
	expectLots(t, taken, "[]")
	expectLots(t, p.Discard(99), "[2x rice @9]")
}

func TestTheOrderIsLeftAlone(t *testing.T) {
	order := map[string]int{"rice": 2}
	if _, err := stocked(Lot{"rice", 2, 9}).Issue(order, 0); err != nil || order["rice"] != 2 {
		t.Errorf("the order became %v, with the error %v", order, err)
	}
}

func TestALotLastsThroughItsLastDay(t *testing.T) {
	p := stocked(Lot{"tea", 1, 4}, Lot{"rice", 1, 5}, Lot{"beans", 1, 4})
	expectLots(t, p.Discard(5), "[1x beans @4 1x tea @4]")
	expectLots(t, p.Discard(5), "[]")
	expectLots(t, p.Discard(6), "[1x rice @5]")
}
