package tramtimes

import (
	"errors"
	"fmt"
	"sort"
)

var ErrBadTrip = errors.New("bad trip")

type Call struct {
	Stop string
	At   Clock
}

type hop struct {
	trip     int
	from, to Call
}

type Timetable struct {
	change Clock
	trips  int
	hops   []hop // in order of departure
}

func NewTimetable(change int) *Timetable {
	return &Timetable{change: Clock(change)}
}

func (t *Timetable) AddTrip(calls []Call) error {
	if len(calls) < 2 {
		return fmt.Errorf("%w: fewer than two calls", ErrBadTrip)
	}
	var hops []hop
	for i, call := range calls[1:] {
		if call.At <= calls[i].At {
			return fmt.Errorf("%w: time does not rise at %s", ErrBadTrip, call.Stop)
		}
		hops = append(hops, hop{t.trips, calls[i], call})
	}
	t.trips++
	t.hops = append(t.hops, hops...)
	sort.Slice(t.hops, func(i, j int) bool { return t.hops[i].from.At < t.hops[j].from.At })
	return nil
}

func (t *Timetable) Earliest(from, to string, start Clock) (Clock, bool) {
	if from == to {
		return start, true
	}
	// The first boarding needs no change, as if the traveller had arrived that much sooner.
	arrival := map[string]Clock{from: start - t.change}
	aboard := make([]bool, t.trips)
	for _, h := range t.hops {
		if at, ok := arrival[h.from.Stop]; ok && at+t.change <= h.from.At {
			aboard[h.trip] = true
		}
		if at, ok := arrival[h.to.Stop]; aboard[h.trip] && (!ok || h.to.At < at) {
			arrival[h.to.Stop] = h.to.At
		}
	}
	at, ok := arrival[to]
	return at, ok
}
