package profile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/unfit"
)

// The kinds of decisions.
const (
	Confirm  = "confirm"
	Rollback = "rollback"
)

// ErrOvertaken is the error for a decision on a version since which someone else has decided.
var ErrOvertaken = errors.New("look at the profile again")

// Decision is a person's word on a profile, and makes a version of it.
type Decision struct {
	// ID and TrajectoryID are, for a confirmation, those of its value's first evidence, so that it is erased with that.
	ID           string `json:"-"`
	TrajectoryID string `json:"-"`

	User User   `json:"-"`
	Kind string `json:"decision"`

	// Key and Value are what is confirmed, and To is the version that a rollback restores.
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"`
	To    *int   `json:"to_version,omitempty"`

	// Seen is the version that the person looked at. The decision sets aside no evidence that came later.
	Seen    int `json:"seen_version"`
	Version int `json:"version"`

	By string    `json:"decided_by"`
	At time.Time `json:"decided_at"`
}

// Decide completes a decision as the ledger's next version, or says why it cannot be made. It returns nil for one that
// would change nothing. The ledger stays as it is.
func (l *Ledger) Decide(d Decision) (*Decision, error) {
	d.User, d.Version = l.User, l.Latest()+1

	if d.Seen < 1 || d.Seen > l.Latest() {
		return nil, l.lacks(d.Seen)
	}

	prepare := l.rollback
	if d.Kind == Confirm {
		prepare = l.confirm
	}

	if needed, err := prepare(&d); err != nil || !needed {
		return nil, err
	}

	for _, other := range l.Decisions {
		if other.Version > d.Seen && (other.Kind == Rollback || d.Kind == Rollback || other.Key == d.Key) {
			return nil, fmt.Errorf("%q has decided on %s since version %d; %w", other.By, l.User, d.Seen, ErrOvertaken)
		}
	}

	return &d, nil
}

func (l *Ledger) lacks(version int) error {
	return unfit.Errorf("the profile of %s has no version %d; its latest is %d", l.User, version, l.Latest())
}

func (l *Ledger) confirm(d *Decision) (needed bool, err error) {
	seen := l.at(d.Seen)

	entry := seen.entry(d.Key)
	if entry.isEmpty() {
		var keys []string
		for _, e := range seen.profile().Entries {
			keys = append(keys, e.Key)
		}

		return false, unfit.Errorf("the profile of %s has no %q%s", l.User, d.Key, suggest.Hint(d.Key, keys))
	}

	var values []string

	choices := entry.Choices()
	for _, choice := range choices {
		values = append(values, choice.Value)
	}

	chosen := slices.Index(values, d.Value)
	if chosen < 0 {
		return false, unfit.Errorf("%q neither stands nor waits as the %s of %s; the choice is among %q",
			d.Value, d.Key, l.User, values)
	}

	first := choices[chosen].Evidence[0]
	d.ID, d.TrajectoryID = first.ID, first.TrajectoryID

	// One that is sent twice has nothing left to settle.
	last := l.at(l.Latest()).held[d.Key].confirmed
	repeated := last != nil && last.Value == d.Value && (last.Seen >= d.Seen || len(entry.Rivals) == 0 &&
		entry.Confirmed == last)

	return !repeated, nil
}

func (l *Ledger) rollback(d *Decision) (needed bool, err error) {
	if *d.To < 0 || *d.To > d.Seen {
		return false, l.lacks(*d.To)
	}

	d.ID = label.Hash(l.User.Key(), strconv.Itoa(d.Version), d.At.String())[:idLength]

	// One that is sent twice has seen what the first has, or else nothing new but the first.
	repeated := slices.ContainsFunc(l.Decisions, func(last *Decision) bool {
		return last.Version == l.Latest() && last.Kind == Rollback && *last.To == *d.To &&
			(d.Seen == last.Seen || d.Seen == last.Version && last.Seen == last.Version-1)
	})

	return *d.To != d.Seen && !repeated, nil
}
