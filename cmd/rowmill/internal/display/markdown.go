package display

import (
	"fmt"
	"io"
	"strings"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/visible"
)

// JudgementMarkdown prints a report for a pull request. Users' text is in code spans, where it can be no markup, link
// or mention. It is kept out of tables, in which even a code span can end a cell; they have only names that a plan has
// checked.
func JudgementMarkdown(w io.Writer, r *experiment.Report) {
	fmt.Fprintf(w, "## Experiment %s: %s\n\n%s\n", codeSpan(r.Experiment), r.Verdict, shiftCounts(r))

	var worse []string
	for _, shift := range r.Worse[:min(len(r.Worse), mostShifts)] {
		worse = append(worse, codeSpan(shift.Item)+": "+shifted(shift))
	}

	if hidden := len(r.Worse) - mostShifts; hidden > 0 {
		worse = append(worse, fmt.Sprintf("and %d more", hidden))
	}

	markdownList(w, "Worse", worse, func(text string) string { return text })
	markdownList(w, "Warnings", r.Warnings, codeSpan)

	fmt.Fprintln(w, "\n### Gates")
	markdownTable(w, gateRows(&r.Gates, "↳ `%s`"))
	markdownList(w, "Changes to the interface", r.Gates.Interface.Changes, codeSpan)
	markdownList(w, "Not comparable", r.NotComparable, codeSpan)

	fmt.Fprintln(w, "\n### Arms")
	markdownTable(w, armRows(r, "`%s`"))
	fmt.Fprintf(w, "\n%s\n", r.Attribution.Note)
	markdownTable(w, effectRows(r.Attribution))

	if r.Validation != nil {
		fmt.Fprintf(w, "\n%s.\n", validationStanding(r.Validation))
	}

	fmt.Fprintf(w, "\nJudgement %d, of %s on %s, by the plan %s.\n",
		r.Number, codeSpan(r.Results), codeSpan(r.Items.Ref), codeSpan(shortHash(r.PlanSHA256)))
}

// codeSpan fences text with more backticks than it has in a row.
func codeSpan(text string) string {
	fence := "`"
	for text = visible.Text(text); strings.Contains(text, fence); {
		fence += "`"
	}

	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}

	return fence + text + fence
}

func markdownList(w io.Writer, title string, entries []string, spell func(string) string) {
	if len(entries) > 0 {
		fmt.Fprintf(w, "\n### %s\n\n", title)
	}

	for _, entry := range entries {
		fmt.Fprintln(w, "-", spell(entry))
	}
}

// markdownTable takes the first row for the heading.
func markdownTable(w io.Writer, rows [][]string) {
	for i, row := range rows {
		line := "| " + strings.Join(row, " | ") + " |"
		if i == 0 {
			line = "\n" + line + "\n|" + strings.Repeat("---|", len(row))
		}

		fmt.Fprintln(w, line)
	}
}
