package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/internal/delimited"
)

// Row is one that is not blank.
type Row struct {
	// Line is the one in the file at which it starts. Number is its row in a spreadsheet, which is lower once a cell has
	// held a line break.
	Line, Number int

	// Cells has the columns that were asked for, without white space around them.
	Cells map[string]string

	// Err says why it cannot be read.
	Err error
}

// notUTF8 stands for bytes that are not. As a noncharacter it is in no text of the file's own.
const notUTF8 = "\uFFFE"

// Read returns some columns of a file, which are found by their names in any case and order. The others may hold
// anything, also text in a legacy encoding.
func Read(path string, required, optional []string) ([]Row, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}

	if err != nil {
		return nil, err
	}

	text = bytes.ToValidUTF8(text, []byte(notUTF8))

	layout, err := delimited.Sniff(text, true, ".csv", delimited.Options{Escape: '"'})
	if err != nil {
		return nil, fmt.Errorf("it is not CSV (%s); save the sheet as CSV UTF-8", cause(err))
	}

	layout.BareNA = false

	places, err := find(layout.Names, required, optional)
	if err != nil {
		return nil, err
	}

	var (
		rows []Row
		next = Row{Line: layout.SkipLines + 1, Number: layout.SkipLines + 1}
	)

	for rest := text[layout.Skip:]; len(rest) > 0; next.Number++ {
		written := rest[:layout.RowEnd(rest, true)]

		if row := next; !layout.Blank(written) {
			row.Cells, row.Err = pick(&layout, written, places)
			rows = append(rows, row)
		}

		rest, next.Line = rest[len(written):], next.Line+layout.Lines(written)
	}

	return rows, nil
}

// Names reports whether [Read] takes a cell of the header for the column of a name, or for a second one.
func Names(written, name string) bool {
	written = strings.TrimSpace(written)

	return strings.EqualFold(written, name) || strings.EqualFold(written, name+"_2")
}

// find returns the place of each column that the header has.
func find(header, required, optional []string) (map[string]int, error) {
	places := map[string]int{}

	for _, name := range slices.Concat(required, optional) {
		for place, written := range header {
			if !Names(written, name) {
				continue
			}

			if _, twice := places[name]; twice {
				return nil, fmt.Errorf("it has two columns %q; rename or delete one", name)
			}

			places[name] = place
		}

		if _, found := places[name]; !found && slices.Contains(required, name) {
			return nil, fmt.Errorf("its header has no column %q; keep the header and the columns %s",
				name, strings.Join(required, ", "))
		}
	}

	return places, nil
}

func pick(layout *delimited.Layout, row []byte, places map[string]int) (map[string]string, error) {
	fields, err := layout.Split(nil, row)
	if err != nil {
		return nil, errors.New(cause(err))
	}

	cells := map[string]string{}

	for name, place := range places {
		if place >= len(fields) {
			continue
		}

		cells[name] = strings.TrimSpace(lineEnds.Replace(string(fields[place].AppendText(nil))))

		if strings.Contains(cells[name], notUTF8) {
			return nil, errors.New("its text is not UTF-8; save the sheet as CSV UTF-8")
		}
	}

	return cells, nil
}

// cause leaves out the advice in an error of the layout's, which is about the options of `read`.
func cause(err error) string {
	text, _, _ := strings.Cut(err.Error(), "; ")

	return text
}
