// Package uses counts how often validation items have decided an experiment. Each use tells the tuner something about
// them, until a pass shows only that the agent was fitted to them.
//
// Uses belong to items, and not to the name of a set, so that freezing them again starts no new count. As the log may
// hold nothing of a row, it names the version that was used, and items are matched by reading that.
package uses

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/purpose"
)

// Limit is how often a validation item can be used. A plan can lower that for good, and nothing raises it.
const Limit = 10

// A journal has the name of the dataset that was used.
const (
	topic    = "validation"
	usedKind = "used"
)

// Use is one look at some items.
type Use struct {
	Experiment string `json:"experiment"`

	// Results is empty for the registration, which also pays for the first judgement.
	Results string `json:"results,omitempty"`

	// Items is NAME@VERSION. ItemsSHA256 stands for its items as a whole, for when it can no longer be read.
	Items       string `json:"items"`
	ItemsSHA256 string `json:"items_sha256"`
	Purpose     string `json:"purpose"`

	// Limit is the one that its plan asked for.
	Limit int `json:"limit"`
}

// Logged is a use in its journal.
type Logged struct {
	Use

	By string    `json:"used_by"`
	At time.Time `json:"used_at"`

	entry int
}

// All returns the uses of every set, oldest first.
func All(ctx context.Context, catalog *lake.Catalog) ([]Logged, error) {
	events, err := catalog.Events(ctx, lake.Journal{Topic: topic})
	if err != nil {
		return nil, err
	}

	all := make([]Logged, len(events))

	for i, event := range events {
		if event.Kind != usedKind {
			return nil, event.Unknown()
		}

		all[i] = Logged{By: event.By, At: event.At, entry: event.Entry}
		if err := event.Decode(&all[i].Use); err != nil {
			return nil, err
		}
	}

	slices.SortFunc(all, func(a, b Logged) int { return cmp.Compare(a.entry, b.entry) })

	return all, nil
}

// Standing says how far a set is spent, which is as far as the most spent of its validation items.
type Standing struct {
	Used  int `json:"used"`
	Limit int `json:"limit"`

	// Items counts those that are spent so far.
	Items int `json:"items"`

	// Uses are those of any of its validation items, under whatever name, oldest first.
	Uses []Logged `json:"uses"`
}

// Spent reports whether no use is left.
func (s *Standing) Spent() bool { return s.Used >= s.Limit }

// Counter counts the uses of one version's items. It reads each version once, however often it is asked.
type Counter struct {
	lake    *lake.Lake
	catalog *lake.Catalog
	version *lake.Version

	read map[string]itemSet
}

// NewCounter returns a counter that follows the catalog as it is refreshed.
func NewCounter(in *lake.Lake, catalog *lake.Catalog, version *lake.Version) *Counter {
	return &Counter{lake: in, catalog: catalog, version: version, read: map[string]itemSet{}}
}

// Standing returns nil if the version has no validation items: by its own purpose, or by their earlier uses.
func (c *Counter) Standing(ctx context.Context) (*Standing, error) { return c.standing(ctx, Limit) }

// Take returns the event for one more use, or none where [Counter.Standing] is nil. It refuses a spent set. A limit of
// 0 is the default one. It is meant to be called inside [lake.Lake.Record], where no other use can come between.
func (c *Counter) Take(ctx context.Context, experiment, results string, limit int) ([]lake.NewEvent, error) {
	limit = min(cmp.Or(limit, Limit), Limit)

	standing, err := c.standing(ctx, limit)
	if standing == nil || err != nil {
		return nil, err
	}

	if standing.Spent() {
		last := standing.Uses[len(standing.Uses)-1]

		return nil, lake.Refusef("%s is spent: %d of its items have had %d of %d uses as validation items, last as %s in "+
			"the experiment %s; freeze new ones", c.version.Ref(), standing.Items, standing.Used, standing.Limit,
			last.Items, last.Experiment)
	}

	return []lake.NewEvent{{
		Journal: lake.Journal{Topic: topic, Name: c.version.Name}, Kind: usedKind,
		Body: Use{
			Experiment: experiment, Results: results, Limit: limit,
			Items: c.version.Ref(), ItemsSHA256: c.read[c.version.Ref()].sha256(), Purpose: c.version.Purpose,
		},
	}}, nil
}

// tally is the standing of one item.
type tally struct {
	used, limit int
}

func (c *Counter) standing(ctx context.Context, limit int) (*Standing, error) {
	logged, err := All(ctx, c.catalog)
	if err != nil || len(logged) == 0 && c.version.Purpose != purpose.Validation {
		return nil, err
	}

	own, err := c.itemsOf(ctx, c.version)
	if err != nil {
		return nil, err
	}

	tallies := map[item]tally{}

	if c.version.Purpose == purpose.Validation {
		for it := range own {
			tallies[it] = tally{limit: limit}
		}
	}

	counted := []Logged{}

	for _, use := range logged {
		theirs, err := c.usedBy(ctx, use.Use, own)
		if err != nil {
			return nil, err
		}

		if add(tallies, use.Use, own, theirs, limit) {
			counted = append(counted, use)
		}
	}

	return mostSpent(tallies, counted), nil
}

// add counts a use for the items that both sets have, and reports whether it found any. An item counts from its first
// use in a validation set on, so that the rest of a golden set which shares one stay free.
func add(tallies map[item]tally, use Use, own, theirs itemSet, limit int) (found bool) {
	for it := range theirs {
		if before, counts := tallies[it]; own[it] && (counts || use.Purpose == purpose.Validation) {
			tallies[it], found = tally{before.used + 1, min(cmp.Or(before.limit, limit), use.Limit)}, true
		}
	}

	return found
}

func mostSpent(tallies map[item]tally, counted []Logged) (most *Standing) {
	for _, t := range tallies {
		order := -1
		if most != nil {
			order = cmp.Or(cmp.Compare(t.limit-t.used, most.Limit-most.Used), cmp.Compare(most.Used, t.used))
		}

		if order < 0 {
			most = &Standing{Used: t.used, Limit: t.limit, Items: 1, Uses: counted}
		} else if order == 0 {
			most.Items++
		}
	}

	return most
}
