package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// A row that was erased is dropped as soon as it can be known: by its id where it gets one, and otherwise by its
// values where it first has them. A step that no tombstone bears on has no sieve, and pays nothing.

// sieve knows the erased rows that one operator may meet.
type sieve struct {
	salt lake.Salt

	// ids are erased whatever their rows hold. Only an operator that gives rows their ids need check them.
	ids     map[lake.Token]bool
	givesID bool

	// witnessed are erased with some values, and numbered rows by their values alone.
	witnessed map[lake.Token][]witness
	numbered  []numberedRows

	// keyed are like witnessed, with the values of some columns for an id.
	keyed []*keyedRows
}

type keyedRows struct {
	key       []string
	witnessed map[lake.Token][]witness
}

// witness is what a row must hold besides its id. One without columns agrees with any row.
type witness struct {
	columns []string
	values  lake.Token
}

func witnessAt(stones lake.Tombstones, i int) witness {
	if len(stones.Columns) == 0 {
		return witness{}
	}

	return witness{stones.Columns, stones.Values[i]}
}

type numberedRows struct {
	columns []string
	values  map[lake.Token]bool
}

// heedErasures gives the plan its lineage and its guards, and a sieve to each operator that may meet erased rows.
func (c *compiler) heedErasures(ctx context.Context, plan *Plan, ordered []*step) (err error) {
	if c.checking {
		return nil
	}

	var sources []*step

	plan.Lineage, sources = c.lineage(ordered)

	if plan.Erasure, err = c.engine.Catalog.Erasure(ctx); err != nil {
		return err
	}

	plan.Guards = append(plan.Guards, plan.Erasure.Guard, plan.guardReads)

	all, err := c.engine.Lake.Tombstones(ctx, plan.Erasure)
	if err != nil || len(all) == 0 {
		return err
	}

	bearing := map[string][]lake.Tombstones{}

	for i, s := range sources {
		origin := &plan.Lineage.Origins[i]

		its, err := plan.tombstonesOf(ctx, s, origin, all)
		if err != nil {
			return s.blame(err)
		}

		for _, id := range origin.Steps {
			bearing[id] = append(bearing[id], its...)
		}
	}

	for _, s := range ordered {
		for _, o := range s.operators {
			o.sift(plan.Erasure.Salt, bearing[s.ID])
		}
	}

	return nil
}

// guardReads keeps rows from being published that were made of some that have expired meanwhile.
func (p *Plan) guardReads(ctx context.Context, catalog *lake.Catalog) error {
	for _, read := range p.Reads {
		if now, err := catalog.Describe(ctx, read.Ref()); err != nil {
			return err
		} else if now.Status == lake.Erased {
			return fmt.Errorf("%w: %s is now %s", lake.ErrStale, read.Ref(), now.Status)
		}
	}

	return nil
}

// tombstonesOf picks those that count for a source.
func (p *Plan) tombstonesOf(
	ctx context.Context, s *step, origin *lake.Origin, all []lake.Tombstones,
) (its []lake.Tombstones, err error) {
	scopes, files := append(origin.Scopes(), origin.ValueScopes()...), map[[2]uint64][]dag.SourceFile{}

	for i, file := range s.operators[0].shape.(*dag.Source).Files {
		key := [2]uint64{origin.Files[i].Name, file.First}
		files[key] = append(files[key], file)
	}

	for _, stones := range all {
		counts := stones.Spans || stones.In(scopes)

		for _, then := range stones.File {
			for _, now := range files[[2]uint64{then.Name, then.First}] {
				same, err := hasGrownFrom(ctx, now, then)
				if err != nil {
					return nil, err
				}

				if counts = counts || same; !same {
					p.warnOfChange(s, now)
				}
			}
		}

		if counts {
			its = append(its, stones)
		}
	}

	return its, nil
}

// hasGrownFrom reports whether the record that was a file's last is still in its place, and so all before it.
func hasGrownFrom(ctx context.Context, now dag.SourceFile, then lake.Stamp) (bool, error) {
	if now.Records < then.Records {
		return false, nil
	}

	stamp, err := now.Stamp(ctx, then.Records)

	return stamp == then.Last, err
}

func (p *Plan) warnOfChange(s *step, file dag.SourceFile) {
	warning := fmt.Sprintf("%s: rows of %s were erased, and it has changed since, other than by growing. They are "+
		"now known only by their values; if they are still in it, see that erase finds none", s.ID, file.Name)

	if !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(p.Warnings, warning)
	}
}

