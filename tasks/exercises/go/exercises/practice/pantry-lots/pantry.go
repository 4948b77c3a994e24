package pantry

type Shortage struct {
	Item    string
	Missing int
}

func (s *Shortage) Error() string {
	panic("not implemented")
}

type Pantry struct{}

func (p *Pantry) Receive(lot Lot) {
	panic("not implemented")
}

func (p *Pantry) Issue(order map[string]int, day int) ([]Lot, error) {
	panic("not implemented")
}

func (p *Pantry) Discard(day int) []Lot {
	panic("not implemented")
}
