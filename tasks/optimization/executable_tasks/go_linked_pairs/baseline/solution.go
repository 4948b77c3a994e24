package main

func run(islands int, bridges [][2]int) uint64 {
	group := make([]int, islands)
	for island := range group {
		group[island] = island
	}
	for _, bridge := range bridges {
		from, to := group[bridge[0]], group[bridge[1]]
		for island := range group {
			if group[island] == from {
				group[island] = to
			}
		}
	}
	var pairs uint64
	sizes := map[int]uint64{}
	for _, label := range group {
		pairs += sizes[label]
		sizes[label]++
	}
	return pairs
}
