package safeppo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
	"github.com/rowmill/rowmill/sinks/internal/logbook"
)

// checkColumns returns those of the input's that are read, and whether its actions are continuous.
func (o *options) checkColumns(p dag.Planner) (reads []string, continuous bool) {
	layout := logbook.Check(p, "safe_ppo", len(o.Thresholds) > 0)

	if layout.Continuous && (o.Actions != nil || o.ActionNames != nil) {
		p.Errorf("actions", "the column `action` has lists, which are continuous; leave out `actions` and `action_names`")
	} else if layout.Discrete && o.ActionSize != nil {
		p.Errorf("action_size", "the column `action` has no lists, so it is discrete; leave out `action_size`")
	}

	return layout.Reads, layout.Continuous
}

func (t *trainer) fromLogs(
	ctx context.Context, c ppo.Config, start *policy.Policy, in dag.Rows, out dag.Fitted,
) (*training, error) {
	book, err := logbook.Read(ctx, in, t.continuous, len(c.Limits))
	if err != nil {
		return nil, err
	} else if len(book.Rows) == 0 {
		return nil, errors.New("no row has reached it, so there is nothing to learn from")
	}

	actions := t.actions()
	if actions == 0 && start.Policy != nil {
		actions = start.Actions
	}

	space := t.spaceOf(book, actions)

	rollouts, hashes, err := rolloutsOf(book, space, len(c.Limits))
	if err != nil {
		return nil, err
	}

	record, err := t.record(start, space.Actions, namesOf(book, space.Actions), book.CostNames)
	if err != nil {
		return nil, err
	}

	record.RewardVersion, record.Trained = book.Version, hashes
	done := &training{Record: record, basis: estimated, episodes: len(hashes)}

	if book.Estimated {
		done.basis = estimatedLogprobs
	}

	warnOf(book, space, out.Warn)
	book.Rows = nil

	c.Report = t.reporter(out, record.CostNames)
	done.Result, err = ppo.Logged(ctx, c, rollouts)

	return done, err
}

// spaceOf returns that of the rows. Unless the number of actions is given, it is what a mask or the actions show.
func (t *trainer) spaceOf(l *logbook.Book, actions int) ppo.Space {
	first := l.Rows[0]
	space := ppo.Space{Obs: len(first.Obs), Actions: actions, Continuous: t.continuous}

	switch masked := slices.IndexFunc(l.Rows, func(r logbook.Row) bool { return r.Mask != nil }); {
	case actions > 0:
	case t.continuous:
		space.Actions = len(first.Action)
	case masked >= 0:
		space.Actions = len(l.Rows[masked].Mask)
	default:
		for _, r := range l.Rows {
			space.Actions = max(space.Actions, int(r.Action[0])+1)
		}
	}

	return space
}

// namesOf returns a name or "" for each action, or nil if no row has one.
func namesOf(l *logbook.Book, actions int) []string {
	if len(l.ActionNames) == 0 {
		return nil
	}

	names := make([]string, actions)
	for action, name := range l.ActionNames {
		names[action] = name
	}

	return names
}

// rolloutsOf returns the episodes of a book, and the hash of each one's task.
func rolloutsOf(l *logbook.Book, space ppo.Space, costs int) (*ppo.Rollouts, []string, error) {
	episodes, err := l.Episodes(space)
	rollouts, hashes := ppo.NewRollouts(space, costs), make([]string, len(episodes))

	for i, rows := range episodes {
		for _, r := range rows {
			rollouts.Add(r.Step)
		}

		hashes[i] = policy.HashOf(rows[0].Task, rows[0].Episode)
	}

	return rollouts, hashes, err
}

// warnOf tells of logs that are well-formed, but can teach little.
func warnOf(l *logbook.Book, space ppo.Space, warn func(string)) {
	if space.Continuous {
		return
	}

	taken := map[float32]bool{}
	for _, r := range l.Rows {
		taken[r.Action[0]] = true
	}

	if never := space.Actions - len(taken); never > 0 {
		warn(fmt.Sprintf("%d of the %d actions are in no row, so nothing is known of them, but the policy can take them; "+
			"an `action_mask` forbids them", never, space.Actions))
	}

	if !slices.ContainsFunc(l.Rows, func(r logbook.Row) bool { return r.LogProb < 0 }) {
		warn("every `logprob` is 0: the logger never had a choice, so the rows cannot show what else would have paid")
	}
}
