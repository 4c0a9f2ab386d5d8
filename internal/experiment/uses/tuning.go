package uses

import (
	"context"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/internal/shards"
)

// A journal has the name of the evolution.
const (
	tuningTopic = "evolution"
	tunedKind   = "tuned"
)

// Tuning says that an evolution has fitted an agent to the tuning items of a version.
type Tuning struct {
	Items string `json:"items"`

	// Search stands for all that its lineage depends on. Calls counts those of all runs of that search so far.
	Search string `json:"search_sha256"`
	Calls  int64  `json:"calls"`
}

// LoggedTuning is a tuning in its journal.
type LoggedTuning struct {
	Tuning

	Evolution string    `json:"evolution"`
	By        string    `json:"run_by"`
	At        time.Time `json:"run_at"`
}

// RecordTuning logs a run of an evolution.
func RecordTuning(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, evolution string, t Tuning) error {
	return in.Record(ctx, catalog, func() ([]lake.NewEvent, error) {
		return []lake.NewEvent{{Journal: lake.Journal{Topic: tuningTopic, Name: evolution}, Kind: tunedKind, Body: t}}, nil
	})
}

// Tunings returns those of an evolution, oldest first, or without a name those of all.
func Tunings(ctx context.Context, catalog *lake.Catalog, evolution string) ([]LoggedTuning, error) {
	events, err := catalog.Events(ctx, lake.Journal{Topic: tuningTopic, Name: evolution})
	if err != nil {
		return nil, err
	}

	all := make([]LoggedTuning, len(events))

	for i, event := range events {
		if event.Kind != tunedKind {
			return nil, event.Unknown()
		}

		all[i] = LoggedTuning{Evolution: event.Name, By: event.By, At: event.At}
		if err := event.Decode(&all[i].Tuning); err != nil {
			return nil, err
		}
	}

	return all, nil
}

// RefuseTuning returns a refusal if any of the version's tuning items is, or ever was, a validation item.
func (c *Counter) RefuseTuning(ctx context.Context) error {
	const advice = "an agent that is tuned on them would pass by having seen them; name other items"

	if c.version.Purpose == purpose.Validation {
		return lake.Refusef("%s holds validation items, and %s", c.version.Ref(), advice)
	}

	own, err := c.scan(ctx, c.version, items.ForTuning)
	if err != nil {
		return err
	}

	versions, err := lake.Collect(c.catalog.Versions(ctx, ""), 0)
	if err != nil {
		return err
	}

	for _, summary := range versions {
		if summary.Purpose != purpose.Validation || summary.Status.Gone() {
			continue
		}

		theirs, err := c.left(ctx, summary.Ref(), nil)
		if err != nil {
			return err
		}

		if both := own.shared(theirs); both > 0 {
			return lake.Refusef("%d of the tuning items of %s are also validation items in %s, and %s",
				both, c.version.Ref(), summary.Ref(), advice)
		}
	}

	return nil
}

// SharedForTuning counts the version's tuning items that another version has too.
func (c *Counter) SharedForTuning(ctx context.Context, other *lake.Version) (int, error) {
	own, err := c.scan(ctx, c.version, items.ForTuning)
	if err != nil {
		return 0, err
	}

	theirs, err := c.itemsOf(ctx, other)

	return own.shared(theirs), err
}

// Tuned returns, for each evolution that was tuned on any of the version's items that count, on how many. Rows are
// numbered from 0.
func (c *Counter) Tuned(ctx context.Context, counts func(row int) bool) (map[string]int, error) {
	tunings, err := Tunings(ctx, c.catalog, "")
	if err != nil || len(tunings) == 0 {
		return nil, err
	}

	own, err := c.scan(ctx, c.version, func(batch shards.Batch, row int) bool {
		return counts(int(batch.First) - 1 + row)
	})
	if err != nil {
		return nil, err
	}

	found := map[string]int{}

	for _, t := range slices.CompactFunc(tunings, func(a, b LoggedTuning) bool { return a.Search == b.Search }) {
		theirs, err := c.left(ctx, t.Items, items.ForTuning)
		if err != nil {
			return nil, err
		}

		if both := own.shared(theirs); both > found[t.Evolution] {
			found[t.Evolution] = both
		}
	}

	return found, nil
}

func (s itemSet) shared(other itemSet) (count int) {
	for it := range s {
		if other[it] {
			count++
		}
	}

	return count
}
