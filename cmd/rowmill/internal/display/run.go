package display

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/visible"
	"github.com/rowmill/rowmill/pipelines"
)

// Run prints the funnel of a run, and what it published.
func Run(w io.Writer, run *pipelines.Record) {
	if len(run.Steps) > 0 && run.Status != pipelines.Failed {
		funnel(w, run.Steps)
		fmt.Fprintln(w)
	}

	spendTable(w, run.Steps)

	if len(run.Outputs) > 0 {
		outputs(w, run.Outputs)
		fmt.Fprintln(w)
	}

	fmt.Fprintf(w, "Run %s of %s v%d", run.RunID, visible.Text(run.Pipeline), run.Version)

	if window := Window(run.Window); window != "" {
		fmt.Fprint(w, " for ", window)
	}

	fmt.Fprint(w, ": ", run.Status)

	if !run.FinishedAt.IsZero() {
		fmt.Fprintf(w, " in %s", duration(run.FinishedAt.Sub(run.StartedAt)))
	}

	if run.Status == pipelines.Failed {
		fmt.Fprint(w, "; nothing was published")
	} else if run.TasksReused > 0 {
		fmt.Fprintf(w, "; %d of %s had been done before", run.TasksReused, count(run.Tasks, "task"))
	}

	fmt.Fprintln(w, ".")
}

// PastRun is like Run, with the error and the warnings that the run gave at the time.
func PastRun(w io.Writer, run *pipelines.Record) {
	Run(w, run)

	if run.Error != "" {
		fmt.Fprintln(w, "error:", Lines(run.Error))
	}

	Warnings(w, run.Warnings)
}

func funnel(w io.Writer, steps []pipelines.Step) {
	rows := [][]string{{"STEP", "IN", "OUT", "WORK", "WHY"}}
	for _, step := range steps {
		rows = append(rows, []string{
			step.ID, humanize.Comma(step.RowsIn), humanize.Comma(step.RowsOut), work(step), why(step),
		})
	}

	if slices.ContainsFunc(steps, func(step pipelines.Step) bool { return step.TasksReused > 0 }) {
		table(w, "", "lrrll", rows)

		return
	}

	const workColumn = 3

	for i := range rows {
		rows[i] = slices.Delete(rows[i], workColumn, workColumn+1)
	}

	table(w, "", "lrrl", rows)
}

// work says how much of a step an earlier run had done.
func work(step pipelines.Step) string {
	switch {
	case step.Tasks == 0:
		return ""
	case step.Reused:
		return "reused"
	case step.TasksReused == 0:
		return "ran"
	default:
		return fmt.Sprintf("reused %d of %d tasks", step.TasksReused, step.Tasks)
	}
}

// why explains the difference between a step's rows in and its rows out, the largest cause first.
func why(step pipelines.Step) string {
	var causes []string

	switch {
	case step.Merged > 0 && step.Made >= step.Merged:
		causes = append(causes, fmt.Sprintf("%s made into %s", humanize.Comma(step.Merged), humanize.Comma(step.Made)))
	case step.Merged > 0 && step.Made > 0:
		causes = append(causes, fmt.Sprintf("%s merged into %s", humanize.Comma(step.Merged), humanize.Comma(step.Made)))
	case step.Merged > 0:
		causes = append(causes, humanize.Comma(step.Merged)+" merged")
	case step.Made > 0:
		causes = append(causes, humanize.Comma(step.Made)+" made")
	}

	reasons := slices.SortedFunc(maps.Keys(step.DropReasons), func(a, b string) int {
		return cmp.Or(cmp.Compare(step.DropReasons[b], step.DropReasons[a]), cmp.Compare(a, b))
	})
	for _, reason := range reasons {
		causes = append(causes, humanize.Comma(step.DropReasons[reason])+" "+reason)
	}

	return strings.Join(causes, ", ")
}

func outputs(w io.Writer, outputs []pipelines.Output) {
	rows := [][]string{{"DATASET", "ROWS", "CONTENT", ""}}

	for _, output := range outputs {
		note := ""
		if output.Unchanged {
			note = "unchanged"
		} else if output.AppendedSHA256 != "" {
			note = "appended"
		}

		rows = append(rows, []string{ref(output), humanize.Comma(output.Rows), shortHash(output.ContentSHA256), note})
	}

	table(w, "", "lrll", rows)

	for _, output := range outputs {
		if output.Verdict != "" {
			fmt.Fprintf(w, "\n%s: %s\n", ref(output), visible.Text(output.Verdict))
		}
	}
}

func ref(output pipelines.Output) string {
	return fmt.Sprintf("%s@%d", output.Dataset, output.Version)
}

// LostRowsQuery returns SQL that lists the drops of those of a run's steps that lost rows.
func LostRowsQuery(run *pipelines.Record) string {
	var steps []string

	for _, step := range run.Steps {
		if step.Lost > 0 {
			steps = append(steps, "'"+step.ID+"'")
		}
	}

	return fmt.Sprintf("select row_id, reason, detail from meta.drops where run_id = '%s' and step in (%s)",
		run.RunID, strings.Join(steps, ", "))
}

// Runs lists runs.
func Runs(w io.Writer, runs []pipelines.Record) {
	if len(runs) == 0 {
		fmt.Fprintln(w, "The lake has no runs.")

		return
	}

	rows := [][]string{{"RUN", "PIPELINE", "STATUS", "TOOK", "IN", "OUT", "DROPPED", "DATASETS"}}

	for _, run := range runs {
		took, refs := "", make([]string, len(run.Outputs))
		if !run.FinishedAt.IsZero() {
			took = duration(run.FinishedAt.Sub(run.StartedAt))
		}

		for i, output := range run.Outputs {
			refs[i] = ref(output)
		}

		rows = append(rows, []string{
			run.RunID, strings.TrimSpace(fmt.Sprintf("%s v%d %s", run.Pipeline, run.Version, Window(run.Window))),
			string(run.Status), took,
			humanize.Comma(run.InputCount), humanize.Comma(run.OutputCount), humanize.Comma(run.DroppedCount),
			strings.Join(refs, ", "),
		})
	}

	table(w, "", "lllrrrrl", rows)
}
