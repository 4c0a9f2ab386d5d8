package display

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/overview"
)

// Version prints one version of a dataset.
func Version(w io.Writer, v *overview.Overview) {
	fmt.Fprintln(w, v.Ref())
	table(w, "  ", "ll", versionFacts(v))

	if v.Coverage != nil {
		coverage(w, v.Coverage)
	}

	if v.Validation != nil {
		validationUses(w, v.Validation)
	}

	var columns [][]string
	for _, column := range v.Columns {
		columns = append(columns, []string{column.Name, column.TypeName()})
	}

	same := func(text string) []string { return []string{text} }

	section(w, "Columns", "ll", columns)
	section(w, "About", "ll", append(byName(v.About, same), byName(v.Facts, same)...))
	section(w, "Measures", "lrrr", byName(v.Measures, func(m lake.Measure) []string {
		return []string{
			humanize.Comma(m.Sum) + " in all", humanize.Comma(m.Mean()) + " on average", humanize.Comma(m.Max) + " at most",
		}
	}))
	section(w, "Attachments", "lr", byName(v.Attachments, func(f lake.File) []string { return same(bytes(f.Bytes)) }))
	segments(w, v)
	files(w, v.Files)
}

func versionFacts(v *overview.Overview) [][]string {
	size := extent(v.Summary, len(v.Files))
	if v.Status.Gone() {
		size = fmt.Sprintf("it had %s, %s; its files are gone", count(v.Rows, "row"), bytes(v.Bytes))
	}

	facts := [][]string{
		{"purpose", v.Purpose},
		{"status", status(v.Summary)},
		{"size", size},
		{"content", v.ContentSHA256},
		{"made", fmt.Sprintf("%s, by run %s", moment(v.CreatedAt), v.RunID)},
	}

	for _, mark := range v.Marks {
		facts = append(facts, []string{string(mark.Status), fmt.Sprintf("%s, by %s", moment(mark.At), mark.By)})
		if mark.Note != "" {
			facts = append(facts, []string{"", mark.Note})
		}
	}

	if v.Succeeds != 0 {
		facts = append(facts, []string{"succeeds", fmt.Sprintf("%s@%d, without what was erased", v.Name, v.Succeeds)})
	}

	if v.SucceededBy != 0 {
		facts = append(facts, []string{"successor", fmt.Sprintf("%s@%d", v.Name, v.SucceededBy)})
	}

	return facts
}

func coverage(w io.Writer, c *items.Coverage) {
	var rows [][]string

	for _, kind := range items.Kinds() {
		if c.Counts[kind] > 0 {
			rows = append(rows, []string{kind, count(c.Counts[kind], "item")})
		}
	}

	if c.Unlabelled > 0 {
		rows = append(rows, []string{"(not stated)", count(c.Unlabelled, "item")})
	}

	if c.Invalid > 0 {
		rows = append(rows, []string{"(another word)", count(c.Invalid, "item")})
	}

	fmt.Fprintln(w, "\nCoverage")

	if table(w, "  ", "lr", rows); len(c.Missing) > 0 {
		fmt.Fprintf(w, "  missing: %s\n", strings.Join(c.Missing, ", "))
	}
}

// segments prints the last stretches, unless one run without a window made the whole version.
func segments(w io.Writer, v *overview.Overview) {
	const most = 10

	if len(v.Segments) == 1 && v.Segments[0].Window.IsZero() {
		return
	}

	all := v.Stretches()

	var rows [][]string

	for _, s := range all[max(0, len(all)-most):] {
		row := []string{s.Pipeline, "no window", count(s.Segments, "run"), count(s.Rows, "row"), ""}
		if !s.Window.IsZero() {
			row[1], row[2] = s.Window.String(), count(s.Segments, "window")
		}

		if s.Partial > 0 {
			row[4] = fmt.Sprint(s.Partial, " partial")
		}

		rows = append(rows, row)
	}

	if section(w, "Segments", "llrrl", rows); len(all) > most {
		fmt.Fprintf(w, "  after %d more, which --json lists\n", len(all)-most)
	}
}
