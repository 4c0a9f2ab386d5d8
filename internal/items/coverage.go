package items

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Kinds returns the words of the column `coverage`: the kinds of case that a set of items should have.
func Kinds() []string {
	return []string{"frequent", "incident", "boundary", "healthy", "rephrased"}
}

// Coverage counts a set's items by the kind of case.
type Coverage struct {
	// Counts has every kind, and Missing names those of which there is no item.
	Counts  map[string]int64 `json:"counts"`
	Missing []string         `json:"missing"`

	// Unlabelled counts the items that name no kind, and Invalid those with a word that is none.
	Unlabelled int64 `json:"unlabelled"`
	Invalid    int64 `json:"invalid"`
}

// coverageOf reads one word or a list of them, and sets those apart that are no kinds.
func coverageOf(value gjson.Result) (kinds, unknown []string) {
	for _, word := range value.Array() {
		switch {
		case isBlank(word) || slices.Contains(kinds, word.Str):
		case slices.Contains(Kinds(), word.Str):
			kinds = append(kinds, word.Str)
		default:
			unknown = append(unknown, word.String())
		}
	}

	return kinds, unknown
}

func (it *item) checkCoverage() {
	_, unknown := coverageOf(it.get(coverageColumn))

	for _, word := range unknown {
		if near, ok := suggest.Nearest(strings.TrimSpace(word), Kinds()); ok {
			it.report(BadCoverage, "it has %q; did you mean %q?", word, near)
		} else {
			it.report(BadCoverage, "it has %.40q", word)
		}
	}
}

// Cover reads the coverage of a version.
func Cover(ctx context.Context, from *lake.Lake, version *lake.Version) (*Coverage, error) {
	c := &Coverage{Counts: map[string]int64{}}
	for _, kind := range Kinds() {
		c.Counts[kind] = 0
	}

	if !shards.Has(version, coverageColumn) {
		c.Unlabelled = version.Rows
	} else if err := c.count(ctx, from, version); err != nil {
		return nil, err
	}

	c.Missing = slices.DeleteFunc(Kinds(), func(kind string) bool { return c.Counts[kind] > 0 })

	return c, nil
}

func (c *Coverage) count(ctx context.Context, from *lake.Lake, version *lake.Version) error {
	set := shards.All(version).Named(coverageColumn)
	if _, damaged, err := set.Check(ctx, from); err != nil || damaged != nil {
		return errors.Join(append(damaged, err)...)
	}

	var counting sync.Mutex

	return set.Walk(ctx, from, func(batch shards.Batch) error {
		counting.Lock()
		defer counting.Unlock()

		for row := range batch.Len() {
			kinds, unknown := coverageOf(opened(batch.Value(row, coverageColumn)))
			for _, kind := range kinds {
				c.Counts[kind]++
			}

			if unknown != nil {
				c.Invalid++
			} else if kinds == nil {
				c.Unlabelled++
			}
		}

		return nil
	})
}
