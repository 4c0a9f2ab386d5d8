package display

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/stats"
)

// mostShifts is how many items a judgement lists. Its JSON has all.
const mostShifts = 20

const gateAlign = "llrll"

// Judgement prints a report, starting with the items that got worse.
func Judgement(w io.Writer, r *experiment.Report) {
	fmt.Fprintln(w, shiftCounts(r))

	var rows [][]string
	for _, shift := range r.Worse[:min(len(r.Worse), mostShifts)] {
		rows = append(rows, []string{shift.Item, shifted(shift)})
	}

	table(w, "  ", "ll", rows)

	if hidden := len(r.Worse) - mostShifts; hidden > 0 {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", hidden)
	}

	arms := armRows(r, "%s")
	section(w, "Arms", "l"+strings.Repeat("r", len(arms[0])-1), arms)
	fmt.Fprintf(w, "\n%s\n", r.Attribution.Note)
	table(w, "  ", "lrl", effectRows(r.Attribution))
	section(w, "Gates", gateAlign, gateRows(&r.Gates, "  %s"))
	section(w, "Changes to the interface", "l", oneEach(r.Gates.Interface.Changes))
	section(w, "Not comparable", "l", oneEach(r.NotComparable))

	if r.Validation != nil {
		fmt.Fprintf(w, "\n%s\n", validationStanding(r.Validation))
	}

	fmt.Fprintf(w, "\n%s: %s (judgement %d, of %s on %s)\n", r.Experiment, r.Verdict, r.Number, r.Results, r.Items.Ref)
}

func oneEach(texts []string) [][]string { return slices.Collect(slices.Chunk(slices.Clone(texts), 1)) }

func shiftCounts(r *experiment.Report) string {
	return fmt.Sprintf("Of %s, %d got worse and %d better.", count(r.Items.Count, "item"), len(r.Worse), len(r.Better))
}

func shifted(s gate.Shift) string {
	text := fmt.Sprintf("%d/%d → %d/%d", s.Baseline, s.Trials, s.Candidate, s.Trials)

	if s.Missing > 0 {
		text += ", " + count(s.Missing, "trial") + " missing"
	}

	if s.Violation {
		text += ", with a violation"
	}

	return text
}

// armRows has a heading. Name is the format of an arm's name.
func armRows(r *experiment.Report, name string) [][]string {
	const mostK = 4

	var ks []int

	rows := [][]string{{"Arm", "Passes"}}

	for k, last := 1, len(r.Arms[0].PassK); k <= last; k++ {
		if k < mostK || k == last {
			ks, rows[0] = append(ks, k), append(rows[0], "pass^"+strconv.Itoa(k))
		}
	}

	rows[0] = append(rows[0], "Undeterminable", "Cost/success", "P95 ms", "Timeouts", "Retries")

	for _, arm := range r.Arms {
		row := []string{fmt.Sprintf(name, arm.Name), fmt.Sprintf("%d/%d", arm.Passes, arm.Trials)}
		for _, k := range ks {
			row = append(row, fmt.Sprintf("%.3f", arm.PassK[k-1]))
		}

		rows = append(rows, append(row, strconv.Itoa(arm.Undetermined), estimate(arm.CostPerSuccess), estimate(arm.P95MS),
			estimate(arm.TimeoutRate), estimate(arm.RetryRate)))
	}

	return rows
}

// effectRows has a heading, unless there are no effects.
func effectRows(a experiment.Attribution) [][]string {
	if a.Model == nil || a.Confounded {
		return nil
	}

	return [][]string{
		{"Effect", "Estimate", "Interval"},
		{"model", estimate(a.Model.Estimate), interval(*a.Model)},
		{"harness", estimate(a.Harness.Estimate), interval(*a.Harness)},
		{"interaction", estimate(a.Interaction.Estimate), interval(*a.Interaction)},
	}
}

// gateRows has a heading. Limit is the format of the name of one of the budget's limits.
func gateRows(gates *gate.Gates, limit string) [][]string {
	rows := [][]string{{"Gate", "Verdict", "Estimate", "Interval", "Reason"}}

	add := func(name string, r gate.Result) {
		rows = append(rows, []string{name, string(r.Verdict), estimate(r.Estimate), interval(r.Interval), r.Reason})
	}

	for _, result := range gates.All() {
		add(result.Name, result.Result)

		for _, part := range result.Limits {
			add(fmt.Sprintf(limit, part.Name), part.Result)
		}
	}

	return rows
}

// estimate spells a figure with four digits that count, and all those before its point.
func estimate(n stats.Number) string {
	switch value := float64(n); {
	case math.IsNaN(value):
		return "-"
	case math.IsInf(value, 0):
		return strings.TrimPrefix(strings.Replace(fmt.Sprint(value), "Inf", "∞", 1), "+")
	case math.Abs(value) >= 1000:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case math.Abs(value) < 1e-12:
		return "0"
	default:
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
}

func interval(i stats.Interval) string {
	if i.Low == i.High || !i.Low.Finite() && !i.High.Finite() {
		return ""
	}

	if !i.High.Finite() {
		i.High = stats.Number(math.Inf(1)) // The log has null for it.
	}

	return fmt.Sprintf("[%s, %s]", estimate(i.Low), estimate(i.High))
}
