package main

// A product of eight of these fits in 64 bits, and tells which they were.
var primes = [26]uint64{
	2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41,
	43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 101,
}

func run(words []string) uint64 {
	var pairs uint64
	seen := make(map[uint64]uint64, len(words))
	for _, word := range words {
		product := uint64(1)
		for i := 0; i < len(word); i++ {
			product *= primes[word[i]-'a']
		}
		pairs += seen[product]
		seen[product]++
	}
	return pairs
}
