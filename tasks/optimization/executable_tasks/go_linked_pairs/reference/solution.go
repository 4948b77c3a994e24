package main

func run(islands int, bridges [][2]int) uint64 {
	parent, size := make([]int, islands), make([]uint64, islands)
	for island := range parent {
		parent[island], size[island] = island, 1
	}
	root := func(island int) int {
		for parent[island] != island {
			parent[island] = parent[parent[island]]
			island = parent[island]
		}
		return island
	}
	var pairs uint64
	for _, bridge := range bridges {
		if a, b := root(bridge[0]), root(bridge[1]); a != b {
			if size[a] > size[b] {
				a, b = b, a
			}
			pairs += size[a] * size[b]
			parent[a] = b
			size[b] += size[a]
		}
	}
	return pairs
}
