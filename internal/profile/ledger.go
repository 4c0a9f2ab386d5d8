package profile

import (
	"cmp"
	"fmt"
	"slices"
)

// Ledger is all that is stored of one user.
type Ledger struct {
	User         User
	Observations []*Observation
	Decisions    []*Decision
}

// NewLedger puts a user's observations and decisions in order, and keeps one observation of each ID. It returns an
// error for a decision that it cannot follow.
func NewLedger(user User, observations []*Observation, decisions []*Decision) (*Ledger, error) {
	for _, d := range decisions {
		if d.Kind != Confirm && (d.Kind != Rollback || d.To == nil) {
			return nil, fmt.Errorf("a profile has a decision of the kind %.40q, which this release cannot follow", d.Kind)
		}
	}

	known := map[string]bool{}
	isRepeat := func(o *Observation) (repeat bool) {
		repeat, known[o.ID] = known[o.ID], true

		return repeat
	}

	byVersion := func(a, b *Decision) int { return cmp.Or(cmp.Compare(a.Version, b.Version), a.At.Compare(b.At)) }

	return &Ledger{
		User:         user,
		Observations: slices.DeleteFunc(slices.SortedFunc(slices.Values(observations), compare), isRepeat),
		Decisions:    slices.SortedFunc(slices.Values(decisions), byVersion),
	}, nil
}

// Latest returns the number of the latest version, or 0 if there is none.
func (l *Ledger) Latest() (version int) {
	for _, o := range l.Observations {
		version = max(version, o.Version)
	}

	for _, d := range l.Decisions {
		version = max(version, d.Version)
	}

	return version
}

// TakeIn makes one version of the observations that have none yet, and gives every observation its status. Habits get
// the thresholds of their keys, where there are such.
func (l *Ledger) TakeIn(thresholds map[string]Threshold) {
	next := l.Latest() + 1

	for _, o := range l.Observations {
		if o.Version == 0 && o.Key != "" {
			o.Version = next
		}

		if threshold, given := thresholds[o.Key]; given && o.Channel == Habit {
			o.Threshold = threshold
		}

		o.Status = Nothing
	}

	now := l.at(next)

	for key, observations := range now.byKey {
		entry, tallied := now.entry(key), now.tally(key)

		for _, o := range observations {
			o.Status = cmp.Or(now.setAside(o), entry.statusOf(o, tallied[o.Value]))
		}
	}
}

// Profile returns a version. That numbered 0 is empty.
func (l *Ledger) Profile(version int) (*Profile, error) {
	if version < 0 || version > l.Latest() {
		return nil, l.lacks(version)
	}

	return l.at(version).profile(), nil
}

// Current returns the latest version.
func (l *Ledger) Current() *Profile { return l.at(l.Latest()).profile() }

// Conflicts returns the latest version with only the entries that wait for confirmation.
func (l *Ledger) Conflicts() *Profile {
	p := l.Current()
	p.Entries = slices.DeleteFunc(p.Entries, func(e Entry) bool { return len(e.Rivals) == 0 })

	return p
}
