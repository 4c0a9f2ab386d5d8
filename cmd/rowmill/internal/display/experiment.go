package display

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/experiment/uses"
)

// Experiments lists experiments.
func Experiments(w io.Writer, all []*experiment.Experiment) {
	if len(all) == 0 {
		fmt.Fprintln(w, "No experiment is registered in this lake.")

		return
	}

	rows := [][]string{{"EXPERIMENT", "ITEMS", "ARMS", "REGISTERED", "JUDGEMENTS", "VERDICT"}}

	for _, e := range all {
		verdict := "-"
		if latest := e.Latest(); latest != nil {
			verdict = string(latest.Verdict)
		}

		rows = append(rows, []string{
			e.Name, e.Items.Ref, strconv.Itoa(len(e.Arms)), moment(e.At), strconv.Itoa(len(e.Judgements)), verdict,
		})
	}

	table(w, "", "llrlrl", rows)
}

// Registered prints what a registration did.
func Registered(w io.Writer, r *experiment.Receipt) {
	if r.Unchanged {
		fmt.Fprintf(w, "%s is registered already, with this very plan.\n", r.Name)
	} else {
		fmt.Fprintf(w, "%s is registered, and fixed for good.\n", r.Name)
	}

	fixedPlan(w, r.Overview)
}

// Experiment prints what a plan has fixed, its judgements, and the gates of the latest.
func Experiment(w io.Writer, o experiment.Overview) {
	fmt.Fprintln(w, o.Name)
	fixedPlan(w, o)

	var rows [][]string
	for _, j := range o.Judgements {
		rows = append(rows, []string{strconv.Itoa(j.Number), string(j.Verdict), j.Results, moment(j.At), j.By})
	}

	section(w, "Judgements", "rllll", rows)

	if latest := o.Latest(); latest != nil {
		section(w, "Gates of the latest", gateAlign, gateRows(&latest.Gates, "  %s"))
	}
}

func fixedPlan(w io.Writer, o experiment.Overview) {
	trials := "as many as the results have"
	if o.Trials > 0 {
		trials = strconv.Itoa(o.Trials)
	}

	facts := [][]string{
		{"plan", o.SHA256},
		{"registered", fmt.Sprintf("%s, by %s", moment(o.At), o.By)},
		{"items", fmt.Sprintf("%s (%s, %s)", o.Items.Ref, o.Items.Purpose, count(o.Items.Count, "item"))},
		{"trials", trials},
	}

	if o.Description != "" {
		facts = append(facts, []string{"description", o.Description})
	}

	table(w, "  ", "ll", facts)

	var evaluators [][]string
	for _, e := range o.Evaluators {
		evaluators = append(evaluators, []string{fmt.Sprintf("%s@%d", e.Name, e.Version), e.Kind, shortHash(e.SHA256)})
	}

	section(w, "Arms", "llllll", fixedArms(&o.Registration))
	section(w, "Assets", "lll", fixedAssets(&o.Registration))
	section(w, "Evaluators", "lll", evaluators)
	section(w, "Thresholds", "lll", thresholds(o.Thresholds))

	if o.Validation != nil {
		validationUses(w, o.Validation)
	}
}

func fixedArms(r *experiment.Registration) [][]string {
	rows := [][]string{{"ARM", "MODEL", "HARNESS", "PROMPT", "TOOLS", "RELEASE OF"}}

	for _, name := range r.ArmNames() {
		arm, release := r.Arms[name], "-"
		if arm.Release != nil {
			release = arm.Release.Agent
		}

		rows = append(rows, []string{
			name, arm.Model, arm.Harness, cmp.Or(shortHash(arm.PromptSHA256), "-"), cmp.Or(shortHash(arm.ToolsSHA256), "-"),
			release,
		})
	}

	return rows
}

func fixedAssets(r *experiment.Registration) (rows [][]string) {
	for _, name := range r.ArmNames() {
		for _, a := range r.Arms[name].Assets {
			rows = append(rows, []string{name, a.Source + ":" + a.ID, shortHash(a.ContentSHA256)})
		}
	}

	return rows
}

func thresholds(t experiment.Thresholds) (rows [][]string) {
	add := func(name, relation string, bound *float64, note string) {
		if bound != nil {
			rows = append(rows, []string{name, fmt.Sprintf("%s %g", relation, *bound), note})
		}
	}

	add("gain", "above", &t.MinGain, cmp.Or(t.GainWhere, "all items"))
	add("regression", "below", &t.Margin, cmp.Or(t.RegressionWhere, "all items"))
	add("cost_per_success", "at most", t.MaxCostPerSuccess, "")
	add("p95_ms", "at most", t.MaxP95MS, "")
	add("timeout_rate", "at most", t.MaxTimeoutRate, "")
	add("retry_rate", "at most", t.MaxRetryRate, "")

	for _, m := range t.Metrics {
		add(m.Name, "at least", m.Min, m.Statistic+" of "+t.MetricsOf[m.Name])
		add(m.Name, "at most", m.Max, m.Statistic+" of "+t.MetricsOf[m.Name])
	}

	return rows
}

func validationStanding(s *uses.Standing) string {
	text := fmt.Sprintf("Uses as validation items: %d of %d", s.Used, s.Limit)
	if s.Spent() {
		text += ", so they are spent"
	}

	return text
}

func validationUses(w io.Writer, s *uses.Standing) {
	rows := make([][]string, len(s.Uses))
	for i, use := range s.Uses {
		rows[i] = []string{moment(use.At), use.Items, use.Experiment, cmp.Or(use.Results, "registered"), use.By}
	}

	fmt.Fprintf(w, "\n%s\n", validationStanding(s))
	table(w, "  ", "lllll", rows)
}
