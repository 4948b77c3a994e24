package main

import (
	"fmt"
	"math/rand"
	"os"
	"strconv"
	"time"
)

func main() {
	given, _ := strconv.ParseInt(os.Getenv("EVALKIT_SEED"), 10, 64)
	random := rand.New(rand.NewSource(given))
	const islands = 7000
	bridges := make([][2]int, 5000)
	neighbours := make([][]int, islands)
	for i := range bridges {
		a, b := random.Intn(islands), random.Intn(islands)
		bridges[i] = [2]int{a, b}
		neighbours[a] = append(neighbours[a], b)
		neighbours[b] = append(neighbours[b], a)
	}
	var expected uint64
	reached := make([]bool, islands)
	for first := range reached {
		if reached[first] {
			continue
		}
		reached[first] = true
		group := []int{first}
		for i := 0; i < len(group); i++ {
			expected += uint64(i)
			for _, next := range neighbours[group[i]] {
				if !reached[next] {
					reached[next] = true
					group = append(group, next)
				}
			}
		}
	}

	start := time.Now()
	actual := run(islands, bridges)
	elapsed := time.Since(start).Nanoseconds()
	fmt.Printf(`{"ok":%t,"elapsed_ns":%d,"expected_checksum":%d,"actual_checksum":%d}`+"\n",
		actual == expected, elapsed, expected, actual)
	if actual != expected {
		os.Exit(1)
	}
}
