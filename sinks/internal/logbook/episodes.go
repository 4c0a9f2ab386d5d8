package logbook

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/ppo"
)

// Episodes returns the rows as whole episodes that fit a space. They are sorted by their ids, so the order in which the
// rows came makes no difference.
func (l *Book) Episodes(space ppo.Space) (episodes [][]Row, err error) {
	for i := range l.Rows {
		if err := l.Rows[i].fit(space); err != nil {
			return nil, l.Rows[i].Errorf("%w", err)
		}
	}

	slices.SortStableFunc(l.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Episode, b.Episode), cmp.Compare(a.number, b.number))
	})

	for rest := l.Rows; len(rest) > 0; {
		length := slices.IndexFunc(rest, func(r Row) bool { return r.Episode != rest[0].Episode })
		if length < 0 {
			length = len(rest)
		}

		if err := checkEpisode(rest[:length]); err != nil {
			return nil, err
		}

		episodes, rest = append(episodes, rest[:length]), rest[length:]
	}

	return episodes, nil
}

// fit returns an error unless the row's lengths and its action suit a space.
func (r *Row) fit(space ppo.Space) error {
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
func checkEpisode(rows []Row) error {
	for i, r := range rows {
		switch {
		case r.number < i:
			return r.Errorf("episode %s has `step` %d twice, here and in row %s", r.Episode, r.number, rows[i-1].id)
		case r.number > i:
			return r.Errorf("episode %s has `step` %d, but no step %d; steps count from 0, and a filter must keep whole "+
				"episodes", r.Episode, r.number, i)
		case r.Task != rows[0].Task:
			return r.Errorf("episode %s has another `task_id` here than in row %s", r.Episode, rows[0].id)
		case i > 0 && (rows[i-1].Terminated || rows[i-1].Truncated):
			return rows[i-1].Errorf("it is `terminated` or `truncated`, but episode %s goes on in row %s", r.Episode, r.id)
		}
	}

	switch last := rows[len(rows)-1]; {
	case last.Terminated:
		return nil
	case !last.Truncated:
		return last.Errorf("it is the last of episode %s, but neither `terminated` nor `truncated`", last.Episode)
	case last.Next == nil:
		return last.Errorf("it is `truncated`, and so needs `next_obs`: what the next step would have seen")
	default:
		return nil
	}
}
