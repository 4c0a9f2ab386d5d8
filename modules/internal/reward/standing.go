package reward

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sort"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/layout"
)

// The verdicts of check_reward.
const (
	overrated  = "overrated"
	underrated = "underrated"
	tied       = "tied"
	agrees     = "agrees"
	unmatched  = "unmatched"
	unverified = "unverified"
	noReward   = "no_reward"
)

// trial is a run that has a reward, and a verified success or failure.
type trial struct {
	place     dag.Place
	id        string
	reward    float64
	succeeded bool
}

// standing is how a run's reward compares with those of its rivals: the trials of its task that ended the other way.
type standing struct {
	verdict string

	// succeeded is nil unless the run is a trial.
	succeeded *bool

	// Of the rivals, the reward puts so many on the wrong side of the run, and so many level with it.
	rivals, wrong, ties int64

	// rivalID is the one that is furthest on the wrong side, or else one that is level.
	rivalID string
}

var standings = layout.NewTable(layout.Of(checkColumn, layout.Struct(
	layout.Of("verdict", layout.Text(), func(s *standing) *string { return &s.verdict }),
	layout.Of("succeeded", layout.Optional(layout.Bool()), func(s *standing) **bool { return &s.succeeded }),
	layout.Of("rivals", layout.Int[int64](), func(s *standing) *int64 { return &s.rivals }),
	layout.Of("wrong", layout.Int[int64](), func(s *standing) *int64 { return &s.wrong }),
	layout.Of("ties", layout.Int[int64](), func(s *standing) *int64 { return &s.ties }),
	layout.Of("rival_id", layout.NullIfZero(layout.Text()), func(s *standing) *string { return &s.rivalID }),
), func(s *standing) *standing { return s }))

// judge returns the verdict on a trial.
func (s *standing) judge() string {
	switch {
	case s.rivals == 0:
		return unmatched
	case s.wrong > 0 && *s.succeeded:
		return underrated
	case s.wrong > 0:
		return overrated
	case s.ties > 0:
		return tied
	default:
		return agrees
	}
}

// compare yields the counts and the rival of each of one task's trials, which come in input order.
func compare(task []trial) iter.Seq2[trial, standing] {
	// By this measure a run is in the right against each rival whose own is greater than its negative.
	merit := func(t trial) float64 {
		if t.succeeded {
			return t.reward
		}

		return -t.reward
	}

	slices.SortStableFunc(task, func(a, b trial) int { return cmp.Compare(merit(a), merit(b)) })

	rivalsOf := map[bool][]trial{}
	for _, t := range task {
		rivalsOf[!t.succeeded] = append(rivalsOf[!t.succeeded], t)
	}

	return func(yield func(trial, standing) bool) {
		for _, t := range task {
			rivals := rivalsOf[t.succeeded]
			wrong := sort.Search(len(rivals), func(i int) bool { return merit(rivals[i]) >= -merit(t) })
			notRight := sort.Search(len(rivals), func(i int) bool { return merit(rivals[i]) > -merit(t) })

			found := standing{rivals: int64(len(rivals)), wrong: int64(wrong), ties: int64(notRight - wrong)}
			if notRight > 0 {
				found.rivalID = rivals[0].id
			}

			if !yield(t, found) {
				return
			}
		}
	}
}

// note holds what [compare] finds.
func (s *standing) note() (note []byte) {
	for _, count := range []int64{s.rivals, s.wrong, s.ties} {
		note = binary.BigEndian.AppendUint64(note, uint64(count))
	}

	return append(note, s.rivalID...)
}

func readStanding(note []byte) (s standing) {
	for _, count := range []*int64{&s.rivals, &s.wrong, &s.ties} {
		*count, note = int64(binary.BigEndian.Uint64(note)), note[8:]
	}

	s.rivalID = string(note)

	return s
}
