package erasure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/lake"
)

// cuts has the positions of some rows of each shard, in order.
type cuts map[*shard][]int64

func sortedKeys[K cmp.Ordered, V any](all map[K]V) []K { return slices.Sorted(maps.Keys(all)) }

// repeatedSpan is the reason of a drop that is a copy of the very row that it is related to.
const repeatedSpan = "repeated_span"

// tracer follows rows to all that must go with them, as far as some evidence shows.
type tracer struct {
	marks
	*evidence

	// judgements are nil in an expiry. Trusted has the datasets in which the condition matches some row.
	judgements map[*shard]*judgement
	trusted    map[string]bool

	// ambiguous has the ids that both a matching row and another of its dataset have.
	ambiguous map[string]bool

	gone map[*row]grade

	// numbered has the ids that are rows' numbers in a query, with the origins in which they are.
	numbered map[string]*set

	// masked has the records that name a row that goes, and shadows the rows that were dropped in favour of one.
	masked  map[*record]masking
	shadows map[shadow]bool

	// aggregated has the queries that such a row went into.
	aggregated map[aggregate]bool
}

type masking struct{ own, related bool }

// shadow is a row that was dropped because of another, and may or may not be the same person's.
type shadow struct {
	origin *origin
	id, of string
}

type aggregate struct {
	run  *run
	step string
}

// trace finds what must go. Start marks the first rows, and scope picks the files that may hold more, given the last
// tracer or nil. Each round starts afresh, as new evidence may show that a row is someone else's after all.
func (j *job) trace(
	ctx context.Context, e *estate, seeds cuts, start func(*tracer), scope func(*tracer) ([]*shard, []*dropFile),
) (*tracer, error) {
	var last *tracer

	for files := 0; ; {
		shards, drops := scope(last)

		if last != nil && !last.askMore(&j.search) && len(shards)+len(drops) <= files {
			last.noteMixing(e.origins)

			return last, nil
		}

		found, err := j.gather(ctx, shards, drops, seeds)
		if err != nil {
			return nil, err
		}

		last, files = newTracer(e, found), max(files, len(shards)+len(drops))
		start(last)
		last.spread()
	}
}

func newTracer(e *estate, found *evidence) *tracer {
	return &tracer{
		marks:    marks{kinship: &e.kinship, foreign: map[string]*set{}, all: map[string]*mark{}},
		evidence: found, ambiguous: map[string]bool{}, gone: map[*row]grade{}, numbered: map[string]*set{},
		masked: map[*record]masking{}, shadows: map[shadow]bool{}, aggregated: map[aggregate]bool{},
	}
}

// askMore adds the ids that the tracer has come to, and reports whether any is new to the search.
func (t *tracer) askMore(s *search) (more bool) {
	for id := range t.all {
		more = s.ask(strings.TrimPrefix(id, ofParent)) || more
	}

	for shadow := range t.shadows {
		more = s.ask(shadow.id) || more
	}

	return more
}

// ofParent starts the mark of a session or a task run, which only a parent_id can name.
const ofParent = "\x00"

// spread follows the marks until they lead no further.
func (t *tracer) spread() {
	for len(t.queue) > 0 {
		id := strings.TrimPrefix(t.queue[0], ofParent)
		t.queue = t.queue[1:]

		// All are claimed before any is removed, as the first would otherwise hide the others from who seeks them.
		rows := t.rowsOf[id]
		grades, origins := make([]grade, len(rows)), make([][]*origin, len(rows))

		for i, r := range rows {
			grades[i], origins[i] = t.claim(r, id)
		}

		for i, r := range rows {
			t.remove(r, grades[i], origins[i])
		}

		for _, r := range t.recordsOf[id] {
			t.follow(r, id)
		}
	}
}

// identity returns the id that a row has, or that of the one trajectory that it is a sample of.
func (r *row) identity() string {
	if r.links[rivalColumn] != "" {
		return r.links[idColumn]
	}

	return cmp.Or(r.links[idColumn], r.links[trajectoryColumn])
}

