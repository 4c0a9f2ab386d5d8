package counted_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/counted"
)

func TestTextsFollowTheirLengths(t *testing.T) {
	long := strings.Repeat("x", 300)

	for text, want := range map[string]string{"": "\x00", "é": "\x02é", long: "\xac\x02" + long} {
		encoded := counted.Append(nil, text)
		if got, rest := counted.Cut(append(encoded, '!')); string(encoded) != want || got != text || string(rest) != "!" {
			t.Errorf("%q: encoded as %q, and read as %q before %q", text, encoded, got, rest)
		}
	}
}
