package tramtimes

import (
	"errors"
	"testing"
)

func TestParseClock(t *testing.T) {
	for text, want := range map[string]Clock{"0:00": 0, "7:05": 425, "08:09": 489, "29:59": 1799} {
		if got, err := ParseClock(text); err != nil || got != want {
			t.Errorf("ParseClock(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestBadClocks(t *testing.T) {
	for _, text := range []string{"", "7", "7:5", "30:00", "7:60", "+7:00", "007:00", " 7:00", "7:00:00"} {
		if _, err := ParseClock(text); !errors.Is(err, ErrBadClock) {
			t.Errorf("ParseClock(%q) gave the error %v; want ErrBadClock", text, err)
		}
	}
}

func TestClockString(t *testing.T) {
	for clock, want := range map[Clock]string{0: "00:00", 425: "07:05", 1530: "25:30"} {
		if got := clock.String(); got != want {
			t.Errorf("Clock(%d) is %q; want %q", clock, got, want)
		}
	}
}

func TestBadTripsAddNothing(t *testing.T) {
	table := NewTimetable(0)
	for _, calls := range [][]Call{nil, {{"a", 1}}, {{"a", 1}, {"b", 1}}, {{"a", 1}, {"b", 5}, {"c", 4}}} {
		if err := table.AddTrip(calls); !errors.Is(err, ErrBadTrip) {
			t.Errorf("AddTrip(%v) gave the error %v; want ErrBadTrip", calls, err)
		}
	}
	if _, ok := table.Earliest("a", "b", 0); ok {
		t.Error("a refused trip was used")
	}
}

func TestTripsAreCopied(t *testing.T) {
	table := NewTimetable(0)
	calls := []Call{{"a", 1}, {"b", 5}}
	if err := table.AddTrip(calls); err != nil {
		t.Fatal(err)
	}
	calls[1].At = 9
	if got, _ := table.Earliest("a", "b", 0); got != 5 {
		t.Errorf("arrived at %d; want 5", got)
	}
}

func TestEarliest(t *testing.T) {
	table := NewTimetable(3)
	for _, calls := range [][]Call{
		{{"e", 33}, {"f", 40}},
		{{"b", 22}, {"e", 25}},
		{{"b", 23}, {"e", 30}},
		{{"a", 10}, {"b", 20}, {"c", 21}, {"d", 60}},
		{{"a", 15}, {"d", 45}},
		{{"p", 10}, {"q", 20}, {"p", 30}, {"r", 40}},
	} {
		if err := table.AddTrip(calls); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		name, from, to string
		start, want    Clock
		ok             bool
	}{
		{"the first boarding needs no change", "a", "b", 10, 20, true},
		{"staying aboard needs no change", "a", "c", 0, 21, true},
		{"a later tram overtakes", "a", "d", 0, 45, true},
		{"a change that is too tight is missed", "a", "e", 0, 30, true},
		{"two changes", "a", "f", 0, 40, true},
		{"boarding on the way", "b", "e", 22, 25, true},
		{"a second call at one stop", "p", "r", 25, 40, true},
		{"the last tram has gone", "a", "b", 11, 0, false},
		{"trams do not run backwards", "b", "a", 0, 0, false},
		{"an unknown stop", "a", "z", 0, 0, false},
		{"already there", "z", "z", 7, 7, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, ok := table.Earliest(c.from, c.to, c.start); got != c.want || ok != c.ok {
				t.Errorf("got %d, %v; want %d, %v", got, ok, c.want, c.ok)
			}
		})
	}
}
