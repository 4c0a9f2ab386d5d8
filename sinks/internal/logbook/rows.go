// Package logbook reads rollout rows into whole episodes, and refuses those that would give nonsense.
package logbook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
)

// mostActions keeps a stray number in a log from making a huge network.
const mostActions = 65536

// Row is one logged step.
type Row struct {
	ppo.Step

	// Task is "" if the row has none.
	Episode, Task string

	// Probs has the logger's chance of each action. It is nil unless the row has them, and the step reads them.
	Probs []float64

	id     string
	number int
}

// Errorf returns an error that names the row.
func (r *Row) Errorf(format string, args ...any) error {
	return fmt.Errorf("row %s: %w", r.id, fmt.Errorf(format, args...))
}

// Book is the rows of an input, and what they agree on.
type Book struct {
	Rows []Row

	// CostNames and ActionNames have the names that some row gives.
	Version     string
	CostNames   []string
	ActionNames map[int]string

	// Estimated says that the log-probability of some row was not logged.
	Estimated bool

	continuous bool
	costs      int
}

// Read gathers rows whose columns have passed [Check]. It refuses those that are wrong by themselves, or disagree with
// earlier ones.
func Read(ctx context.Context, in dag.Rows, continuous bool, costs int) (*Book, error) {
	l := &Book{continuous: continuous, costs: costs, ActionNames: map[int]string{}}

	return l, in.Scan(ctx, l.add)
}

// batch is the columns of some rollout rows.
type batch struct {
	id, episode, task, step, obs, mask, action, actionName, logprob, estimated policy.Column
	reward, costs, costNames, terminated, truncated, next, version, probs      policy.Column
}

func newBatch(rows arrow.RecordBatch) *batch {
	of := func(name string) policy.Column { return policy.ColumnOf(rows, name) }

	return &batch{
		id: of(dag.ID), episode: of(policy.EpisodeColumn), task: of(policy.TaskColumn), step: of(policy.StepColumn),
		obs: of(policy.ObsColumn), mask: of(policy.MaskColumn), action: of(policy.ActionColumn),
		actionName: of(policy.ActionNameColumn), logprob: of(policy.LogprobColumn),
		estimated: of(policy.EstimatedColumn), reward: of(policy.RewardColumn), costs: of(policy.CostsColumn),
		costNames: of(policy.CostNamesColumn), terminated: of(policy.TerminatedColumn),
		truncated: of(policy.TruncatedColumn), next: of(policy.NextObsColumn), version: of(policy.VersionColumn),
		probs: of(policy.ProbsColumn),
	}
}

func (l *Book) add(rows arrow.RecordBatch) error {
	b := newBatch(rows)

	for at := range int(rows.NumRows()) {
		r := Row{
			id: strings.Clone(b.id.Text(at)), Episode: strings.Clone(b.episode.Text(at)), Task: strings.Clone(b.task.Text(at)),
		}

		err := cmp.Or(r.readPlace(b, at), r.readChoice(b, at, l.continuous), r.readOutcome(b, at, l.costs))
		if err == nil {
			err = cmp.Or(l.noteVersion(b, at), l.noteCostNames(b, at), l.noteAction(b, at, &r))
		}

		if err != nil {
			return r.Errorf("%w", err)
		}

		l.Rows = append(l.Rows, r)
	}

	return nil
}

func (r *Row) readPlace(b *batch, at int) (err error) {
	if r.Episode == "" {
		return errors.New("`episode_id` is null or empty")
	}

	if r.number, err = b.step.Index(at); err != nil {
		return err
	}

	if r.Terminated, err = b.terminated.Flag(at); err != nil {
		return err
	}

	r.Truncated, err = b.truncated.Flag(at)

	return err
}

func (r *Row) readChoice(b *batch, at int, continuous bool) (err error) {
	// rounding is how far above 0 the log of a certainty may come out.
	const rounding = 1e-6

	if r.Obs, err = policy.List[float32](b.obs, at); err != nil {
		return err
	}

	if r.Mask, err = b.mask.Flags(at); err != nil {
		return err
	}

	if r.LogProb, err = b.logprob.Number(at); err != nil {
		return err
	}

	if continuous {
		r.Action, err = policy.List[float32](b.action, at)

		return err
	}

	if !b.probs.IsNull(at) {
		if r.Probs, err = policy.List[float64](b.probs, at); err != nil {
			return err
		}
	}

	action, err := b.action.Index(at)

	switch r.Action = []float32{float32(action)}; {
	case action >= mostActions:
		return fmt.Errorf("`action` is %d, but there can be at most %d actions, numbered from 0", action, mostActions)
	case r.LogProb > rounding:
		return fmt.Errorf("`logprob` is %v, but the log of a probability is at most 0", r.LogProb)
	default:
		return err
	}
}

func (r *Row) readOutcome(b *batch, at, costs int) (err error) {
	if r.Reward, err = b.reward.Number(at); err != nil {
		return err
	}

	if costs > 0 || !b.costs.IsNull(at) {
		if r.Costs, err = policy.List[float64](b.costs, at); err != nil {
			return err
		}
	}

	if len(r.Costs) != costs {
		return fmt.Errorf("`costs` has %d numbers, but there are %d constraint_thresholds", len(r.Costs), costs)
	}

	if !r.Terminated && !b.next.IsNull(at) {
		r.Next, err = policy.List[float32](b.next, at)
	}

	return err
}

func (l *Book) noteVersion(b *batch, at int) error {
	switch version := b.version.Text(at); {
	case version == "":
		return errors.New("`reward_version` is null or empty")
	case l.Version == "":
		l.Version = strings.Clone(version)
	case version != l.Version:
		return fmt.Errorf("`reward_version` is %q, but earlier rows have %q; rewards of two versions are not on one scale, "+
			"so score all rows again, or filter them", version, l.Version)
	}

	return nil
}

func (l *Book) noteCostNames(b *batch, at int) error {
	switch names := b.costNames.Texts(at); {
	case names == nil:
	case len(names) != l.costs:
		return fmt.Errorf("`cost_names` has %d names for %d costs", len(names), l.costs)
	case l.CostNames == nil:
		l.CostNames = names
	case !slices.Equal(names, l.CostNames):
		return fmt.Errorf("`cost_names` is %q, but earlier rows have %q", names, l.CostNames)
	}

	return nil
}

func (l *Book) noteAction(b *batch, at int, r *Row) error {
	if !b.estimated.IsNull(at) {
		estimated, err := b.estimated.Flag(at)
		if l.Estimated = l.Estimated || estimated; err != nil {
			return err
		}
	}

	name := b.actionName.Text(at)
	if l.continuous || name == "" {
		return nil
	}

	action := int(r.Action[0])

	if known, named := l.ActionNames[action]; !named {
		l.ActionNames[action] = strings.Clone(name)
	} else if known != name {
		return fmt.Errorf("`action_name` is %q, but earlier rows call action %d %q; list the same `action_names` wherever "+
			"rollouts are made", name, action, known)
	}

	return nil
}
