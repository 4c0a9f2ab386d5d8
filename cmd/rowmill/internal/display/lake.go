package display

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/visible"
)

// Versions lists versions of datasets.
func Versions(w io.Writer, versions []*lake.Summary) {
	if len(versions) == 0 {
		fmt.Fprintln(w, "The lake has no datasets.")

		return
	}

	rows := [][]string{{"DATASET", "PURPOSE", "STATUS", "ROWS", "SIZE", "CONTENT", "CREATED"}}
	for _, v := range versions {
		rows = append(rows, []string{
			v.Ref(), v.Purpose, status(v), humanize.Comma(v.Rows), bytes(v.Bytes), shortHash(v.ContentSHA256),
			moment(v.CreatedAt),
		})
	}

	table(w, "", "lllrrll", rows)
}

func status(v *lake.Summary) string {
	if v.Partial {
		return string(v.Status) + ", partial"
	}

	return string(v.Status)
}

// Extent says how large a version is.
func Extent(v *lake.Version) string {
	return extent(&v.Summary, len(v.Shards()))
}

func extent(v *lake.Summary, files int) string {
	return fmt.Sprintf("%s in %s, %s", count(v.Rows, "row"), count(files, v.Format+" file"), bytes(v.Bytes))
}

func files(w io.Writer, shards []lake.Shard) {
	const most = 10

	var rows [][]string
	for _, shard := range shards[:min(len(shards), most)] {
		rows = append(rows, []string{shard.Path, shard.Split, count(shard.Rows, "row"), bytes(shard.Bytes)})
	}

	if section(w, "Files", "llrr", rows); len(shards) > most {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", len(shards)-most)
	}
}

// section prints a table under a title, unless it is empty.
func section(w io.Writer, title, align string, rows [][]string) {
	if len(rows) > 0 {
		fmt.Fprintf(w, "\n%s\n", title)
		table(w, "  ", align, rows)
	}
}

// byName returns a row for each entry of a map, in order: its name, and then its cells.
func byName[V any](entries map[string]V, cells func(V) []string) [][]string {
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		rows = append(rows, append([]string{name}, cells(entries[name])...))
	}

	return rows
}

// Verification prints the damaged files, or that there are none.
func Verification(w io.Writer, found lake.Verification) {
	for _, damage := range found.Damaged {
		fmt.Fprintf(w, "%s\n  It belongs to %s.\n", visible.Text(damage.Cause), strings.Join(damage.Of, ", "))
	}

	fmt.Fprintf(w, "Checked the log and %s, %s: %d damaged.\n",
		count(found.Files, "file"), bytes(found.Bytes), len(found.Damaged))
}
