package display

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/internal/evolve"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/visible"
)

// Settled returns a line of progress about one candidate.
func Settled(c evolve.Row, calls, most int64) string {
	status := c.Status
	if c.Mean != nil {
		status += fmt.Sprintf(", mean %.2f", *c.Mean)
	}

	return fmt.Sprintf("candidate %d: %s (%d of %d calls)", c.Candidate, status, calls, most)
}

// Evolution prints the lineage, why it ends there, and what to do with the winner.
func Evolution(w io.Writer, r *evolve.Report, invocation string) {
	rows := [][]string{{"CANDIDATE", "PARENT", "COMPONENT", "MEAN", "STATUS", "WHY"}}

	for _, c := range r.Candidates {
		parent, mean := "", ""
		if c.Parent != nil {
			parent = strconv.Itoa(*c.Parent)
		}

		if c.Mean != nil {
			mean = fmt.Sprintf("%.2f", *c.Mean)
		}

		rows = append(rows, []string{strconv.Itoa(c.Candidate), parent, c.Component, mean, c.Status, c.Why})
	}

	table(w, "", "rrlrll", rows)

	fmt.Fprintf(w, "\n%s of %s; %d of %d calls, %d of them in this run. The lineage is %s.\n",
		count(r.Tasks, "tuning item"), r.Items, r.Calls, r.MaxCalls, r.NewCalls, r.Lineage)
	fmt.Fprintln(w, map[string]string{
		search.Spent:  "The budget does not cover another child. Raise max_calls to go on from here.",
		search.Solved: "A candidate passes every tuning item, so there is no failure left to learn from.",
		search.Stuck:  "The rewriter keeps giving texts that cannot be tried. Try another model for it.",
	}[r.Ended])

	if r.Winner == nil {
		fmt.Fprintln(w, "\nNothing beats the seed.")
	} else {
		winner(w, r.Winner, invocation)
	}
}

func winner(w io.Writer, best *evolve.Winner, invocation string) {
	fmt.Fprintf(w, "\nCandidate %d scores %.2f, and the seed %.2f. That is optimistic, as the same items chose it.\n",
		best.Candidate, best.Mean, best.SeedMean)
	fmt.Fprintln(w, "Read what the model wrote:")

	for _, file := range slices.Sorted(maps.Values(best.Files)) {
		fmt.Fprintln(w, " ", visible.Text(file))
	}

	fmt.Fprintf(w, "Then test it on items that were held out:\n  %[1]s experiment register %[2]s\n"+
		"  %[1]s experiment run %[3]s\n  %[1]s experiment judge %[3]s\n",
		invocation, visible.Text(best.Plan), best.Experiment)
}
