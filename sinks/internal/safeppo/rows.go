package safeppo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
)

// row is one logged step.
type row struct {
	ppo.Step

	id, episode, task string
	number            int
}

func (r *row) errorf(format string, args ...any) error {
	return fmt.Errorf("row %s: %w", r.id, fmt.Errorf(format, args...))
}

// logbook gathers the rows of an input, and refuses those that are wrong by themselves or disagree with earlier ones.
type logbook struct {
	continuous bool
	costs      int

	rows        []row
	version     string
	costNames   []string
	actionNames map[int]string
	estimated   bool
}

// batch is the columns of some rollout rows.
type batch struct {
	id, episode, task, step, obs, mask, action, actionName, logprob, estimated policy.Column
	reward, costs, costNames, terminated, truncated, next, version             policy.Column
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
	}
}

func (l *logbook) add(rows arrow.RecordBatch) error {
	b := newBatch(rows)

	for at := range int(rows.NumRows()) {
		r := row{
			id: strings.Clone(b.id.Text(at)), episode: strings.Clone(b.episode.Text(at)), task: strings.Clone(b.task.Text(at)),
		}

		err := cmp.Or(r.readPlace(b, at), r.readChoice(b, at, l.continuous), r.readOutcome(b, at, l.costs))
		if err == nil {
			err = cmp.Or(l.noteVersion(b, at), l.noteCostNames(b, at), l.noteAction(b, at, &r))
		}

		if err != nil {
			return r.errorf("%w", err)
		}

		l.rows = append(l.rows, r)
	}

	return nil
}

func (r *row) readPlace(b *batch, at int) (err error) {
	if r.episode == "" {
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

func (r *row) readChoice(b *batch, at int, continuous bool) (err error) {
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

func (r *row) readOutcome(b *batch, at, costs int) (err error) {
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

func (l *logbook) noteVersion(b *batch, at int) error {
	switch version := b.version.Text(at); {
	case version == "":
		return errors.New("`reward_version` is null or empty")
	case l.version == "":
		l.version = strings.Clone(version)
	case version != l.version:
		return fmt.Errorf("`reward_version` is %q, but earlier rows have %q; rewards of two versions are not on one scale, "+
			"so score all rows again, or filter them", version, l.version)
	}

	return nil
}

func (l *logbook) noteCostNames(b *batch, at int) error {
	switch names := b.costNames.Texts(at); {
	case names == nil:
	case len(names) != l.costs:
		return fmt.Errorf("`cost_names` has %d names for %d costs", len(names), l.costs)
	case l.costNames == nil:
		l.costNames = names
	case !slices.Equal(names, l.costNames):
		return fmt.Errorf("`cost_names` is %q, but earlier rows have %q", names, l.costNames)
	}

	return nil
}

func (l *logbook) noteAction(b *batch, at int, r *row) error {
	if !b.estimated.IsNull(at) {
		estimated, err := b.estimated.Flag(at)
		if l.estimated = l.estimated || estimated; err != nil {
			return err
		}
	}

	name := b.actionName.Text(at)
	if l.continuous || name == "" {
		return nil
	}

	action := int(r.Action[0])

	if known, named := l.actionNames[action]; !named {
		l.actionNames[action] = strings.Clone(name)
	} else if known != name {
		return fmt.Errorf("`action_name` is %q, but earlier rows call action %d %q; list the same `actions` wherever "+
			"rollouts are made", name, action, known)
	}

	return nil
}
