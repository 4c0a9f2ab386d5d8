package gate

import (
	"errors"
	"fmt"
	"math"
)

// Outcome is how a trial ended.
type Outcome int

// Only Success is one. Undetermined differs from Failure in that no gate may pass because the baseline had it.
const (
	Undetermined Outcome = iota
	Failure
	Success

	// missing stands for a planned trial that has no result.
	missing
)

// Trial is one attempt of one arm at one item. What is nil is not known, so the zero value helps no gate.
type Trial struct {
	Outcome Outcome

	Cost, DurationMS    *float64
	Violations, Retries *int64
	TimedOut            *bool

	// Metrics has a value for each [Metric] of the limits, by its name.
	Metrics map[string]float64
}

// Check returns an error if the trial has a figure that cannot be.
func (t *Trial) Check() error {
	return errors.Join(amount("cost", t.Cost), amount("duration_ms", t.DurationMS),
		amount("violations", t.Violations), amount("retries", t.Retries))
}

func amount[T int64 | float64](name string, value *T) error {
	if value == nil || *value >= 0 && !math.IsInf(float64(*value), 0) {
		return nil
	}

	return fmt.Errorf("%s is %v, and must be a finite number from 0", name, *value)
}

// Arm has the trials of one version of an agent, by the ids of their items.
type Arm map[string][]Trial

// Item is one of the tasks that every arm was to try.
type Item struct {
	ID string

	// NoGain and NoRegression leave it out of those gates.
	NoGain, NoRegression bool

	// Fewer is by how many its trials are fewer than the design's, in every arm.
	Fewer int
}

// Design is what was planned: every arm tries every item so many times.
type Design struct {
	Items  []Item
	Trials int
}

func (d Design) trialsOf(item Item) int { return d.Trials - item.Fewer }

// arrange returns an arm's trials in the order of the items, with those that it lacks filled in as missing.
func (d Design) arrange(arm Arm) (table, error) {
	if len(d.Items) == 0 || d.Trials < 1 {
		return nil, errors.New("a design needs an item and a trial")
	}

	rows, planned := make(table, len(d.Items)), map[string]bool{}

	for i, item := range d.Items {
		trials, owed := arm[item.ID], d.trialsOf(item)

		switch {
		case planned[item.ID]:
			return nil, fmt.Errorf("the item %q is planned twice", item.ID)
		case len(trials) > owed || owed < 1:
			return nil, fmt.Errorf("the item %q has %d trials, and the plan has %d", item.ID, len(trials), owed)
		}

		planned[item.ID], rows[i] = true, append(make([]Trial, 0, owed), trials...)
		for len(rows[i]) < owed {
			rows[i] = append(rows[i], Trial{Outcome: missing})
		}
	}

	for id := range arm {
		if !planned[id] {
			return nil, fmt.Errorf("the item %q is not planned", id)
		}
	}

	return rows, rows.check()
}

// table has a row of trials for each item. No row is empty.
type table [][]Trial

func (t table) trials(yield func(*Trial) bool) {
	for _, row := range t {
		for i := range row {
			if !yield(&row[i]) {
				return
			}
		}
	}
}

func (t table) check() error {
	for trial := range t.trials {
		if err := trial.Check(); err != nil {
			return err
		}
	}

	return nil
}

// size counts the trials, missing ones too.
func (t table) size() (n int) {
	for _, row := range t {
		n += len(row)
	}

	return n
}

// count returns how many trials have any of the outcomes.
func (t table) count(outcomes ...Outcome) (n int) {
	for _, row := range t {
		n += count(row, outcomes...)
	}

	return n
}

// shares returns, for each item, the share of its trials that have any of the outcomes.
func (t table) shares(outcomes ...Outcome) []float64 {
	shares := make([]float64, len(t))
	for i, row := range t {
		shares[i] = float64(count(row, outcomes...)) / float64(len(row))
	}

	return shares
}

func count(trials []Trial, outcomes ...Outcome) (n int) {
	for i := range trials {
		for _, outcome := range outcomes {
			if trials[i].Outcome == outcome {
				n++
			}
		}
	}

	return n
}
