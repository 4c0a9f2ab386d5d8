package display

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/pipelines"
)

// Window returns a window as --window takes it in any zone, or nothing if there is none.
func Window(window pipelines.Window) string {
	if window == (pipelines.Window{}) {
		return ""
	}

	return strings.ReplaceAll(window.String(), ":00Z", "Z")
}

// WindowOutcome says in a line what became of a window.
func WindowOutcome(result pipelines.WindowResult) string {
	line := fmt.Sprintf("%s v%d %s: %s", result.Pipeline, result.Version, Window(result.Window), result.Status)

	switch run := result.Run; {
	case result.Err != nil:
		return line + ": " + result.Error
	case result.Status == pipelines.Superseded:
		return line
	default:
		return fmt.Sprintf("%s in %s, %s", line, duration(run.FinishedAt.Sub(run.StartedAt)), count(run.OutputCount, "row"))
	}
}

// Backfill prints the account of a backfill.
func Backfill(w io.Writer, b *pipelines.Backfilled) {
	windows(w, b.Windows)
	fmt.Fprintf(w, "Backfill of %s v%d: %s to run, and %s completed before.\n", b.Pipeline, b.Version,
		count(len(b.Windows), "window"), humanize.Comma(int64(b.AlreadyCompleted)))
}

// Round prints what a scheduler did once.
func Round(w io.Writer, round *pipelines.Round) {
	windows(w, round.Windows)

	if len(round.Windows) == 0 {
		fmt.Fprintln(w, "No window was due.")
	}

	for _, standing := range round.Pipelines {
		if standing.Error == "" {
			fmt.Fprintln(w, Standing(standing)+".")
		}
	}
}

// Standing says in a line how a pipeline stands.
func Standing(p pipelines.Standing) string {
	name, state := fmt.Sprintf("%s v%d", p.Pipeline, p.Version), "up to date"

	if p.Error != "" {
		return name + " cannot run: " + p.Error
	}

	if p.Behind > 0 {
		state = count(p.Behind, "window") + " behind"
	}

	return fmt.Sprintf("%s is %s, and its next window ends at %s", name, state, moment(p.NextTick))
}

func windows(w io.Writer, results []pipelines.WindowResult) {
	if len(results) == 0 {
		return
	}

	rows := [][]string{{"PIPELINE", "WINDOW", "WHY", "STATUS", "ROWS", "RUN"}}

	for _, result := range results {
		written, id := "", ""
		if run := result.Run; run != nil {
			written, id = humanize.Comma(run.OutputCount), run.RunID
		}

		rows = append(rows, []string{
			fmt.Sprintf("%s v%d", result.Pipeline, result.Version), Window(result.Window), result.Reason,
			string(result.Status), written, id,
		})
	}

	table(w, "", "llllrl", rows)
	fmt.Fprintln(w)
}
