package display

import (
	"cmp"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/internal/contamination"
	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/visible"
)

// StatusChange prints the status that a version now has, unless the change was refused.
func StatusChange(w io.Writer, report *freeze.Report) {
	switch {
	case len(report.Reasons) > 0:
	case !report.Changed:
		fmt.Fprintf(w, "%s is %s already.\n", report.Ref(), report.Status)
	default:
		fmt.Fprintf(w, "%s is now %s: %s.\n", report.Ref(), report.Status, count(report.Rows, "row"))

		if n := len(report.CheckedAgainst); n > 0 {
			fmt.Fprintf(w, "Its text was checked against %s.\n", count(n, "frozen version"))
		}
	}
}

// Findings prints what the rules have against a version, each with its first rows.
func Findings(w io.Writer, report *freeze.Report) {
	for _, finding := range report.Warnings {
		printFinding(w, "warning", finding, "")
	}

	for _, finding := range report.Allowed {
		printFinding(w, "allowed", finding, "")
	}

	for _, finding := range report.Reasons {
		switch {
		case finding.Flag != "":
			printFinding(w, "refused", finding, "; "+finding.Flag+" accepts that")
		case finding.Rule == contamination.Contaminated:
			printFinding(w, "refused", finding, "; a `decontaminate` step drops such rows")
		default:
			printFinding(w, "refused", finding, "")
		}
	}
}

func printFinding(w io.Writer, verdict string, finding freeze.Finding, advice string) {
	const most = 10

	fmt.Fprintf(w, "%s: %s%s\n", verdict, visible.Text(finding.Message), advice)

	var rows [][]string

	for _, row := range finding.Rows[:min(len(finding.Rows), most)] {
		detail := row.Detail
		if item := row.Item; item != nil {
			detail = fmt.Sprintf("%d%% of the %s of %s in %s",
				max(1, int(100*row.Share)), item.Column, shortID(item.ID), item.Dataset)
		}

		rows = append(rows, []string{fmt.Sprint("row ", row.Number), cmp.Or(shortID(row.ID), "-"), detail})
	}

	if table(w, "  ", "lll", rows); len(finding.Rows) > most {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", len(finding.Rows)-most)
	}
}

// shortID cuts an id that would fill the screen, as a key may be any text.
func shortID(id string) string {
	const most = 80

	if runes := []rune(id); len(runes) > most {
		return string(runes[:most]) + "…"
	}

	return id
}
