package tramtimes

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

var ErrBadClock = errors.New("bad clock time")

var clockPattern = regexp.MustCompile(`^([0-2]?\d):([0-5]\d)$`)

type Clock int

func ParseClock(text string) (Clock, error) {
	parts := clockPattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%w: %q", ErrBadClock, text)
	}
	hours, _ := strconv.Atoi(parts[1])
	minutes, _ := strconv.Atoi(parts[2])
	return Clock(hours*60 + minutes), nil
}

func (c Clock) String() string {
	return fmt.Sprintf("%02d:%02d", int(c)/60, int(c)%60)
}
