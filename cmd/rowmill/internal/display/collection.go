package display

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/visible"
)

// Collection prints what gc deleted, or would delete.
func Collection(w io.Writer, report collect.Report) {
	deleted, recorded := "Deleted", "Recorded"
	if report.DryRun {
		deleted, recorded = "Would delete", "Would record"
	}

	var total collect.Amount

	rows := [][]string{{"WHAT", "FILES", "SIZE"}}

	for _, kind := range []struct {
		name string
		collect.Amount
	}{{"work", report.Work}, {"never published", report.Unpublished}, {"old drafts", report.Drafts}} {
		if kind.Files > 0 {
			total.Files, total.Bytes = total.Files+kind.Files, total.Bytes+kind.Bytes
			rows = append(rows, []string{kind.name, humanize.Comma(int64(kind.Files)), bytes(kind.Bytes)})
		}
	}

	if total.Files > 0 {
		table(w, "", "lrr", rows)
		fmt.Fprintln(w)
	}

	list := func(names []string) string { return visible.Text(strings.Join(names, ", ")) }

	if names := report.DeletedVersions; len(names) > 0 {
		fmt.Fprintf(w, "%s %s: %s.\n", deleted, count(len(names), "draft"), list(names))
	}

	deletedAnswers(w, report.DeletedAnswers, report.DryRun)

	if ids := report.AbandonedRuns; len(ids) > 0 {
		fmt.Fprintf(w, "%s %s as failed: %s.\n", recorded, count(len(ids), "dead run"), list(ids))
	}

	if ids := report.LiveRuns; len(ids) > 0 {
		fmt.Fprintf(w, "Left %s, %s, for %s: %s.\n",
			count(report.Spared.Files, "file"), bytes(report.Spared.Bytes), count(len(ids), "live run"), list(ids))
	}

	fmt.Fprintf(w, "%s %s, %s.\n", deleted, count(total.Files, "file"), bytes(total.Bytes))
}

// deletedAnswers prints nothing if there are none.
func deletedAnswers(w io.Writer, n int, dryRun bool) {
	deleted := "Deleted"
	if dryRun {
		deleted = "Would delete"
	}

	if n > 0 {
		fmt.Fprintf(w, "%s %s.\n", deleted, count(n, "stored answer"))
	}
}
