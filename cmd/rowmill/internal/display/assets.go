package display

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption"
	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/visible"
)

// Assets lists assets.
func Assets(w io.Writer, all []adoption.Summary) {
	if len(all) == 0 {
		fmt.Fprintln(w, "There are no assets. The module `mine` makes candidates.")

		return
	}

	rows := [][]string{{"ASSET", "STATUS", "KIND", "NAME", "TENANT", "TASKS", "IN"}}
	for _, a := range all {
		rows = append(rows, []string{
			a.ID, string(a.Status), cmp.Or(string(a.Kind), "-"), cmp.Or(a.Name, "-"), cmp.Or(a.Tenant, "-"),
			strconv.Itoa(a.Tasks), a.Source,
		})
	}

	table(w, "", "lllllrl", rows)
}

// Asset prints one, with its content.
func Asset(w io.Writer, d *adoption.Details) {
	table(w, "", "ll", [][]string{
		{"Asset", d.Source + ":" + d.ID},
		{"Name", d.Name},
		{"Kind", string(d.Kind)},
		{"Status", string(d.Status)},
		{"Tenant", cmp.Or(d.Tenant, "-")},
		{"Mined from", fmt.Sprintf("runs: %d, tasks: %d", d.Runs, d.Tasks)},
		{"Content", d.ContentSHA256},
	})

	fmt.Fprintf(w, "\n%s\n", Lines(strings.TrimRight(d.Content, "\n")))

	if len(d.History) == 0 {
		return
	}

	rows := [][]string{{"WHEN", "BY", "EVENT", "CONTENT", "APPROVER", "EXPERIMENT", "NOTE"}}
	for _, e := range d.History {
		rows = append(rows, []string{
			moment(e.At), e.By, e.Kind, fmt.Sprintf("%.12s", e.ContentSHA256), cmp.Or(e.Approver, "-"),
			cmp.Or(e.Experiment, "-"), e.Note,
		})
	}

	fmt.Fprintln(w)
	table(w, "", "lllllll", rows)
}

// Proofs prints which proofs a candidate has.
func Proofs(w io.Writer, r *adoption.Report) {
	fmt.Fprintf(w, "%s (%s), content %.12s", r.ID, visible.Text(r.Name), r.ContentSHA256)

	if r.Experiment != "" {
		fmt.Fprintf(w, ", by judgement %d of %s", r.Judgement, r.Experiment)
	}

	var rows [][]string
	for _, p := range r.Proofs {
		rows = append(rows, []string{p.Name, map[bool]string{true: "holds", false: "missing"}[p.Holds], p.Reason})
	}

	fmt.Fprintln(w)
	table(w, "  ", "lll", rows)

	for _, bar := range r.Bars {
		fmt.Fprintf(w, "  - %s\n", visible.Text(bar))
	}
}

// Adoption prints what came of `asset adopt`.
func Adoption(w io.Writer, r *adoption.Report) {
	if r.Unchanged {
		fmt.Fprintf(w, "%s is adopted already.\n", r.ID)

		return
	}

	Proofs(w, r)
	fmt.Fprintf(w, "Adopted %s.\n", r.ID)
}

// AssetUsage prints what became of an asset in some runs.
func AssetUsage(w io.Writer, u *adoption.Usage) {
	rows := [][]string{{"USE", "RUNS", "VERIFIED SUCCESSES"}}
	for _, verdict := range use.Verdicts() {
		rows = append(rows, []string{
			strings.ReplaceAll(string(verdict), "_", " "), strconv.Itoa(u.Uses[verdict]), strconv.Itoa(u.Successes[verdict]),
		})
	}

	fmt.Fprintf(w, "%s, content %.12s, in %s\n", visible.Text(u.ID), u.ContentSHA256, u.Trajectories)
	table(w, "  ", "lrr", rows)

	if u.OtherTenants > 0 {
		fmt.Fprintf(w, "Runs of other tenants, which are left out: %d\n", u.OtherTenants)
	}
}
