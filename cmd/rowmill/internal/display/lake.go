package display

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/visible"
)

// Versions lists versions of datasets.
func Versions(w io.Writer, versions []*lake.Version) {
	if len(versions) == 0 {
		fmt.Fprintln(w, "The lake has no datasets.")

		return
	}

	rows := [][]string{{"DATASET", "PURPOSE", "STATUS", "ROWS", "SIZE", "CONTENT", "CREATED"}}
	for _, v := range versions {
		rows = append(rows, []string{
			v.Ref(), v.Purpose, status(v), humanize.Comma(v.Rows), bytes(v.Bytes()), shortHash(v.ContentSHA256),
			moment(v.CreatedAt),
		})
	}

	table(w, "", "lllrrll", rows)
}

func status(v *lake.Version) string {
	if v.Partial {
		return v.Status + ", partial"
	}

	return v.Status
}

// Extent says how large a version is.
func Extent(v *lake.Version) string {
	return fmt.Sprintf("%s in %s, %s", count(v.Rows, "row"), count(len(v.Shards()), v.Format+" file"), bytes(v.Bytes()))
}

// Version prints one version of a dataset.
func Version(w io.Writer, v *lake.Version) {
	fmt.Fprintln(w, v.Ref())
	table(w, "  ", "ll", [][]string{
		{"purpose", v.Purpose},
		{"status", status(v)},
		{"size", Extent(v)},
		{"content", v.ContentSHA256},
		{"made", fmt.Sprintf("%s, by run %s", moment(v.CreatedAt), v.RunID)},
	})

	var columns, files [][]string

	for _, column := range v.Columns {
		columns = append(columns, []string{column.Name, column.TypeName()})
	}

	fmt.Fprintln(w, "\nColumns")
	table(w, "  ", "ll", columns)

	const mostFiles = 10

	shards := v.Shards()
	for _, shard := range shards[:min(len(shards), mostFiles)] {
		files = append(files, []string{shard.Path, shard.Split, count(shard.Rows, "row"), bytes(shard.Bytes)})
	}

	if len(files) > 0 {
		fmt.Fprintln(w, "\nFiles")
		table(w, "  ", "llrr", files)
	}

	if len(shards) > mostFiles {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", len(shards)-mostFiles)
	}
}

// Verification prints the damaged files, or that there are none.
func Verification(w io.Writer, found lake.Verification) {
	for _, damage := range found.Damaged {
		fmt.Fprintf(w, "%s\n  It belongs to %s.\n", visible.Text(damage.Cause), strings.Join(damage.Of, ", "))
	}

	fmt.Fprintf(w, "Checked the log and %s, %s: %d damaged.\n",
		count(found.Files, "file"), bytes(found.Bytes), len(found.Damaged))
}
