package display

import (
	"fmt"
	"io"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/erasure"
)

// Erasure prints what erase did, or would do.
func Erasure(w io.Writer, report erasure.Report) {
	rows := [][]string{{"DATASET", "SEARCHED BY", "MATCHED"}}
	for _, d := range report.Datasets {
		rows = append(rows, []string{d.Name, string(d.Searched), humanize.Comma(d.Matched)})
	}

	table(w, "", "llr", rows)
	fmt.Fprintln(w)

	switch {
	case report.Resumed && report.DryRun:
		fmt.Fprintln(w, "Would finish an erasure that was cut short.")
	case report.Resumed:
		fmt.Fprintln(w, "Finished an erasure that was cut short.")
	}

	if !report.Removes() {
		fmt.Fprintln(w, "No row of a dataset matches.")
	}

	if !report.Removes() && !report.DryRun {
		fmt.Fprintln(w, "Deleted all work files, which cannot be searched.")
	}

	removal(w, report, "Erased rows from", "Would erase rows from")
}

// Expiry prints the rows that have expired, and nothing if there are none.
func Expiry(w io.Writer, report erasure.Report) {
	if report.Removes() {
		removal(w, report, "Removed expired rows from", "Would remove expired rows from")
		fmt.Fprintln(w)
	}
}

// Expired says in a line how many rows have expired.
func Expired(rows int64) string {
	return "erased " + count(rows, "row") + " that had expired"
}

// removal prints the versions that lose rows, and what is out of reach.
func removal(w io.Writer, report erasure.Report, did, would string) {
	if report.DryRun {
		did = would
	}

	rows := [][]string{{"VERSION", "STATUS", "ROWS REMOVED", "SUCCESSOR"}}

	for _, d := range report.Datasets {
		ref := func(number int) string { return d.Name + "@" + strconv.Itoa(number) }

		for _, change := range d.Versions {
			successor := "-"
			if change.Successor != 0 {
				successor = ref(change.Successor)
			}

			rows = append(rows, []string{ref(change.Version), string(change.Status), humanize.Comma(change.Removed), successor})
		}
	}

	if len(rows) > 1 {
		fmt.Fprintf(w, "%s %s:\n", did, count(len(rows)-1, "version"))
		table(w, "  ", "llrl", rows)
	}

	deletedAnswers(w, report.Answers, report.DryRun)

	rows = nil
	for _, each := range report.Unreached {
		rows = append(rows, []string{each.Kind, each.Dataset, whereabouts(each)})
	}

	if len(rows) > 0 {
		fmt.Fprintln(w, "\nOut of reach, and yours to deal with:")
		table(w, "  ", "lll", rows)
	}
}

func whereabouts(u erasure.Unreached) string {
	if u.Kind == erasure.Pulled {
		return fmt.Sprintf("%s:%s, by %s at %s", u.Host, u.Where, u.By, moment(u.At))
	}

	return u.Where
}
