package credit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/credit"
)

// The flags of a task.
const (
	singleTrial = "single_trial"
	equalScores = "equal_scores"
	allViolate  = "all_violate"
)

// definition is what a trial's score means. It must be the same for all.
type definition struct {
	version, names string
	costs          int
}

func (d definition) match(other definition) error {
	switch {
	case d.version != other.version:
		return errors.New("`reward_version` is not the same in all rows, so their rewards cannot be compared; score " +
			"them all with one `reward` step")
	case d.costs != other.costs:
		return fmt.Errorf("`costs` has %d values in some rows and %d in others; score them all with one `reward` step",
			min(d.costs, other.costs), max(d.costs, other.costs))
	case d.names != other.names:
		return errors.New("`cost_names` is not the same in all rows; score them all with one `reward` step")
	default:
		return nil
	}
}

// compare works on one task at a time, and sends its summary and a verdict on each trial to the next round.
func (a *assigner) compare(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	const everything = "all"

	for in.NextKey() {
		var entries []*entry
		for in.NextNote() {
			entries = append(entries, decodeEntry(in.Note()))
		}

		task, verdicts, err := a.judge(ctx, entries)
		if err != nil {
			return err
		}

		out.Send([]byte(everything), task.encode([]byte{summaryNote}))

		for i, v := range verdicts {
			out.Send([]byte(everything), v.encode(entries[i].place.Append([]byte{verdictNote})))
		}
	}

	return nil
}

func (a *assigner) judge(ctx context.Context, entries []*entry) (*summary, []verdict, error) {
	task, trials := &summary{definition: entries[0].definition}, make([]credit.Trial, len(entries))

	for i, e := range entries {
		if err := task.match(e.definition); err != nil {
			return nil, nil, err
		}

		trials[i], task.shell = e.Trial, task.shell || e.shell
	}

	if len(trials) == 1 {
		task.flags = append(task.flags, singleTrial)
	} else if credit.Tied(trials) {
		task.flags = append(task.flags, equalScores)
	}

	if !slices.ContainsFunc(entries, func(e *entry) bool { return !e.violates }) {
		task.flags = append(task.flags, allViolate)
	}

	scoresOf, err := a.assign(ctx, trials, &task.scale)
	if err != nil {
		return nil, nil, err
	}

	verdicts := make([]verdict, len(trials))

	for i, trial := range trials {
		verdicts[i].flags = task.flags

		for at, turn := range trial.Turns {
			verdicts[i].turns = append(verdicts[i].turns, scoredTurn{turn.Message, scoresOf(i, at)})
		}
	}

	return task, verdicts, nil
}

// assign returns each turn's advantage, or with a3 its terms, which it counts in the scale.
func (a *assigner) assign(
	ctx context.Context, trials []credit.Trial, scale *credit.Scale,
) (func(trial, turn int) []credit.Score, error) {
	var advantages [][]credit.Score

	switch a.method {
	case grpo:
		advantages = credit.GRPO(trials)
	case gigpo:
		advantages = credit.GiGPO(trials, a.gamma)
	default:
		terms, err := credit.A3(ctx, trials)
		if err != nil {
			return nil, err
		}

		for _, turn := range slices.Concat(terms...) {
			scale.Add(turn)
		}

		return func(trial, turn int) []credit.Score { return terms[trial][turn][:] }, nil
	}

	return func(trial, turn int) []credit.Score { return advantages[trial][turn : turn+1] }, nil
}

// scale adds up the summaries of all tasks, which come first, and then passes on each verdict in its final form. The
// first one carries the warnings.
func (a *assigner) scale(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	all, warned := totals{flagged: map[string]int{}}, false

	for in.NextKey() {
		for in.NextNote() {
			kind, note := in.Note()[0], in.Note()[1:]
			if kind == summaryNote {
				if err := all.add(decodeSummary(note)); err != nil {
					return err
				}

				continue
			}

			v := decodeVerdict(note[dag.PlaceBytes:])
			if !warned {
				v.warnings, warned = all.warnings(a.method), true
			}

			if a.method == a3 {
				for i, turn := range v.turns {
					v.turns[i].scores = []credit.Score{all.scale.Advantage(credit.Terms(turn.scores))}
				}
			}

			out.Tell(dag.ReadPlace(note), v.encode(nil))
		}
	}

	return nil
}

// totals sums up the tasks of the whole input.
type totals struct {
	definition

	tasks   int
	flagged map[string]int
	shell   bool
	scale   credit.Scale
}

func (t *totals) add(task *summary) error {
	if t.tasks++; t.tasks == 1 {
		t.definition = task.definition
	}

	for _, flag := range task.flags {
		t.flagged[flag]++
	}

	t.shell = t.shell || task.shell
	t.scale.Merge(task.scale)

	return t.match(task.definition)
}

func (t *totals) warnings(method string) (warnings []string) {
	for _, w := range []struct{ flag, finding string }{
		{singleTrial, "some tasks have one trial, and so no other to compare it with"},
		{equalScores, "in some tasks all trials score the same, so none is better than another"},
		{allViolate, "in some tasks every trial is over a cost's limit, so one that violates it can still be favoured"},
	} {
		if n := t.flagged[w.flag]; n > 0 {
			warnings = append(warnings, fmt.Sprintf("%s (%s in advantage_flags: %d of %d tasks)", w.finding, w.flag, n, t.tasks))
		}
	}

	if method == a3 && !t.shell {
		warnings = append(warnings, "no shell command was found, so calls are compared by their names and arguments; "+
			"`shell_tools` names the tools that run commands")
	}

	return warnings
}
