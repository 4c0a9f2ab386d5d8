package safeppo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
)

func (t *trainer) fromLogs(
	ctx context.Context, c ppo.Config, start *policy.Policy, in dag.Rows, out dag.Fitted,
) (*training, error) {
	book := &logbook{continuous: t.continuous, costs: len(c.Limits), actionNames: map[int]string{}}
	if err := in.Scan(ctx, book.add); err != nil {
		return nil, err
	} else if len(book.rows) == 0 {
		return nil, errors.New("no row has reached it, so there is nothing to learn from")
	}

	actions := t.actions()
	if actions == 0 && start.Policy != nil {
		actions = start.Actions
	}

	space := book.space(actions)

	rollouts, hashes, err := book.episodes(space)
	if err != nil {
		return nil, err
	}

	record, err := t.record(start, space.Actions, book.names(space.Actions), book.costNames)
	if err != nil {
		return nil, err
	}

	record.RewardVersion, record.Trained = book.version, hashes
	done := &training{Record: record, basis: estimated, episodes: len(hashes)}

	if book.estimated {
		done.basis = estimatedLogprobs
	}

	book.warn(space, out.Warn)
	book.rows = nil

	c.Report = t.reporter(out, record.CostNames)
	done.Result, err = ppo.Logged(ctx, c, rollouts)

	return done, err
}

// space returns that of the rows. Unless the number of actions is given, it is what a mask or the actions show.
func (l *logbook) space(actions int) ppo.Space {
	first := l.rows[0]
	space := ppo.Space{Obs: len(first.Obs), Actions: actions, Continuous: l.continuous}

	switch masked := slices.IndexFunc(l.rows, func(r row) bool { return r.Mask != nil }); {
	case actions > 0:
	case l.continuous:
		space.Actions = len(first.Action)
	case masked >= 0:
		space.Actions = len(l.rows[masked].Mask)
	default:
		for _, r := range l.rows {
			space.Actions = max(space.Actions, int(r.Action[0])+1)
		}
	}

	return space
}

// names returns a name or "" for each action, or nil if no row has one.
func (l *logbook) names(actions int) []string {
	if len(l.actionNames) == 0 {
		return nil
	}

	names := make([]string, actions)
	for action, name := range l.actionNames {
		names[action] = name
	}

	return names
}

// episodes returns the rows as whole episodes, and the hash of each one's task. They are sorted by their ids, so the
// order in which the rows came makes no difference.
func (l *logbook) episodes(space ppo.Space) (*ppo.Rollouts, []string, error) {
	for i := range l.rows {
		if err := l.rows[i].fit(space); err != nil {
			return nil, nil, l.rows[i].errorf("%w", err)
		}
	}

	slices.SortStableFunc(l.rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.episode, b.episode), cmp.Compare(a.number, b.number))
	})

	var hashes []string

	rollouts := ppo.NewRollouts(space, l.costs)

	for rest := l.rows; len(rest) > 0; {
		length := slices.IndexFunc(rest, func(r row) bool { return r.episode != rest[0].episode })
		if length < 0 {
			length = len(rest)
		}

		if err := checkEpisode(rest[:length]); err != nil {
			return nil, nil, err
		}

		for _, r := range rest[:length] {
			rollouts.Add(r.Step)
		}

		hashes, rest = append(hashes, policy.HashOf(rest[0].task, rest[0].episode)), rest[length:]
	}

	return rollouts, hashes, nil
}

// fit returns an error unless the row's lengths and its action suit a space.
func (r *row) fit(space ppo.Space) error {
	if r.Mask != nil {
		if err := space.CheckMask(r.Mask); err != nil {
			return err
		}
	}

	switch {
	case len(r.Obs) == 0:
		return errors.New("`obs` is empty")
	case len(r.Obs) != space.Obs:
		return fmt.Errorf("`obs` has length %d, but the first row's has %d", len(r.Obs), space.Obs)
	case r.Next != nil && len(r.Next) != space.Obs:
		return fmt.Errorf("`next_obs` has length %d, but `obs` has %d", len(r.Next), space.Obs)
	case len(r.Action) == 0:
		return errors.New("`action` is empty")
	case len(r.Action) != space.Width():
		return fmt.Errorf("`action` has length %d, not %d", len(r.Action), space.Width())
	case space.Continuous:
		return nil
	case int(r.Action[0]) >= space.Actions:
		return fmt.Errorf("`action` is %d, but there are %d actions, numbered from 0", int(r.Action[0]), space.Actions)
	case r.Mask != nil && !r.Mask[int(r.Action[0])]:
		return fmt.Errorf("`action` is %d, which its `action_mask` forbids", int(r.Action[0]))
	default:
		return nil
	}
}

// checkEpisode returns an error unless the sorted rows of an episode are all of it, each once.
func checkEpisode(rows []row) error {
	for i, r := range rows {
		switch {
		case r.number < i:
			return r.errorf("episode %s has `step` %d twice, here and in row %s", r.episode, r.number, rows[i-1].id)
		case r.number > i:
			return r.errorf("episode %s has `step` %d, but no step %d; steps count from 0, and a filter must keep whole "+
				"episodes", r.episode, r.number, i)
		case r.task != rows[0].task:
			return r.errorf("episode %s has another `task_id` here than in row %s", r.episode, rows[0].id)
		case i > 0 && (rows[i-1].Terminated || rows[i-1].Truncated):
			return rows[i-1].errorf("it is `terminated` or `truncated`, but episode %s goes on in row %s", r.episode, r.id)
		}
	}

	switch last := rows[len(rows)-1]; {
	case last.Terminated:
		return nil
	case !last.Truncated:
		return last.errorf("it is the last of episode %s, but neither `terminated` nor `truncated`", last.episode)
	case last.Next == nil:
		return last.errorf("it is `truncated`, and so needs `next_obs`: what the next step would have seen")
	default:
		return nil
	}
}

// warn tells of logs that are well-formed, but can teach little.
func (l *logbook) warn(space ppo.Space, warn func(string)) {
	if space.Continuous {
		return
	}

	taken := map[float32]bool{}
	for _, r := range l.rows {
		taken[r.Action[0]] = true
	}

	if never := space.Actions - len(taken); never > 0 {
		warn(fmt.Sprintf("%d of the %d actions are in no row, so nothing is known of them, but the policy can take them; "+
			"an `action_mask` forbids them", never, space.Actions))
	}

	if !slices.ContainsFunc(l.rows, func(r row) bool { return r.LogProb < 0 }) {
		warn("every `logprob` is 0: the logger never had a choice, so the rows cannot show what else would have paid")
	}
}
