package display

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/diff"
	"github.com/rowmill/rowmill/internal/visible"
)

// Diff prints how two versions differ.
func Diff(w io.Writer, result *diff.Result) {
	by := "whole rows"
	if len(result.Key) > 0 {
		by = visible.Text(strings.Join(result.Key, ", "))
	}

	fmt.Fprintf(w, "%s to %s, by %s: %s added, %s removed, %s changed, %s unchanged.\n", result.From, result.To, by,
		humanize.Comma(result.Added), humanize.Comma(result.Removed), humanize.Comma(result.Changed),
		humanize.Comma(result.Unchanged))

	differing := result.Added + result.Removed + result.Changed
	if differing == 0 && len(result.Schema) == 0 && !result.SameContent {
		fmt.Fprintln(w, "Their hashes differ: the rows have another order or _id, or were appended in other parts.")
	}

	if isByPlace(result) {
		fmt.Fprintln(w, "An _id is its row's place in a file here. If rows have moved, give --key COLUMN, or --key ''.")
	}

	signs := map[string]string{diff.Added: "+", diff.Removed: "-", diff.Changed: "~"}

	var columns, rows [][]string

	for _, column := range result.Schema {
		types := column.From + column.To
		if column.Change == diff.Changed {
			types = column.From + " to " + column.To
		}

		columns = append(columns, []string{signs[column.Change], column.Name, types})
	}

	for _, row := range result.Rows {
		rows = append(rows, []string{signs[row.Change], keyOf(row), strings.Join(row.Columns, ", ")})
	}

	section(w, "Schema", "lll", columns)
	section(w, "Changed columns", "lr", byName(result.ChangedColumns, func(n int64) []string {
		return []string{count(n, "row")}
	}))

	if section(w, "Rows", "lll", rows); len(rows) > 0 && differing > int64(len(rows)) {
		fmt.Fprintf(w, "  and %s more, which a higher --limit lists\n", humanize.Comma(differing-int64(len(rows))))
	}
}

var placeInFile = regexp.MustCompile(`\.\w+:\d+$`)

// isByPlace reports whether rows were matched by ids of the form FILE:ROW, and so may only seem to differ.
func isByPlace(result *diff.Result) bool {
	if !slices.Equal(result.Key, []string{"_id"}) || result.Changed == 0 && min(result.Added, result.Removed) == 0 {
		return false
	}

	return slices.ContainsFunc(result.Rows, func(row diff.Row) bool {
		return row.Key[0] != nil && placeInFile.MatchString(*row.Key[0])
	})
}

func keyOf(row diff.Row) string {
	if len(row.Key) == 0 {
		return fmt.Sprint("row ", max(row.From, row.To))
	}

	texts := make([]string, len(row.Key))

	for i, text := range row.Key {
		if texts[i] = "(null)"; text != nil {
			texts[i] = shortID(*text)
		}
	}

	return strings.Join(texts, ", ")
}
