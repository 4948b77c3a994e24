package tramtimes

import "errors"

var ErrBadTrip = errors.New("bad trip")

type Call struct {
	Stop string
	At   Clock
}

type Timetable struct{}

func NewTimetable(change int) *Timetable {
	panic("not implemented")
}

func (t *Timetable) AddTrip(calls []Call) error {
	panic("not implemented")
}

func (t *Timetable) Earliest(from, to string, start Clock) (Clock, bool) {
	panic("not implemented")
}
