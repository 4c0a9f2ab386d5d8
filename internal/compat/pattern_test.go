package compat

import (
	"regexp"
	"slices"
	"testing"
)

// Any two of these patterns that differ do so on one of the short strings.
func TestEscapeAgreesWithBruteForce(t *testing.T) {
	patterns := []string{
		``, `a`, `^a`, `a$`, `^a$`, `(?i)^a$`, `(?m)^a$`, `^a*$`, `^a+$`, `^(ab)*$`, `^[ab]{1,3}$`, `^.$`, `(?s)^.$`,
		`\ba`, `a\B`, `^\w+$`, `^\d?$`, `^[^a]*$`, `a|b`, `^\p{L}+$`, `^\S*$`, `^$`, `a^`, `^(a|ab)(b|)$`,
	}

	texts := []string{""}
	for i := 0; len([]rune(texts[i])) < 4; i++ {
		for _, letter := range "abA0 \né" {
			texts = append(texts, texts[i]+string(letter))
		}
	}

	for _, inner := range patterns {
		for _, outer := range patterns {
			in, out := regexp.MustCompile(inner), regexp.MustCompile(outer)
			escapes := func(text string) bool { return in.MatchString(text) && !out.MatchString(text) }

			want := trapped
			if slices.ContainsFunc(texts, escapes) {
				want = escaped
			}

			if example, got := escape([]string{inner}, 0, outer); got != want || got == escaped && !escapes(example) {
				t.Errorf("from %q to %q: got %v with %q, want %v", inner, outer, got, example, want)
			}
		}
	}
}

func TestEscapeGivesUpOnTooManyStates(t *testing.T) {
	if _, got := escape([]string{`a[ab]{30}$`}, 0, `a[abc]{30}$`); got != unsure {
		t.Errorf("got %v, want unsure", got)
	}
}
