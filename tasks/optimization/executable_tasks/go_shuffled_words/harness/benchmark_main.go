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
	words := make([]string, 4000)
	var expected uint64
	seen := map[[26]byte]uint64{}
	for i := range words {
		letters := make([]byte, 1+random.Intn(8))
		var tally [26]byte
		for j := range letters {
			letter := random.Intn(1 + random.Intn(26))
			letters[j] = byte('a' + letter)
			tally[letter]++
		}
		words[i] = string(letters)
		expected += seen[tally]
		seen[tally]++
	}

	start := time.Now()
	actual := run(words)
	elapsed := time.Since(start).Nanoseconds()
	fmt.Printf(`{"ok":%t,"elapsed_ns":%d,"expected_checksum":%d,"actual_checksum":%d}`+"\n",
		actual == expected, elapsed, expected, actual)
	if actual != expected {
		os.Exit(1)
	}
}
