package appraise

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/internal/offpolicy"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
	"github.com/rowmill/rowmill/sinks/internal/logbook"
)

func evaluate(ctx context.Context, p *policy.Policy, book *logbook.Book, warn func(string)) (*offpolicy.Report, error) {
	if err := checkMeanings(p, book); err != nil {
		return nil, err
	}

	logged, err := book.Episodes(p.Space)
	if err != nil {
		return nil, err
	}

	if err := checkHeldOut(p, logged); err != nil {
		return nil, err
	}

	if slices.ContainsFunc(book.Rows, func(r logbook.Row) bool { return r.Task == "" }) {
		warn("an episode without a `task_id` counts as a task of its own; if some repeat a task, the intervals are " +
			"too narrow, and the policy may have been trained on it")
	}

	episodes, err := replay(ctx, p.Actor(), logged)
	if err != nil {
		return nil, err
	}

	report, err := offpolicy.Evaluate(ctx, episodes)
	if e, ok := errors.AsType[*offpolicy.UnsupportedError](err); ok {
		return nil, fmt.Errorf("%w, most often %s; log some runs that can take it, or forbid it with `action_mask`",
			err, actionOf(p, e.Action))
	}

	return report, err
}

func actionOf(p *policy.Policy, action int) string {
	if name := p.ActionName(action); name != "" {
		return fmt.Sprintf("action %d, %q", action, name)
	}

	return fmt.Sprint("action ", action)
}

// checkMeanings returns an error unless the numbers in the rows stand for what they did in the policy's training.
func checkMeanings(p *policy.Policy, book *logbook.Book) error {
	switch {
	case len(book.Rows) == 0:
		return errors.New("no row has reached it, so there is nothing to judge by")
	case len(book.Rows[0].Obs) != p.Obs:
		return book.Rows[0].Errorf("`obs` has length %d, but the policy was trained on %d", len(book.Rows[0].Obs), p.Obs)
	case book.Version != p.RewardVersion:
		return fmt.Errorf("`reward_version` is %q, but the policy was trained on %q; score these rows with the same "+
			"reward step, or train again", book.Version, p.RewardVersion)
	case book.CostNames != nil && !slices.Equal(book.CostNames, p.CostNames):
		return fmt.Errorf("`cost_names` is %q, but the policy's costs are %q", book.CostNames, p.CostNames)
	}

	for _, action := range slices.Sorted(maps.Keys(book.ActionNames)) {
		name := book.ActionNames[action]
		known, at := p.ActionName(action), slices.Index(p.ActionNames, name)

		if known != name && (known != "" || at >= 0 || action >= p.Actions) {
			return fmt.Errorf("action %d has the `action_name` %q, but the policy's actions are %q; list the same "+
				"`action_names` wherever rollouts are made", action, name, p.ActionNames)
		}
	}

	return nil
}

func checkHeldOut(p *policy.Policy, episodes [][]logbook.Row) error {
	var seen []*logbook.Row

	for _, rows := range episodes {
		if p.TrainedOn(rows[0].Task, rows[0].Episode) {
			seen = append(seen, &rows[0])
		}
	}

	if seen == nil {
		return nil
	}

	return seen[0].Errorf("the policy was trained on this `task_id`, or this `episode_id` if it had none, as on those "+
		"of %d of the %d episodes; hold tasks out with a split step, and judge by those alone", len(seen), len(episodes))
}

// replay asks the policy what it would have done at each logged step.
func replay(ctx context.Context, actor *ppo.Actor, logged [][]logbook.Row) ([]offpolicy.Episode, error) {
	episodes := make([]offpolicy.Episode, len(logged))

	for i, rows := range logged {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		episodes[i].Task = policy.HashOf(rows[0].Task, rows[0].Episode)

		for _, r := range rows {
			step, err := stepOf(actor, &r)
			if err != nil {
				return nil, r.Errorf("%w", err)
			}

			episodes[i].Steps = append(episodes[i].Steps, step)
		}
	}

	return episodes, nil
}

func stepOf(actor *ppo.Actor, r *logbook.Row) (offpolicy.Step, error) {
	choice, ok := actor.Score(r.Obs, r.Mask, r.Action)
	if !ok {
		return offpolicy.Step{}, errors.New("`obs` is so large that the network overflows")
	}

	step := offpolicy.Step{
		Obs: r.Obs, LogProb: choice.LogProb, LoggedLogProb: r.LogProb, Signals: append([]float64{r.Reward}, r.Costs...),
	}

	if choice.Probs == nil {
		return step, nil
	}

	step.Action, step.Policy, step.Logger = int(r.Action[0]), slices.Clone(choice.Probs), r.Probs

	return step, checkLogger(&step)
}

// checkLogger returns an error unless a step's `probs`, if it has any, are those that its action was drawn from.
func checkLogger(s *offpolicy.Step) error {
	// rounding allows for chances that were written with few digits.
	const rounding = 0.02

	switch {
	case s.Logger == nil:
		return nil
	case len(s.Logger) != len(s.Policy):
		return fmt.Errorf("`probs` has %d numbers, but the policy has %d actions", len(s.Logger), len(s.Policy))
	case floats.Min(s.Logger) < 0 || math.Abs(floats.Sum(s.Logger)-1) > rounding:
		return errors.New("`probs` must be chances that add up to 1")
	case math.Abs(math.Log(s.Logger[s.Action])-s.LoggedLogProb) > rounding:
		return fmt.Errorf("`probs` gives the action a chance of %.4g, but `logprob` one of %.4g; both must be the logger's",
			s.Logger[s.Action], math.Exp(s.LoggedLogProb))
	default:
		return nil
	}
}
