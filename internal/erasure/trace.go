package erasure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

// cuts has the positions of some rows of each shard, in order.
type cuts map[*shard][]int64

func sortedKeys[K cmp.Ordered, V any](all map[K]V) []K { return slices.Sorted(maps.Keys(all)) }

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

	// postponed names, with repeats, the datasets that keep rows of expired ones for the sake of younger ones.
	postponed []string

	// aggregated has the queries whose results a row that goes was mixed into.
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
