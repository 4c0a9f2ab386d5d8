package display

import (
	"fmt"
	"io"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/release"
	"github.com/rowmill/rowmill/internal/release/canary"
	"github.com/rowmill/rowmill/internal/stats"
)

// ReleaseCheck prints the comparison of a canary with the stable release.
func ReleaseCheck(w io.Writer, e *release.Event) {
	check := e.Check
	size := func(s canary.Size) string { return count(s.Runs, "run") + " of " + count(s.Tasks, "task") }

	fmt.Fprintf(w, "%s@%d (%s) against %[1]s@%[4]d (%[5]s), in %[6]s\n\n",
		e.Agent, e.Release, size(check.Canary), e.Stable, size(check.Stable), check.Trajectories)

	rows := [][]string{{"MEASURE", "STABLE", "CANARY", "CHANGE", "95% INTERVAL", "LIMIT", "UNKNOWN", "VERDICT"}}
	for _, m := range check.Measures {
		rows = append(rows, measureRow(m))
	}

	table(w, "", "lrrrrrrl", rows)
	fmt.Fprintf(w, "\nVerdict: %s\n", check.Verdict)

	for _, doubt := range check.Doubts {
		fmt.Fprintf(w, "It cannot pass, as %s.\n", doubt)
	}

	for _, advice := range check.Advice() {
		fmt.Fprintf(w, "  %s.\n", advice)
	}
}

func measureRow(m canary.Measure) []string {
	level, change := printer("%.1f%%", 100), printer("%+.1f", 100)

	switch m.Name {
	case canary.CostPerSuccess:
		level, change = printer("%.4g", 1), printer("×%.2f", 1)
	case canary.P95:
		level, change = printer("%.0f", 1), printer("×%.2f", 1)
	case canary.Violations:
		level, change = printer("%.0f", 1), printer("%.0f", 1)
	}

	interval := "-"
	if !math.IsNaN(float64(m.Low)) || !math.IsNaN(float64(m.High)) {
		interval = change(m.Low) + " to " + change(m.High)
	}

	return []string{
		m.Name, level(m.Stable), level(m.Canary), change(m.Estimate), interval, change(stats.Number(m.Bound)),
		humanize.Comma(int64(m.Unknown)), string(m.Verdict),
	}
}

// printer returns what prints a figure, times a scale.
func printer(format string, scale float64) func(stats.Number) string {
	return func(n stats.Number) string {
		switch {
		case math.IsInf(float64(n), 1):
			return "∞"
		case !n.Finite():
			return "-"
		default:
			return fmt.Sprintf(format, float64(n)*scale)
		}
	}
}
