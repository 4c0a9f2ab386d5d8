package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
)

// source is the lake, and the SQL by which its rows are looked at.
type source struct {
	lake    *lake.Lake
	catalog *lake.Catalog
	db      *duck.DB
}

func newSource(in *lake.Lake, catalog *lake.Catalog) *source {
	return &source{lake: in, catalog: catalog, db: duck.New(duck.Config{})}
}

// scan visits some columns of a version in row order, once its files have been held against their hashes.
func (s *source) scan(ctx context.Context, version *lake.Version, read []string, visit func(shards.Batch) error) error {
	sound, damaged, err := shards.All(version).Named(read...).Check(ctx, s.lake)
	if err := errors.Join(append(damaged, err)...); err != nil {
		return err
	}

	return sound.Scan(ctx, s.lake, visit)
}

// bind checks an EXPR against a version's columns. It returns nil for an empty one.
func (s *source) bind(ctx context.Context, version *lake.Version, sql string, as duck.Kind) (*duck.Expr, error) {
	if sql == "" {
		return nil, nil
	}

	schema, err := columns.Restore(version.Columns)
	if err != nil {
		return nil, err
	}

	return s.db.Bind(ctx, schema, sql, as)
}

// valueAt returns one of the values that an EXPR has yielded.
func valueAt(values arrow.Array, row int) gjson.Result {
	return gjson.ParseBytes(columns.AppendJSON(nil, values, row))
}

// FrozenItems returns a version that is fit to be the items of an experiment.
func FrozenItems(ctx context.Context, catalog *lake.Catalog, ref string) (*lake.Version, error) {
	version, err := catalog.Find(ctx, ref)

	switch {
	case err != nil:
		return nil, err
	case version.Status == lake.Draft:
		return nil, lake.Refusef("the items %s are a draft, and must be frozen first: rowmill dataset freeze %[1]s",
			version.Ref())
	case version.Status != lake.Frozen:
		return nil, lake.Refusef("the items %s are %s, and an experiment needs frozen ones", version.Ref(), version.Status)
	case version.Format != lake.Parquet || !shards.Has(version, ItemColumn):
		return nil, lake.Refusef("the items %s are no table with a column %s", version.Ref(), ItemColumn)
	case version.Rows == 0:
		return nil, lake.Refusef("%s has no items", version.Ref())
	}

	return version, nil
}

// ItemID returns the id of an item or of a result as text, so that 7, 7.0 and "7" are one. It is "" for none.
func ItemID(batch shards.Batch, row int) string {
	if id := batch.Value(row, ItemColumn); id.Type != gjson.JSON && strings.TrimSpace(id.String()) != "" {
		return id.String()
	}

	return ""
}

// itemIDs returns the items in row order, each in every gate.
func (s *source) itemIDs(ctx context.Context, version *lake.Version) (all []gate.Item, err error) {
	rowOf := map[string]int{}

	err = s.scan(ctx, version, []string{ItemColumn}, func(batch shards.Batch) error {
		for row := range batch.Len() {
			id := ItemID(batch, row)
			all = append(all, gate.Item{ID: id})

			switch {
			case id == "":
				return lake.Refusef("%s, row %d: it has no %s", version.Ref(), len(all), ItemColumn)
			case rowOf[id] != 0:
				return lake.Refusef("%s, row %d: row %d has the %s %q too", version.Ref(), len(all), rowOf[id], ItemColumn, id)
			}

			rowOf[id] = len(all)
		}

		return nil
	})

	return all, err
}

// chosen reports of each item whether a condition is true of it. An empty one is true of all.
func (s *source) chosen(ctx context.Context, version *lake.Version, where string) (holds []bool, err error) {
	condition, err := s.bind(ctx, version, where, duck.Condition)
	if condition == nil || err != nil {
		return slices.Repeat([]bool{true}, int(version.Rows)), err
	}

	rows := shards.All(version).Named(append(condition.Columns(), ItemColumn)...)

	err = rows.Scan(ctx, s.lake, func(batch shards.Batch) error {
		values, err := condition.Eval(ctx, batch.Rows)
		for row := 0; err == nil && row < values.Len(); row++ {
			holds = append(holds, valueAt(values, row).Type == gjson.True)
		}

		return err
	})

	return holds, err
}

// items returns the items in row order, with the gates that each is left out of.
func (s *source) items(ctx context.Context, version *lake.Version, t Thresholds) ([]gate.Item, error) {
	all, err := s.itemIDs(ctx, version)
	if err != nil {
		return nil, err
	}

	gain, gainErr := s.chosen(ctx, version, t.GainWhere)
	regression, regressionErr := s.chosen(ctx, version, t.RegressionWhere)

	if err := errors.Join(gainErr, regressionErr); err != nil {
		return nil, fmt.Errorf("choosing the items of a gate: %w", err)
	}

	for i := range all {
		all[i].NoGain, all[i].NoRegression = !gain[i], !regression[i]
	}

	return all, nil
}
