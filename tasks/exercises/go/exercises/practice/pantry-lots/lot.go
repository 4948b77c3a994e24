package pantry

import "errors"

var ErrBadLabel = errors.New("bad label")

type Lot struct {
	Item    string
	Count   int
	Expires int
}

func ParseLot(label string) (Lot, error) {
	panic("not implemented")
}

func (l Lot) String() string {
	panic("not implemented")
}
