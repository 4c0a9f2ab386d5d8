package display

import (
	"fmt"
	"io"
	"slices"

	"github.com/mattn/go-runewidth"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/visible"
	"github.com/rowmill/rowmill/pipelines"
)

// How much of a trial is printed as text.
const (
	shownRows  = 5
	shownDrops = 3 // of each step and reason
	valueWidth = 160
)

// Trial prints the first rows of each sink, some drops, and the funnel.
func Trial(w io.Writer, trial *pipelines.Trial) {
	for _, p := range trial.Previews {
		fmt.Fprintf(w, "%s would get %s", p.Dataset, count(p.Count, "row"))

		if p.Count > shownRows {
			fmt.Fprintf(w, ". The first %d (--json has more)", shownRows)
		}

		fmt.Fprint(w, ":\n\n")

		for _, row := range p.Rows[:min(len(p.Rows), shownRows)] {
			table(w, "  ", "ll", fields(gjson.ParseBytes(row)))
			fmt.Fprintln(w)
		}
	}

	trialDrops(w, trial.Drops)

	if trial.Status != pipelines.Failed {
		funnel(w, trial.Steps)
		fmt.Fprintln(w)
	}

	spendTable(w, trial.Steps)
	fmt.Fprintf(w, "Trial of %s v%d on %s: %s in %s; nothing was published.\n", visible.Text(trial.Pipeline),
		trial.Version, count(trial.Limit, "row"), trial.Status, duration(trial.FinishedAt.Sub(trial.StartedAt)))
}

// fields returns a row's names and values. Of a wide row they are the first and the last, which later steps have added.
func fields(row gjson.Result) (cells [][]string) {
	const first, last = 2, 8

	row.ForEach(func(name, value gjson.Result) bool {
		text := value.Raw
		if value.Type == gjson.String {
			text = value.Str
		}

		cells = append(cells, []string{name.Str, runewidth.Truncate(visible.Text(text), valueWidth, "…")})

		return true
	})

	if hidden := len(cells) - first - last; hidden > 1 {
		return slices.Replace(cells, first, first+hidden, []string{"…", count(hidden, "more column")})
	}

	return cells
}

func trialDrops(w io.Writer, drops []pipelines.TrialDrop) {
	rows, listed := [][]string{{"DROPPED", "STEP", "REASON", ""}}, map[[2]string]int{}

	for _, d := range drops {
		kind := [2]string{d.Step, d.Reason}

		if listed[kind]++; listed[kind] <= shownDrops {
			rows = append(rows, []string{d.RowID, d.Step, d.Reason, d.Detail})
		}
	}

	if len(rows) > 1 {
		table(w, "", "llll", rows)
		fmt.Fprintln(w)
	}
}
