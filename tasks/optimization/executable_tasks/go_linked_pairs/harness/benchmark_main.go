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
	for i := range bridges {
		bridges[i] = [2]int{random.Intn(islands), random.Intn(islands)}
	}

	start := time.Now()
	actual := run(islands, bridges)
	elapsed := time.Since(start).Nanoseconds()
	fmt.Printf(`{"elapsed_ns":%d,"actual_checksum":%d}`+"\n", elapsed, actual)
}
