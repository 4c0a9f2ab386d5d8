package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
)

// itemSet is the items of a job, held whole.
type itemSet struct {
	version *lake.Version
	schema  *arrow.Schema

	// all is in row order.
	all  []*item
	byID map[string]*item
}

type item struct {
	arm.Item

	// id is its item_id, and rowID its _id.
	id, rowID string

	// digest covers all its values. With it in their keys, its trials can be read only by one who has the item.
	digest [sha256.Size]byte
}

func (r *run) loadItems(ctx context.Context) error {
	version, err := r.catalog.Find(ctx, r.Items)
	if err != nil {
		return err
	}

	for _, name := range []string{shards.IDColumn, items.ID, items.Input} {
		if version.Format != lake.Parquet || !shards.Has(version, name) {
			return lake.Refusef("%s cannot be run: items are a dataset with the column %s", version.Ref(), name)
		}
	}

	set := &itemSet{version: version, byID: map[string]*item{}}
	if set.schema, err = columns.Restore(version.Columns); err != nil {
		return err
	}

	files, damaged, err := shards.All(version).Check(ctx, r.lake)
	if err = errors.Join(append(damaged, err)...); err != nil {
		return err
	}

	if err := files.Scan(ctx, r.lake, set.add); err != nil {
		return err
	}

	r.items, r.columns = set, newResultColumns(set.schema)

	return set.keep(r.Only)
}

func (s *itemSet) add(batch shards.Batch) error {
	for row := range batch.Len() {
		it := &item{Item: arm.Item{Rows: batch.Rows, Row: row}, rowID: batch.ID(row)}
		it.id, it.digest = it.ID(), sha256.Sum256(columns.AppendRowJSON(nil, batch.Rows, row))

		if strings.TrimSpace(it.id) == "" || s.byID[it.id] != nil {
			return lake.Refusef("row %d of %s has no item_id of its own", batch.First+int64(row), s.version.Ref())
		}

		s.all, s.byID[it.id] = append(s.all, it), it
	}

	return nil
}

// keep leaves only the items with some ids, in that order, unless those are nil.
func (s *itemSet) keep(ids []string) error {
	if ids == nil {
		return nil
	}

	known := s.byID
	s.all, s.byID = nil, map[string]*item{}

	for _, id := range ids {
		switch {
		case known[id] == nil:
			return fmt.Errorf("%s has no item %q", s.version.Ref(), id)
		case s.byID[id] == nil:
			s.all, s.byID[id] = append(s.all, known[id]), known[id]
		}
	}

	return nil
}
