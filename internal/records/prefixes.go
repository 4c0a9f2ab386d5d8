package records

import (
	"slices"
	"strings"
)

// mostPrefixes bounds the listings that one pattern takes. Past it, a shorter prefix covers several.
const mostPrefixes = 400

// fixedPrefixes returns texts, in order, of which every match of a valid pattern starts with exactly one.
func fixedPrefixes(pattern string) []string {
	patterns := []string{pattern}

	for {
		var longer []string
		for _, each := range patterns {
			longer = append(longer, alternatives(each)...)
		}

		if len(longer) > mostPrefixes || slices.Equal(longer, patterns) {
			break
		}

		patterns = longer
	}

	for i, each := range patterns {
		patterns[i] = each[:fixedLength(each)]
	}

	slices.Sort(patterns)

	var prefixes []string

	for _, each := range patterns {
		if len(prefixes) == 0 || !strings.HasPrefix(each, prefixes[len(prefixes)-1]) {
			prefixes = append(prefixes, each)
		}
	}

	return prefixes
}

func fixedLength(pattern string) int {
	return strings.IndexAny(pattern+"*", `*?[{\`)
}

// alternatives spells out the braces that end a pattern's fixed start, if they hold plain texts.
func alternatives(pattern string) []string {
	at := fixedLength(pattern)

	inside, rest, _ := strings.Cut(pattern[at:], "}")
	if !strings.HasPrefix(inside, "{") || strings.ContainsAny(inside[1:], `[{\`) {
		return []string{pattern}
	}

	var all []string
	for choice := range strings.SplitSeq(inside[1:], ",") {
		all = append(all, pattern[:at]+choice+rest)
	}

	return all
}
