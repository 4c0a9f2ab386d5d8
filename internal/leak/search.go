package leak

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/contamination"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
)

// Unreadable is the label of a row whose text is not to be had, or not all of it.
const Unreadable = "unreadable"

// Hit is a row that is not clean. One that is unreadable, and holds an item in the rest of its text, gives two.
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

	slices.SortStableFunc(all, func(a, b Hit) int { return cmp.Compare(a.Row, b.Row) })

	return all, err
}

func (r *References) searchBatch(batch shards.Batch, format *format) (hits []Hit) {
	scanner := contamination.NewScanner(r.index)
	scan := format.open(batch, scanner)

	for row := range batch.Len() {
		place := batch.First + int64(row)

		if err := scan(row); err != nil {
			hits = append(hits, Hit{Label: Unreadable, Row: place, ID: batch.ID(row), Cause: err.Error()})
		}

		if match := scanner.Finish(); match.Label() != contamination.Clean {
			hits = append(hits, Hit{
				Label: match.Label(), Row: place, ID: batch.ID(row), Item: &r.items[match.Item], Share: match.Share(),
			})
		}
	}

	return hits
}
