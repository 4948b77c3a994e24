package pantry

import (
	"fmt"
	"sort"
)

type Shortage struct {
	Item    string
	Missing int
}

func (s *Shortage) Error() string {
	return fmt.Sprintf("short of %d %s", s.Missing, s.Item)
}

type Pantry struct {
	lots []Lot // by item, then by expiry
}

func (p *Pantry) Receive(lot Lot) {
	if lot.Count <= 0 {
		return
	}
	for i, held := range p.lots {
		if held.Item == lot.Item && held.Expires == lot.Expires {
			p.lots[i].Count += lot.Count
			return
		}
	}
	p.lots = append(p.lots, lot)
	sort.Slice(p.lots, func(i, j int) bool {
		a, b := p.lots[i], p.lots[j]
		return a.Item < b.Item || a.Item == b.Item && a.Expires < b.Expires
	})
}

func (p *Pantry) Issue(order map[string]int, day int) ([]Lot, error) {
	var taken, left []Lot
	found := map[string]int{}
	for _, lot := range p.lots {
		if count := order[lot.Item] - found[lot.Item]; count > 0 && day <= lot.Expires {
			if count > lot.Count {
				count = lot.Count
			}
			taken = append(taken, Lot{lot.Item, count, lot.Expires})
			found[lot.Item] += count
			lot.Count -= count
		}
		if lot.Count > 0 {
			left = append(left, lot)
		}
	}
	var short *Shortage
	for item, count := range order {
		if count > found[item] && (short == nil || item < short.Item) {
			short = &Shortage{item, count - found[item]}
		}
	}
	if short != nil {
		return nil, short
	}
	p.lots = left
	return taken, nil
}

func (p *Pantry) Discard(day int) []Lot {
	var expired, left []Lot
	for _, lot := range p.lots {
		if lot.Expires < day {
			expired = append(expired, lot)
		} else {
			left = append(left, lot)
		}
	}
	p.lots = left
	return expired
}
