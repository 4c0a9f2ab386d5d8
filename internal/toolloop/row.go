package toolloop

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// A search shows so many matches in one text, each with so many bytes on either side.
const mostMatches, aroundMatch = 20, 100

// Row is what one loop is about.
type Row struct {
	ID string

	// Tenant is handed to the [Lake]. Nil stands for null.
	Tenant *string

	// Values is a batch of this one row, with the columns that the tools read.
	Values arrow.RecordBatch
}

func (r *Row) trajectory() *trajectory.Trajectory {
	return trajectory.NewReader(r.Values, TrajectoryColumns()...).At(0)
}

// Columns returns a tool that reads the named columns of the row.
func Columns(names []string) *Tool {
	type arguments struct{ Name, Search string }

	return builtin("read_column", "Reads a column of the row that you are asked about.", parameters{
		"name":   text("One of " + jsonOf(names) + "."),
		"search": optional(text("Shows only the places that have this text, in upper or lower case.")),
	}, func(_ context.Context, s *session, a arguments) (string, error) {
		if !slices.Contains(names, a.Name) {
			return "", wrongf("no column %q%s", a.Name, suggest.Hint(a.Name, names))
		}

		values := columns.Named(s.row.Values, a.Name)

		var value string
		if texts, ok := values.(*array.String); ok && texts.IsValid(0) {
			value = texts.Value(0)
		} else {
			value = string(columns.AppendJSON(nil, values, 0))
		}

		if a.Search == "" {
			return value, nil
		}

		wanted, err := literal(a.Search)
		if err != nil {
			return "", err
		}

		return linesOr(excerpts(wanted, value), "No match."), nil
	})
}

// literal returns a pattern for a text in either case.
func literal(text string) (*regexp.Regexp, error) {
	wanted, err := regexp.Compile("(?i)" + regexp.QuoteMeta(text))
	if err != nil {
		return nil, wrongf("that text cannot be searched for; try a shorter one")
	}

	return wanted, nil
}

// excerpts returns a line for each of the first matches in a text, unless the line before it shows that one too.
func excerpts(wanted *regexp.Regexp, text string) (lines []string) {
	shown := 0

	for _, match := range wanted.FindAllStringIndex(text, -1) {
		if match[1] <= shown {
			continue
		}

		if len(lines) == mostMatches {
			return append(lines, "(and further matches)")
		}

		shown = runeStart(text, match[1]+aroundMatch)
		lines = append(lines, excerpt(text, match[0]-aroundMatch, shown))
	}

	return lines
}

// excerpt returns a piece of a text, quoted on one line, with a mark on each side where the text goes on.
func excerpt(text string, from, to int) string {
	from, to = runeStart(text, from), runeStart(text, to)
	piece := jsonOf(text[from:to])

	if from > 0 {
		piece = "…" + piece
	}

	if to < len(text) {
		piece += "…"
	}

	return piece
}

func linesOr(lines []string, none string) string {
	if len(lines) == 0 {
		return none
	}

	return strings.Join(lines, "\n")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:-]+$`)

// word returns a name from a log so that it cannot pass for anything but one word.
func word(name string) string {
	if plainWord.MatchString(name) {
		return name
	}

	return fmt.Sprintf("%q", name)
}
