package erasure

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/lake"
)

// graves gathers the tombstones of one erasure.
type graves struct {
	salt   lake.Salt
	groups map[string]*grave
	scopes map[scoping]scopes
}

// grave is some tombstones of one kind, each a token of an id and one of values.
type grave struct {
	lake.Tombstones

	tokens map[[2]lake.Token]bool
}

// scoping picks an origin's scopes of ids, or of values.
type scoping struct {
	origin  *origin
	byValue bool
}

// scopes are an origin's, with a key that is equal for equal ones.
type scopes struct {
	all []lake.Scope
	key string
}

// bury returns the tombstones by which a run will know the rows that go.
func (j *job) bury(ctx context.Context, t *tracer, salt lake.Salt) ([]lake.Tombstones, error) {
	g := &graves{salt: salt, groups: map[string]*grave{}, scopes: map[scoping]scopes{}}

	for id, its := range t.all {
		if !strings.HasPrefix(id, ofParent) {
			g.addID(id, slices.Collect(maps.Keys(its.found)), t.ambiguous[id])
		}
	}

	shadows := map[string][]shadow{}
	for s := range t.shadows {
		shadows[s.of] = append(shadows[s.of], s)
	}

	byShard := map[*shard][]*row{}

	for _, r := range t.rows {
		if t.verdict(r) == yes && r.links[idColumn] != "" {
			byShard[r.shard] = append(byShard[r.shard], r)
		}
	}

	for s, rows := range byShard {
		if err := j.addValues(ctx, g, t.judgements[s].columns, rows, shadows); err != nil {
			return nil, err
		}
	}

	for s, positions := range t.cuts(nil) {
		if err := j.addSpans(ctx, g, s, positions); err != nil {
			return nil, err
		}
	}

	return g.sorted(), nil
}

// addID keeps an id for the origins in which it was met, where it can be known again by itself.
func (g *graves) addID(id string, origins []*origin, ambiguous bool) {
	token, kept := [2]lake.Token{g.salt.ID(id)}, false

	for _, o := range origins {
		files := o.filesOf(id)

		switch {
		case o.Version != "" || o.numbers(id):
		case ambiguous && (len(files) != 1 || len(narrow(o.run.origins, id)) > 1):
		case len(files) == 0:
			g.in(o, lake.Tombstones{}, false).tokens[token], kept = true, true
		default:
			for _, file := range files {
				g.group(fmt.Sprint("file ", file), lake.Tombstones{File: lake.Stamps{file}}).tokens[token], kept = true, true
			}
		}
	}

	if !kept {
		g.group("", lake.Tombstones{}).tokens[token] = true
	}
}

// addValues keeps, of some matching rows of one shard, what tells them from others where their ids cannot.
//
// A row with the same id and the same values in the condition's columns would match, and so would a duplicate with
// those values. A row whose id is a position may move, and so is also known by its other values.
func (j *job) addValues(ctx context.Context, g *graves, read []string, rows []*row, shadows map[string][]shadow) error {
	s := rows[0].shard

	// Such a condition says nothing of whose a row is.
	if slices.Contains(read, idColumn) || slices.Contains(read, trajectoryColumn) {
		read = nil
	}

	read, whole := s.telling(read)
	if !slices.ContainsFunc(rows, (*row).isPositional) {
		whole = nil
	}

	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(read, whole))))
	if len(names) == 0 {
		return nil
	}

	return j.read(ctx, s, names, func(first int64, batch arrow.RecordBatch) error {
		for ; len(rows) > 0 && rows[0].at < first+batch.NumRows(); rows = rows[1:] {
			r, at := rows[0], int(rows[0].at-first)
			id := r.links[idColumn]

			if r.isNumbered() {
				g.addRow(s.origins, lake.Tombstones{Columns: whole}, lake.Token{}, batch, at)
			} else {
				g.addRow(narrow(s.origins, id), lake.Tombstones{Columns: read}, g.salt.ID(id), batch, at)
			}

			// The key spares later runs from hashing the whole of everybody else's rows. It also tells a row whatever
			// its id, and so before a model sees it, if the query that numbers it comes later.
			if r.isPositional() && read != nil && (!r.isNumbered() || s.modelled() != nil) {
				g.addRow(narrow(s.origins, id), lake.Tombstones{Key: read, Columns: whole},
					g.salt.Values(batch, read, at), batch, at)
			}

			for _, shadow := range shadows[id] {
				g.addRow([]*origin{shadow.origin}, lake.Tombstones{Columns: read}, g.salt.ID(shadow.id), batch, at)
			}
		}

		return nil
	})
}

func (r *row) isPositional() bool {
	_, positional := lake.FileOf(r.links[idColumn])

	return positional
}

// addRow keeps a row's values in the columns of a kind of tombstones.
func (g *graves) addRow(origins []*origin, kind lake.Tombstones, id lake.Token, rows arrow.RecordBatch, at int) {
	if len(kind.Columns) == 0 {
		return
	}

	tokens := [2]lake.Token{id, g.salt.Values(rows, kind.Columns, at)}

	for _, o := range origins {
		g.in(o, kind, id == lake.Token{}).tokens[tokens] = true
	}
}

// in returns the grave of one kind that counts in an origin's scopes. Tokens without ids have graves of their own.
func (g *graves) in(o *origin, kind lake.Tombstones, withoutIDs bool) *grave {
	which := scoping{o, kind.Key != nil}

	its, known := g.scopes[which]
	if !known {
		if its.all = o.Scopes(); which.byValue {
			its.all = o.ValueScopes()
		}

		its.key = keyWith("", its.all)
		g.scopes[which] = its
	}

	kind.Scopes = its.all

	return g.group(fmt.Sprintf("%t %q %q%s", withoutIDs, kind.Key, kind.Columns, its.key), kind)
}

func (g *graves) group(key string, fresh lake.Tombstones) *grave {
	if g.groups[key] == nil {
		g.groups[key] = &grave{Tombstones: fresh, tokens: map[[2]lake.Token]bool{}}
	}

	return g.groups[key]
}

// sorted orders the tokens by their bytes, so that their places say nothing of the rows. Graves that differ only in
// their scopes, as those of many runs over a growing folder do, become one.
func (g *graves) sorted() []lake.Tombstones {
	var all []lake.Tombstones

	alike := map[string]int{}

	for _, key := range sortedKeys(g.groups) {
		stones := g.groups[key].Tombstones

		for _, pair := range slices.SortedFunc(maps.Keys(g.groups[key].tokens), comparePairs) {
			if pair[0] != (lake.Token{}) {
				stones.IDs = append(stones.IDs, pair[0])
			}

			if len(stones.Columns) > 0 {
				stones.Values = append(stones.Values, pair[1])
			}
		}

		same := keyWith("", stones.File, stones.Spans, stones.Key, stones.Columns, stones.IDs, stones.Values)
		if at, found := alike[same]; found {
			all[at].Scopes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[at].Scopes, stones.Scopes))))
		} else {
			alike[same], all = len(all), append(all, stones)
		}
	}

	return all
}

func comparePairs(a, b [2]lake.Token) int {
	if order := bytes.Compare(a[0][:], b[0][:]); order != 0 {
		return order
	}

	return bytes.Compare(a[1][:], b[1][:])
}