// isNumbered reports whether a query of the run that wrote the row has made its id.
func (r *row) isNumbered() bool {
	return slices.ContainsFunc(r.shard.origins, func(o *origin) bool {
		return o.run.lineage.Numbered(r.shard.of.Name, r.links[idColumn])
	})
}

func (t *tracer) verdict(r *row) verdict { return t.judgements[r.shard].of(r.at) }

// isOthers reports whether the condition says that a row is someone else's. It is believed only in a dataset where it
// also says the opposite, as a column may have been rewritten on the way there.
func (t *tracer) isOthers(r *row) bool { return t.verdict(r) == no && t.trusted[r.shard.of.Name] }

// claim returns how a row is reached by an id that it mentions, and in which origins.
func (t *tracer) claim(r *row, id string) (grade, []*origin) {
	if t.verdict(r) == no && t.ambiguous[id] {
		return unreached, nil
	}

	g, in := t.grade(r.shard.origins, id)

	switch names := id == r.links[trajectoryColumn] || id == r.links[rivalColumn]; {
	case names:
	case id != r.links[idColumn]:
		g = unreached
	case r.isNumbered() && (t.numbered[id] == nil || !slices.ContainsFunc(in, t.numbered[id].has)):
		g = unreached
	}

	switch {
	case g == firm:
		return firm, in
	case t.forwards || t.isOthers(r):
		return unreached, nil
	case g == loose:
		return loose, in
	case t.isChild(r, id) || t.isSought(r, id):
		return loose, r.shard.origins
	default:
		return unreached, nil
	}
}

func (t *tracer) isChild(r *row, id string) bool {
	if id != r.links[parentColumn] || !r.shard.has(trajectoryColumn) {
		return false
	}

	direct, _ := t.grade(r.shard.origins, id)
	named, _ := t.grade(r.shard.origins, ofParent+id)

	return max(direct, named) > unreached
}

// isSought reports whether a later run has read the row, and it must go there.
func (t *tracer) isSought(r *row, id string) bool {
	below := isBelow(r.shard.origins)

	return t.sought(id, func(o *origin) bool {
		if t.numbered[id] != nil && t.numbered[id].has(o) {
			return false
		}

		if o.IDColumn != "" {
			return id == r.idFor(o) && slices.Contains(r.shard.readers, o)
		}

		return (id == r.links[idColumn] || id == r.links[trajectoryColumn]) && below(o)
	})
}

// idFor returns the id that a row has for one that reads it.
func (r *row) idFor(reader *origin) string {
	if reader.IDColumn == "" {
		return r.links[idColumn]
	}

	return cmp.Or(r.links[reader.IDColumn], r.links[idColumn])
}

// remove records that a row goes, and marks its ids.
func (t *tracer) remove(r *row, g grade, origins []*origin) {
	if g <= t.gone[r] {
		return
	}

	t.gone[r] = g

	id := r.identity()
	if r.isNumbered() {
		addTo(t.numbered, id, origins)
	}

	t.add(origins, id, g)

	if r.links[rivalColumn] == "" && r.links[trajectoryColumn] != id {
		t.add(r.shard.origins, r.links[trajectoryColumn], loose)
	}

	for _, name := range []string{sessionColumn, taskRunColumn} {
		if r.links[name] != "" && r.shard.has(trajectoryColumn) {
			t.add(r.shard.origins, ofParent+r.links[name], loose)
		}
	}

	for _, reader := range r.shard.readers {
		if reader.IDColumn != "" {
			t.add([]*origin{reader}, r.idFor(reader), g)
		}
	}
}

func addTo(sets map[string]*set, id string, origins []*origin) {
	if sets[id] == nil {
		sets[id] = &set{}
	}

	for _, o := range origins {
		sets[id].add(o)
	}
}

