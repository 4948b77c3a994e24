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
	for i := range words {
		letters := make([]byte, 1+random.Intn(8))
		for j := range letters {
			letter := random.Intn(1 + random.Intn(26))
			letters[j] = byte('a' + letter)
		}
		words[i] = string(letters)
	}

	start := time.Now()
	actual := run(words)
	elapsed := time.Since(start).Nanoseconds()
	fmt.Printf(`{"elapsed_ns":%d,"actual_checksum":%d}`+"\n", elapsed, actual)
}
