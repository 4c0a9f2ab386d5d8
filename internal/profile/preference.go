package profile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/visible"
)

// The reasons for which something that was found is no observation.
const (
	UndeclaredKey   = "undeclared_key"
	UnfitValue      = "unfit_value"
	LowConfidence   = "low_confidence"
	UnverifiedQuote = "unverified_quote"
)

// The most bytes of a value and of a quote.
const (
	valueBytes = 200
	quoteBytes = 300
)

// Preference is one that a spec has declared.
type Preference struct {
	Description string

	// Values, if there are any, are all that it can have.
	Values   []string
	Patterns []Pattern
}

// Pattern finds statements. Without a Value, its first group gives that.
type Pattern struct {
	Regexp *regexp.Regexp
	Value  string
}

// Accept returns a value as it is stored: trimmed, and spelled as it was declared. It refuses one that redaction has
// changed, as that says nothing.
func (p Preference) Accept(value string) (string, bool) {
	value = strings.TrimSpace(value)
	if len(p.Values) == 0 {
		return value, value != "" && len(value) <= valueBytes && !redact.Marked(value)
	}

	at := slices.IndexFunc(p.Values, func(declared string) bool { return Alike(declared, value) })
	if at < 0 {
		return value, false
	}

	return p.Values[at], true
}

// Alike reports whether two values differ at most in case, and in what stands between their words.
func Alike(a, b string) bool {
	words := func(text string) []string {
		return strings.Fields(strings.ReplaceAll(strings.ReplaceAll(text, "_", " "), "-", " "))
	}

	sameSign := strings.HasPrefix(a, "-") == strings.HasPrefix(b, "-")

	return sameSign && slices.EqualFunc(words(a), words(b), strings.EqualFold)
}

// Statement is a value and the words that gave it.
type Statement struct{ Value, Quote string }

// Statements returns what the patterns find in a user's message. Where matches overlap, the earlier pattern's counts,
// so that one for "no insurance" can stand before one for "insurance".
func (p Preference) Statements(message string) (found []Statement) {
	var taken [][]int

	for _, pattern := range p.Patterns {
		for _, at := range pattern.Regexp.FindAllStringSubmatchIndex(message, -1) {
			if slices.ContainsFunc(taken, func(other []int) bool { return at[0] < other[1] && other[0] < at[1] }) {
				continue
			}

			value := pattern.Value
			if value == "" {
				value = firstGroup(message, at)
			}

			taken, found = append(taken, at), append(found, Statement{value, Quote(message[at[0]:at[1]])})
		}
	}

	return found
}

// firstGroup returns the first that took part in a match.
func firstGroup(text string, match []int) string {
	for bounds := range slices.Chunk(match[2:], 2) {
		if bounds[0] >= 0 {
			return text[bounds[0]:bounds[1]]
		}
	}

	return ""
}

// Quote returns as much of some words as is kept for evidence.
func Quote(words string) string { return visible.Clip(words, quoteBytes) }
