package pgread

import (
	"regexp"
	"slices"
	"strings"
)

// token matches what a query goes on with: a quoted text or name, a line comment, the opening of a block comment or of
// a dollar quote, a word, or else one character.
var token = regexp.MustCompile(`^(?s:[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|--[^\n\r]*|/\*|` +
	`\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$|[\w[:^ascii:]][\w$[:^ascii:]]*|.)`)

// isOrdered reports whether a valid query has an ORDER BY of its own, and not only inside a subquery, a window or an
// aggregate.
func isOrdered(query string) bool {
	return ordersAtTop(tokens(query))
}

func ordersAtTop(words []string) bool {
	depth, firstEnd := 0, 0

	for i, word := range words {
		switch {
		case word == "(":
			depth++
		case word == ")":
			if depth--; depth == 0 && firstEnd == 0 {
				firstEnd = i
			}
		case depth == 0 && word == "by" && i > 0 && words[i-1] == "order":
			return true
		}
	}

	// Parentheses around the whole query change nothing.
	isJoint := func(word string) bool { return word == "union" || word == "intersect" || word == "except" }

	return firstEnd > 0 && words[0] == "(" && !slices.ContainsFunc(words[firstEnd:], isJoint) &&
		ordersAtTop(words[1:firstEnd])
}

// tokens returns a query's tokens in lower case, without white space, comments and dollar-quoted text.
func tokens(query string) (words []string) {
	for query != "" {
		word := token.FindString(query)
		query = query[len(word):]

		switch {
		case word == "/*":
			query = afterComment(query)
		case len(word) > 1 && word[0] == '$':
			_, query, _ = strings.Cut(query, word)
		case strings.TrimSpace(word) != "" && !strings.HasPrefix(word, "--"):
			words = append(words, strings.ToLower(word))
		}
	}

	return words
}

// afterComment returns what follows an open block comment. Such comments nest.
func afterComment(text string) string {
	for depth := 1; depth > 0 && text != ""; {
		switch {
		case strings.HasPrefix(text, "/*"):
			depth, text = depth+1, text[2:]
		case strings.HasPrefix(text, "*/"):
			depth, text = depth-1, text[2:]
		default:
			text = text[1:]
		}
	}

	return text
}
