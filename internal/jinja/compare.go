package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

type relation func(r *Renderer, a, b Value) bool

// An order is the outcome of a comparison.
type order int

const (
	below order = iota - 1
	level
	above
	unordered // one side is NaN
)

func relationNamed(name string) relation {
	ordered := func(one, other order) relation {
		return func(r *Renderer, a, b Value) bool {
			found := r.compare(a, b, 0)
			return found == one || found == other
		}
	}

	switch name {
	case "==", "eq", "equalto":
		return (*Renderer).equal
	case "!=", "ne":
		return func(r *Renderer, a, b Value) bool { return !r.equal(a, b) }
	case "<", "lt", "lessthan":
		return ordered(below, below)
	case "<=", "le":
		return ordered(below, level)
	case ">", "gt", "greaterthan":
		return ordered(above, above)
	case ">=", "ge":
		return ordered(above, level)
	case "in":
		return (*Renderer).isIn
	case "not in":
		return func(r *Renderer, a, b Value) bool { return !r.isIn(a, b) }
	}

	return nil
}

func (r *Renderer) equal(a, b Value) bool { return r.equalAt(a, b, 0) }

func (r *Renderer) equalAt(a, b Value, depth int) bool {
	r.visit(depth)

	switch k := a.kind(); {
	case a.isNumber() && b.isNumber():
		return compareNumbers(a, b) == level
	case k == kindKeys || k == kindItems || k == kindValues || k == kindMethod:
		if b.kind() >= kindKeys {
			unsupported("comparing %s with %s", a.describe(), b.describe())
		}

		return false
	case k != b.kind():
		return false
	case k == kindString:
		r.spend(int(min(a.n, b.n)) / bytesPerStep)
		return a.text() == b.text()
	case a.isSequence():
		return slices.EqualFunc(a.items(), b.items(), func(x, y Value) bool { return r.equalItems(x, y, depth+1) })
	case k == kindDict:
		return r.equalDicts(a, b, depth)
	default:
		return k <= kindNone || a.p == b.p
	}
}

// equalItems is equality within a collection, where Python tries identity first. That matters only for NaN, of which
// json.loads has a single one.
func (r *Renderer) equalItems(a, b Value, depth int) bool {
	return r.equalAt(a, b, depth) || a.tag == kindFloat && b.tag == kindFloat && a.n == b.n
}

func (r *Renderer) equalDicts(a, b Value, depth int) bool {
	if a.n != b.n {
		return false
	}

	for pair := range slices.Chunk(a.pairs(), 2) {
		r.spendOn(b)
		if other := r.get(b, pair[0]); other.tag == kindAbsent || !r.equalItems(pair[1], other, depth+1) {
			return false
		}
	}

	return true
}

func (r *Renderer) compare(a, b Value, depth int) order {
	switch k := a.kind(); {
	case a.isNumber() && b.isNumber():
		return compareNumbers(a, b)
	case k != b.kind() || k != kindString && k != kindList && k != kindTuple:
		fail("cannot order %s and %s", a.describe(), b.describe())
	case k == kindString:
		r.spendOn(a)
		return order(strings.Compare(a.text(), b.text()))
	}

	for i := range int(min(a.n, b.n)) {
		if !r.equalItems(a.at(i), b.at(i), depth+1) {
			return r.compare(a.at(i), b.at(i), depth+1)
		}
	}

	return order(cmp.Compare(a.n, b.n))
}

// compareNumbers is exact, also between integers and floats.
func compareNumbers(a, b Value) order {
	if a.isInt() && b.isInt() {
		return order(cmp.Compare(a.n, b.n))
	}
	if a.isNaN() || b.isNaN() {
		return unordered
	}

	exact := func(v Value) *big.Float {
		if v.tag == kindFloat {
			return big.NewFloat(v.float())
		}

		return new(big.Float).SetInt(v.big())
	}

	return order(exact(a).Cmp(exact(b)))
}

func (v Value) isNaN() bool { return v.tag == kindFloat && math.IsNaN(v.float()) }

func (r *Renderer) isIn(item, whole Value) bool {
	r.spendOn(whole)

	switch k := whole.kind(); {
	case k == kindString:
		return strings.Contains(whole.text(), item.mustText())
	case k == kindDict || k == kindKeys:
		return r.get(whole, item).tag != kindAbsent
	case whole.isSequence():
		return slices.ContainsFunc(whole.items(), func(v Value) bool { return r.equalItems(v, item, 0) })
	case k == kindItems && item.kind() == kindTuple && item.n == 2:
		r.mustHash(item.at(0))
	}

	for source := r.iterator(whole); ; {
		if v, ok := source.next(r); !ok || r.equalItems(v, item, 0) {
			return ok
		}
	}
}
