package tramtimes

import "errors"

var ErrBadClock = errors.New("bad clock time")

type Clock int

func ParseClock(text string) (Clock, error) {
	panic("not implemented")
}

func (c Clock) String() string {
	panic("not implemented")
}
