// Package charset knows Unicode as the Hugging Face tokenizers library does, whichever version Go knows.
//
// The library is of three minds: its regular expressions follow Unicode 16, its test for digits Unicode 17, and its
// normal forms Unicode 9. A character in another class would give other ids, so the sets are recorded from the library.
package charset

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

//go:embed sets.txt
var recorded string

// Range is the code points from Low through High.
type Range struct{ Low, High rune }

// Set is a set of code points, as sorted ranges that do not touch. It never changes once made.
type Set []Range

// sets holds the recorded sets by name. A general category of one letter is the union of those of two.
var sets = sync.OnceValue(func() map[string]Set {
	byName := map[string]Set{}

	for _, paragraph := range strings.Split(recorded, "\n\n")[1:] {
		name, ranges, _ := strings.Cut(paragraph, ":")
		byName[name] = readSet(ranges)

		if len(name) == 2 {
			byName[name[:1]] = Union(byName[name[:1]], byName[name])
		}
	}

	return byName
})

func readSet(text string) (set Set) {
	for field := range strings.FieldsSeq(text) {
		first, last, _ := strings.Cut(field, "-")
		low, _ := strconv.ParseInt(first, 16, 32)
		high, _ := strconv.ParseInt(cmp.Or(last, first), 16, 32)
		set = append(set, Range{rune(low), rune(high)})
	}

	return set
}

// Property returns a general category, such as L or Lu, or one of the larger scripts, such as Han. It returns nil
// for any other name.
func Property(name string) Set {
	if name == "" || !unicode.IsUpper(rune(name[0])) {
		return nil
	}

	return sets()[name]
}

// Space returns the white space.
func Space() Set { return sets()["space"] }

// Word returns what \w stands for between the brackets of a split pattern.
func Word() Set { return sets()["word"] }

// Numeric returns what the Digits pre-tokenizer takes for a digit.
func Numeric() Set { return sets()["numeric"] }

// Of returns the set of the given characters.
func Of(chars ...rune) Set {
	set := make(Set, len(chars))
	for i, char := range chars {
		set[i] = Range{char, char}
	}

	return Union(set)
}

// Union returns the code points that are in any of the sets.
func Union(sets ...Set) (union Set) {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b Range) int { return cmp.Compare(a.Low, b.Low) })

	for _, next := range all {
		if last := len(union) - 1; last >= 0 && next.Low <= union[last].High+1 {
			union[last].High = max(union[last].High, next.High)
		} else {
			union = append(union, next)
		}
	}

	return union
}

// Complement returns the code points that are not in the set.
func (s Set) Complement() (others Set) {
	var from rune

	for _, next := range s {
		if from < next.Low {
			others = append(others, Range{from, next.Low - 1})
		}

		from = next.High + 1
	}

	if from <= unicode.MaxRune {
		others = append(others, Range{from, unicode.MaxRune})
	}

	return others
}

// Contains reports whether a character is in the set.
func (s Set) Contains(char rune) bool {
	at, _ := slices.BinarySearchFunc(s, char, func(r Range, char rune) int { return cmp.Compare(r.High, char) })

	return at < len(s) && s[at].Low <= char
}
