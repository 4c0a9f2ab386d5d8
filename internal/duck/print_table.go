package duck

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/rowmill/rowmill/internal/visible"
)

// widestCell is how many terminal columns a value may fill. A SHA-256 in hex just fits.
const widestCell = 64

// layout is how one column of a table is laid out.
type layout struct {
	width int
	text  bool // it holds more than numbers, and so is aligned left
}

// printTable reads the rows twice: to measure the columns, and to print them.
func printTable(ctx context.Context, out *bufio.Writer, rows spooled) error {
	layouts, count := make([]layout, len(rows.names)), 0
	for i, name := range rows.header() {
		layouts[i].width = runewidth.StringWidth(name.shown())
	}

	err := rows.each(ctx, func(row []cell) error {
		for i, value := range row {
			layouts[i].width = max(layouts[i].width, runewidth.StringWidth(value.shown()))
			layouts[i].text = layouts[i].text || !value.null && !number.MatchString(value.text)
		}

		count++

		return nil
	})
	if err != nil {
		return err
	}

	rule := make([]cell, len(layouts))
	for i, column := range layouts {
		rule[i].text = strings.Repeat("-", column.width)
	}

	if _, err := out.WriteString(tableLine(layouts, rows.header()) + tableLine(layouts, rule)); err != nil {
		return err
	}

	err = rows.each(ctx, func(row []cell) error {
		_, err := out.WriteString(tableLine(layouts, row))

		return err
	})
	if err != nil {
		return err
	}

	if count == 1 {
		_, err = out.WriteString("(1 row)\n")
	} else {
		_, err = fmt.Fprintf(out, "(%d rows)\n", count)
	}

	return err
}

func tableLine(layouts []layout, row []cell) string {
	padded := make([]string, len(row))

	for i, value := range row {
		if layouts[i].text {
			padded[i] = runewidth.FillRight(value.shown(), layouts[i].width)
		} else {
			padded[i] = runewidth.FillLeft(value.shown(), layouts[i].width)
		}
	}

	return strings.TrimRight(strings.Join(padded, "  "), " ") + "\n"
}

// shown returns the value on one short line, with nothing in it that a terminal would obey.
func (c cell) shown() string {
	if c.null {
		return "NULL"
	}

	text := c.text

	// Marks have no width, so the bytes need a bound of their own.
	for at := range text {
		if at > 16*widestCell {
			text = text[:at] + "…"

			break
		}
	}

	return runewidth.Truncate(visible.Text(text), widestCell, "…")
}
