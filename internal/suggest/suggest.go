// Package suggest finds the name that a misspelt one was probably meant to be.
package suggest

import (
	"strconv"
	"strings"
)

// longestWord bounds the work: nobody mistypes a name this long by hand.
const longestWord = 200

// Nearest returns the entry of known that is closest to word, if one is close
// enough to be a slip of the keyboard. Case and the separators _ and - are
// ignored, and the first of equally close entries wins.
func Nearest(word string, known []string) (string, bool) {
	if len(word) > longestWord {
		return "", false
	}
	typed := fold(word)
	best, bestDistance := "", max(1, len(typed)/3)+1
	for _, candidate := range known {
		folded := fold(candidate)
		if gap := len(folded) - len(typed); gap >= bestDistance || -gap >= bestDistance {
			continue
		}
		if d := distance(typed, folded); d < bestDistance && (d == 0 || d < max(len(typed), len(folded))) {
			best, bestDistance = candidate, d
		}
	}
	return best, best != ""
}

// Clause returns the ending `; did you mean "x"?` for a message, or nothing if no entry of known is near.
func Clause(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return "; did you mean " + strconv.Quote(nearest) + "?"
	}
	return ""
}

var separators = strings.NewReplacer("_", "", "-", "")

func fold(word string) []rune { return []rune(separators.Replace(strings.ToLower(word))) }

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	twoBack, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			current[j] = min(replace, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], twoBack[j-2]+1)
			}
		}
		twoBack, previous, current = previous, current, twoBack
	}
	return previous[len(b)]
}
