package pantry

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

var ErrBadLabel = errors.New("bad label")

var labelPattern = regexp.MustCompile(`^(\d{1,6})x ([a-z]+(?: [a-z]+)*) @(\d{1,6})$`)

type Lot struct {
	Item    string
	Count   int
	Expires int
}

func ParseLot(label string) (Lot, error) {
	if parts := labelPattern.FindStringSubmatch(label); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		expires, _ := strconv.Atoi(parts[3])
		if count > 0 {
			return Lot{parts[2], count, expires}, nil
		}
	}
	return Lot{}, fmt.Errorf("%w: %q", ErrBadLabel, label)
}

func (l Lot) String() string {
	return fmt.Sprintf("%dx %s @%d", l.Count, l.Item, l.Expires)
}
