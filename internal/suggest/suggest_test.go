package suggest_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/suggest"
)

func TestHint(t *testing.T) {
	modules := []string{"read", "filter", "sql"}
	for _, c := range []struct {
		name  string
		known []string
		want  string
	}{
		{"fitler", modules, `; did you mean "filter"?`},
		{"READ", modules, `; did you mean "read"?`},
		{"tokenize", modules, "; known: read, filter, sql"},
		{"x", []string{"k", "n"}, "; known: k, n"},
		{"x", nil, ""},
		{"zebra", strings.Split("abcdefghijklmn", ""), "; known: a, b, c, d, e, f, g, h, i, j, k, l and 2 more"},
	} {
		if got := suggest.Hint(c.name, c.known); got != c.want {
			t.Errorf("Hint(%q) = %q, want %q", c.name, got, c.want)
		}
	}
}
