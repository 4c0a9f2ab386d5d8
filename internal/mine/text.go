package mine

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/visible"
)

// The Agent Skills specification allows 64 characters in a name, of which a candidate's id takes 7, and 1,024 in a
// description.
const (
	longestSlug = 57
	longestLine = 1000
)

var noLetters = regexp.MustCompile(`[^a-z0-9]+`)

func slug(words string) string {
	text := strings.Trim(noLetters.ReplaceAllString(strings.ToLower(words), "-"), "-")

	return strings.TrimRight(text[:min(len(text), longestSlug)], "-")
}

// oneLine returns a description that is safe in a comment, and that no reader takes for a tag or for the end of front
// matter.
func oneLine(text string) string {
	text = strings.NewReplacer("<", "‹", ">", "›", "---", "—").Replace(visible.Text(text))

	return clipped(text, longestLine)
}

func clipped(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}

	return text
}

// quoted returns a text as a string in YAML, whose escapes include all of Go's.
func quoted(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) }

// rounded keeps three digits, so that a figure is the same on every processor.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)

	return x
}
