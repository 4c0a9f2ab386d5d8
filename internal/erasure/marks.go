package erasure

import (
	"slices"
)

// grade says how sure it is that a row must go.
type grade int

const (
	unreached grade = iota

	// A loose row was found from what it went into, from its parent, or as the same row in another run. It stays if
	// the condition says that it is someone else's.
	loose

	// A firm row matches the condition, or was made from one that does.
	firm
)

// mark says where an id is that of a row that must go.
type mark struct {
	// found has the origins in which the id was met, each with its grade.
	found map[*origin]grade

	// reach has, by grade, all origins in which it would count if it were met. Those in inherited have read it from
	// another of them.
	reach     [firm + 1]set
	inherited set
}

// marks spreads ids among origins.
type marks struct {
	kinship *kinship

	// forwards keeps to firm rows.
	forwards bool

	// foreign has the origins in which an id is known to be someone else's.
	foreign map[string]*set

	all   map[string]*mark
	queue []string
}

func (m *marks) isForeign(o *origin, id string) bool {
	return m.foreign[id] != nil && m.foreign[id].has(o)
}

// grade returns the highest that an id has in some origins, and those of them in which it has any.
func (m *marks) grade(origins []*origin, id string) (highest grade, in []*origin) {
	its := m.all[id]
	if its == nil {
		return unreached, nil
	}

	for _, o := range narrow(origins, id) {
		switch {
		case its.reach[firm].has(o):
			highest, in = firm, append(in, o)
		case its.reach[loose].has(o) && !m.isForeign(o, id):
			highest, in = max(highest, loose), append(in, o)
		}
	}

	return highest, in
}

// add records that an id was met in some origins.
func (m *marks) add(origins []*origin, id string, g grade) {
	if id == "" || g == unreached || g == loose && m.forwards {
		return
	}

	for _, o := range narrow(origins, id) {
		if g == loose && m.isForeign(o, id) {
			continue
		}

		if m.all[id] == nil {
			m.all[id] = &mark{found: map[*origin]grade{}}
		}

		its := m.all[id]
		if its.found[o] >= g {
			continue
		}

		its.found[o] = g
		its.extend(o, g)

		if !m.forwards {
			m.share(o, id)
		}

		if len(m.queue) == 0 || m.queue[len(m.queue)-1] != id {
			m.queue = append(m.queue, id)
		}
	}
}

func (m *marks) share(o *origin, id string) {
	for _, kin := range m.kinship.of(o, id) {
		if its := m.all[id]; kin != o && !its.reach[loose].has(kin) && !m.isForeign(kin, id) {
			its.extend(kin, loose)
		}
	}
}

func (its *mark) extend(o *origin, g grade) {
	its.reach[g].add(o)
	its.reach[g].join(o.below())
	its.inherited.join(o.below())
}

// reached returns the origins in which some id was met, and those that have read from them.
func (m *marks) reached() *set {
	all := &set{}

	for _, its := range m.all {
		for o := range its.found {
			all.add(o)
			all.join(o.below())
		}
	}

	return all
}

// sought reports whether an id was met in an origin that passes a test, and is not yet known in what that has read.
func (m *marks) sought(id string, test func(*origin) bool) bool {
	its := m.all[id]
	if its == nil {
		return false
	}

	for o := range its.found {
		if o.Version != "" && !its.inherited.has(o) && test(o) {
			return true
		}
	}

	return false
}

// isBelow returns a test of whether an origin has its ids from one of some others.
func isBelow(origins []*origin) func(*origin) bool {
	return func(o *origin) bool {
		return slices.ContainsFunc(origins, func(above *origin) bool { return above.below().has(o) })
	}
}
