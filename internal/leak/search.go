package leak

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/contamination"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
)

// ErrUnreadable marks training data whose text is not to be had.
var ErrUnreadable = errors.New("its text cannot be read")

// Unreadable is the label of a single row whose text is not to be had.
const Unreadable = "unreadable"

// Hit is a row that is not clean.
type Hit struct {
	// Label is contaminated, suspected or [Unreadable].
	Label string

	// Row is the row's place in its version, from 1.
	Row int64
	ID  string

	// Item is the one of which the row holds the largest Share. An unreadable row has a Cause instead.
	Item  *Item
	Share float64
	Cause string
}

// Search returns the rows that are not clean, in order. It trusts their files.
func (r *References) Search(ctx context.Context, from *lake.Lake, rows shards.Selection) ([]Hit, error) {
	format, err := formatOf(ctx, from, rows.Version, r.short)
	if err != nil {
		return nil, err
	}

	var (
		all    []Hit
		adding sync.Mutex
	)

	err = rows.Only(format.needs).Walk(ctx, from, func(batch shards.Batch) error {
		hits := r.searchBatch(batch, format)

		adding.Lock()
		defer adding.Unlock()

		all = append(all, hits...)

		return nil
	})

	slices.SortFunc(all, func(a, b Hit) int { return cmp.Compare(a.Row, b.Row) })

	return all, err
}

func (r *References) searchBatch(batch shards.Batch, format *format) (hits []Hit) {
	scanner := contamination.NewScanner(r.index)
	scan := format.open(batch, scanner)

	for row := range batch.Len() {
		err := scan(row)
		match := scanner.Finish()
		hit := Hit{Label: match.Label(), Row: batch.First + int64(row)}

		switch {
		case err != nil:
			hit.Label, hit.Cause = Unreadable, err.Error()
		case hit.Label == contamination.Clean:
			continue
		default:
			hit.Item, hit.Share = &r.items[match.Item], match.Share()
		}

		hit.ID = batch.ID(row)
		hits = append(hits, hit)
	}

	return hits
}
