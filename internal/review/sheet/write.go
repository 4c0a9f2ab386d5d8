// Package sheet writes a table as CSV for a spreadsheet, and reads back what a spreadsheet has saved of it.
package sheet

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/rowmill/rowmill/internal/visible"
)

// mostUnits leaves room for a guard within Excel's limit on a cell, which is 32,767 units of UTF-16.
const mostUnits = 32_000

const formulaSigns = `=+\-@＝＋－＠`

var (
	// formula matches a text that a spreadsheet would compute, and rewritten one that it would show as a number or a date.
	formula   = regexp.MustCompile(`^(?:\t|[\s\p{Z}\p{Cf}]*[` + formulaSigns + `])`)
	rewritten = regexp.MustCompile(`^(?:0\d+|\d{12,}|[\d.]+[eE][+-]?\d+|\d+[-/:][-/:\d]+)$`)

	// A spreadsheet that splits at another separator heeds no quotes, and starts a cell there and on each line.
	laterFormula = regexp.MustCompile(`([,;\t\n])("*[` + formulaSigns + `])`)
)

// Write writes rows under a header. No cell can be taken for a formula, and one that is too long for a spreadsheet goes
// on in further columns.
func Write(w io.Writer, separator byte, header []string, rows [][]string) error {
	widths, cut := make([]int, len(header)), make([][][]string, len(rows))

	for i, row := range rows {
		for column, text := range row {
			parts := cells(text, separator)
			cut[i], widths[column] = append(cut[i], parts), max(widths[column], len(parts))
		}
	}

	names := make([][]string, len(header))

	for column, name := range header {
		for names[column] = cells(name, separator)[:1]; len(names[column]) < widths[column]; {
			names[column] = append(names[column], fmt.Sprintf("%s (%d)", names[column][0], len(names[column])+1))
		}
	}

	// Without the mark, Excel reads the file in the machine's legacy encoding.
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "\uFEFF")

	for _, row := range append([][][]string{names}, cut...) {
		var line []string

		for column, parts := range row {
			for _, cell := range append(parts, make([]string, len(names[column])-len(parts))...) {
				line = append(line, `"`+strings.ReplaceAll(cell, `"`, `""`)+`"`)
			}
		}

		fmt.Fprint(out, strings.Join(line, string(separator)), "\r\n")
	}

	return out.Flush()
}

// cells returns a text as one harmless cell, or as several.
func cells(text string, separator byte) (parts []string) {
	text = laterFormula.ReplaceAllStringFunc(printable(text), func(found string) string {
		if found[0] == separator {
			return found
		}

		return found[:1] + " " + found[1:]
	})

	from, units := 0, 0

	for at, r := range text {
		if units += utf16.RuneLen(r); units > mostUnits {
			parts, from, units = append(parts, guard(text[from:at])), at, utf16.RuneLen(r)
		}
	}

	return append(parts, guard(text[from:]))
}

func guard(cell string) string {
	if formula.MatchString(cell) || rewritten.MatchString(cell) {
		return "'" + cell
	}

	return cell
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	stretch  = regexp.MustCompile(`[^\t\n]+`)
)

// printable escapes what a terminal would obey or a spreadsheet would stop at, but for tabs and line breaks.
func printable(text string) string {
	return stretch.ReplaceAllStringFunc(lineEnds.Replace(strings.ToValidUTF8(text, "\uFFFD")), visible.Text)
}