// sift gives the operator a sieve of some tombstones, and makes its work depend on them.
func (o *operator) sift(salt lake.Salt, all []lake.Tombstones) {
	_, isSource := o.shape.(*dag.Source)

	// A source builds the columns that tell an erased row, even if no step reads them.
	absent := func(column string) bool { return !o.out.HasField(column) || !isSource && !o.needed[column] }

	all = slices.DeleteFunc(slices.Clone(all), func(t lake.Tombstones) bool {
		return t.Spans && (!isSource || absent(lake.SpanColumn)) ||
			slices.ContainsFunc(t.Key, absent) || slices.ContainsFunc(t.Columns, absent)
	})
	if len(all) == 0 {
		return
	}

	o.sieve = &sieve{salt: salt, ids: map[lake.Token]bool{}, witnessed: map[lake.Token][]witness{}}
	o.step.fingerprints = append(o.step.fingerprints, hashOf(salt, all))

	switch o.shape.(type) {
	case *dag.Source, *dag.Expand, *dag.Group, *dag.Whole:
		o.sieve.givesID = true
	}

	for _, stones := range all {
		o.sieve.add(stones)

		for _, column := range slices.Concat(stones.Key, stones.Columns) {
			o.needed[column] = true
		}
	}
}

func (s *sieve) add(stones lake.Tombstones) {
	if len(stones.Key) > 0 {
		s.addKeyed(stones)

		return
	}

	if len(stones.IDs) == 0 {
		rows := numberedRows{columns: stones.Columns, values: map[lake.Token]bool{}}
		for _, token := range stones.Values {
			rows.values[token] = true
		}

		s.numbered = append(s.numbered, rows)
	}

	for i, id := range stones.IDs {
		if len(stones.Columns) == 0 {
			s.ids[id] = true
		} else {
			s.witnessed[id] = append(s.witnessed[id], witnessAt(stones, i))
		}
	}
}

func (s *sieve) addKeyed(stones lake.Tombstones) {
	at := slices.IndexFunc(s.keyed, func(k *keyedRows) bool { return slices.Equal(k.key, stones.Key) })
	if at < 0 {
		at, s.keyed = len(s.keyed), append(s.keyed, &keyedRows{stones.Key, map[lake.Token][]witness{}})
	}

	for i, token := range stones.IDs {
		s.keyed[at].witnessed[token] = append(s.keyed[at].witnessed[token], witnessAt(stones, i))
	}
}

// catches reports whether a row was erased.
func (s *sieve) catches(rows arrow.RecordBatch, row int, id string) bool {
	agrees := func(w witness) bool { return w.columns == nil || s.salt.Values(rows, w.columns, row) == w.values }

	if s.givesID || len(s.witnessed) > 0 {
		if token := s.salt.ID(id); s.givesID && s.ids[token] || slices.ContainsFunc(s.witnessed[token], agrees) {
			return true
		}
	}

	for _, k := range s.keyed {
		if slices.ContainsFunc(k.witnessed[s.salt.Values(rows, k.key, row)], agrees) {
			return true
		}
	}

	if _, positional := lake.FileOf(id); !positional {
		return false
	}

	return slices.ContainsFunc(s.numbered, func(n numberedRows) bool {
		return n.values[s.salt.Values(rows, n.columns, row)]
	})
}

// sifting returns a pipe that drops the erased rows, and passes the others on.
func (w *work) sifting(o *operator, next pipe) pipe {
	s := o.sieve
	if s == nil || o.passesAll() || !s.givesID && len(s.witnessed)+len(s.numbered)+len(s.keyed) == 0 {
		return next
	}

	return func(rows arrow.RecordBatch) error {
		ids, kept := idsOf(rows), make([]int, 0, rows.NumRows())

		for row := range ids.Len() {
			if id := ids.Value(row); !s.catches(rows, row, id) {
				kept = append(kept, row)
			} else if err := w.drop(o, s.salt.ID(id).Mask(), dag.Drop{Reason: lake.ErasedReason}); err != nil {
				return err
			}
		}

		if len(kept) < ids.Len() {
			rows = columns.Take(rows, kept)
		}

		return next(rows)
	}
}

// hide keeps erased ids out of a record. A nil sieve knows of none.
func (s *sieve) hide(drop *lake.Drop) {
	if s != nil && len(s.ids) > 0 {
		drop.Mask(s.salt, s.ids[s.salt.ID(drop.RowID)], drop.RelatedID != "" && s.ids[s.salt.ID(drop.RelatedID)])
	}
}
