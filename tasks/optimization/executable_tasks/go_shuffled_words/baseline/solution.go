package main

func run(words []string) uint64 {
	var pairs uint64
	for i, word := range words {
		for _, other := range words[:i] {
			if len(word) == len(other) && tally(word) == tally(other) {
				pairs++
			}
		}
	}
	return pairs
}

func tally(word string) (counts [26]int) {
	for _, letter := range word {
		counts[letter-'a']++
	}
	return counts
}
