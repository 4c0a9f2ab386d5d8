package display

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/experiment/runner"
)

// Trials prints what has become of each arm's trials, and then the run that published them.
func Trials(w io.Writer, report *runner.Report) {
	rows := [][]string{{"ARM", "PLANNED", "RAN", "REUSED", "FAILED", "SKIPPED"}}
	for _, arm := range report.Arms {
		rows = append(rows, []string{
			arm.Name, humanize.Comma(int64(arm.Planned)), humanize.Comma(int64(arm.Ran)), humanize.Comma(int64(arm.Reused)),
			byReason(arm.Failures), byReason(arm.Skipped),
		})
	}

	table(w, "", "lrrrll", rows)
	fmt.Fprintln(w)

	if report.Run == nil {
		fmt.Fprintln(w, "Nothing was published. The trials counted here are kept for the next run.")
	} else {
		Run(w, report.Run)
	}
}

func byReason(counts map[string]int) string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, humanize.Comma(int64(counts[reason]))+" "+reason)
	}

	return strings.Join(parts, ", ")
}
