// Package display prints Rowmill's results for people.
package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/rowmill/rowmill/internal/visible"
)

// Lines makes users' text safe for a terminal, but keeps its line breaks.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = visible.Text(line)
	}

	return strings.Join(lines, "\n")
}

// Warnings prints warnings, one to a line.
func Warnings(w io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(w, "warning:", Lines(warning))
	}
}

// count returns a number with its noun, such as "1,200 rows".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}

	return humanize.Comma(int64(n)) + " " + noun
}

func bytes(n int64) string {
	return humanize.IBytes(uint64(n))
}

func moment(t time.Time) string {
	return t.UTC().Format("2006-01-02 15:04:05Z")
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}

	return d.Round(time.Second).String()
}

// shortHash returns enough of a hash to compare by eye.
func shortHash(hash string) string {
	return hash[:min(len(hash), 12)]
}

// table prints rows in columns. Align has an l or an r for each column.
func table(w io.Writer, indent, align string, rows [][]string) {
	widths := make([]int, len(align))

	for _, row := range rows {
		for i := range row {
			row[i] = visible.Text(row[i])
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}

	for _, row := range rows {
		for i, cell := range row {
			if align[i] == 'r' {
				row[i] = runewidth.FillLeft(cell, widths[i])
			} else {
				row[i] = runewidth.FillRight(cell, widths[i])
			}
		}

		fmt.Fprintln(w, strings.TrimRight(indent+strings.Join(row, "  "), " "))
	}
}