// follow takes in a record that mentions an id.
func (t *tracer) follow(r *record, id string) {
	for _, run := range r.file.runs {
		here := having(run.origins, func(o *origin) bool { return slices.Contains(o.Steps, r.Step) })

		if g, in := t.grade(here, id); g > unreached && id == r.RowID {
			t.add(in, id, g)
			t.mask(r, masking{own: true})

			if r.Reason == lake.Merged {
				t.followMerge(r, run, here, g)
			}
		}

		if id != r.RelatedID {
			continue
		}

		// What a drop is related to may be a row of a side input, or of an earlier run.
		if g, _ := t.grade(run.origins, id); g > unreached {
			t.mask(r, masking{related: true})
			t.followBack(r, here)
		}

		for _, earlier := range run.seen[r.Step] {
			if g, _ := t.grade(earlier, id); g > unreached {
				t.mask(r, masking{related: true})
				t.shade(r, here, id)
			}
		}
	}
}

// followMerge takes in the record of a row that must go, and went into another.
func (t *tracer) followMerge(r *record, of *run, here []*origin, g grade) {
	if r.RelatedID == "" {
		t.aggregated[aggregate{of, r.Step}] = true

		return
	}

	if of.lineage.Queries[r.Step].Numbers {
		addTo(t.numbered, r.RelatedID, here)
	}

	t.add(here, r.RelatedID, g)
}

// noteMixing adds the queries that may have put values of the rows that go into rows that stay.
func (t *tracer) noteMixing(origins []*origin) {
	for _, o := range having(origins, t.reached().has) {
		for step, query := range o.run.lineage.Queries {
			if query.Mixes && slices.Contains(o.Steps, step) {
				t.aggregated[aggregate{o.run, step}] = true
			}
		}
	}
}

// followBack takes in a record of a row that went into one that must go, or was dropped because of it.
func (t *tracer) followBack(r *record, here []*origin) {
	g, in := t.grade(here, r.RelatedID)
	if g == unreached {
		return
	}

	if t.add(in, r.RelatedID, g); r.Reason == lake.Merged || r.Reason == repeatedSpan {
		t.add(here, r.RowID, loose)
	} else {
		t.shade(r, here, r.RelatedID)
	}
}

// shade notes the row of a record as the shadow of one that must go, and so too those dropped because of it.
func (t *tracer) shade(r *record, here []*origin, of string) {
	fresh := false

	for _, o := range narrow(here, r.RowID) {
		if s := (shadow{o, r.RowID, of}); !t.shadows[s] && !t.isForeign(o, r.RowID) {
			t.shadows[s], fresh = true, true
		}
	}

	if !fresh {
		return
	}

	// A duplicate that no dataset holds is as likely as not the same person's, and hiding its id costs nobody a row.
	held := func(other *row) bool { return slices.ContainsFunc(other.shard.origins, isAmong(here)) }
	hidden := strings.Contains(r.Reason, "duplicate") && !slices.ContainsFunc(t.rowsOf[r.RowID], held)
	t.mask(r, masking{own: hidden})

	for _, other := range t.recordsOf[r.RowID] {
		if other.RelatedID != r.RowID || !slices.Contains(other.file.runs, here[0].run) {
			continue
		}

		if t.mask(other, masking{related: hidden}); other.Reason != lake.Merged {
			t.shade(other, here, of)
		}
	}
}

func isAmong(origins []*origin) func(*origin) bool {
	return func(o *origin) bool { return slices.Contains(origins, o) }
}

func (t *tracer) mask(r *record, more masking) {
	if so := t.masked[r]; more != (masking{}) {
		t.masked[r] = masking{so.own || more.own, so.related || more.related}
	}
}

// cuts returns the rows that go, together with some others.
func (t *tracer) cuts(others cuts) cuts {
	all := cuts{}
	for s, positions := range others {
		all[s] = slices.Clone(positions)
	}

	for r := range t.gone {
		all[r.shard] = append(all[r.shard], r.at)
	}

	for s, positions := range all {
		slices.Sort(positions)
		all[s] = slices.Compact(positions)
	}

	return all
}
