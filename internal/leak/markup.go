package leak

import (
	"slices"
	"strings"
	"unicode"
)

// betweenMarkup visits what may have been a whole message before a template put its markup around it. That matters
// only to items that are shorter than a gram, as the others are found whatever stands beside them.
func betweenMarkup(text string, visit func(string)) {
	if first, rest, found := strings.Cut(text, "\n"); found && isRole(first) {
		text = rest
		visit(text)
	}

	start := 0

	for at := 0; at < len(text); at++ {
		if c := text[at]; c != '<' && c != '[' && c != ':' {
			continue
		}

		if from, to, found := markupAt(text[start:], at-start); found {
			visit(withoutRole(text[start:][:from]))
			start += to
			at = start - 1
		}
	}

	if start > 0 {
		visit(withoutRole(text[start:]))
	}
}

// markupAt finds a tag that starts at a position, or a speaker's name that ends there in a colon.
func markupAt(text string, at int) (from, to int, found bool) {
	const longest = 48

	if text[at] == ':' {
		from = max(0, at-longest)
		from += len(strings.TrimRightFunc(text[from:at], unicode.IsLetter))

		return from, at + 1, from < at && text[from] < 'a' && isRole(text[from:at])
	}

	rest := text[at+1 : min(len(text), at+longest)]

	end := strings.IndexAny(rest, "<>[] \n")
	if end < 0 || rest[end] != '>' && rest[end] != ']' {
		return 0, 0, false
	}

	// HTML and code have tags too, but seldom such ones.
	name := strings.TrimPrefix(rest[:end], "/")
	found = strings.ContainsAny(name, "|｜_") || slices.Contains([]string{"think", "INST", "SYS"}, name)

	return at, at + end + 2, found
}

func withoutRole(text string) string {
	if first, rest, found := strings.Cut(text, "\n"); found && isRole(first) {
		return rest
	}

	return text
}

func isRole(word string) bool {
	roles := []string{
		"system", "developer", "user", "human", "assistant", "model", "tool", "ipython", "observation", "instruction",
		"response",
	}

	return slices.ContainsFunc(roles, func(role string) bool { return strings.EqualFold(role, word) })
}
