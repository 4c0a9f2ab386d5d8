package compat

import (
	"math/big"
	"slices"
)

// side is the end of a range: lower or upper. A bound is tighter if it compares to another as its side says.
type side int

const (
	lower side = 1
	upper side = -1
)

// bound is an end of a range of numbers. Without a number there is no end.
type bound struct {
	number    *big.Rat
	exclusive bool
}

func (b bound) String() string {
	switch {
	case b.number == nil:
		return "none"
	case b.exclusive:
		return decimal(b.number).String() + " (exclusive)"
	default:
		return decimal(b.number).String()
	}
}

func (b bound) tighter(other bound, at side) bool {
	if b.number == nil || other.number == nil {
		return b.number != nil
	}

	order := b.number.Cmp(other.number)

	return order == int(at) || order == 0 && b.exclusive && !other.exclusive
}

// among returns the tightest bound that leaves the same values of a kind.
func (b bound) among(k kind, at side) bound {
	switch {
	case b.number == nil:
		return b
	case k == fraction:
		return bound{b.number, b.exclusive || b.number.IsInt()}
	}

	whole := new(big.Int).Div(b.number.Num(), b.number.Denom()) // rounded down
	if b.number.IsInt() && b.exclusive || !b.number.IsInt() && at == lower {
		whole.Add(whole, big.NewInt(int64(at)))
	}

	return bound{number: new(big.Rat).SetInt(whole)}
}

func (s shape) bound(at side) bound {
	var tightest bound

	for _, n := range s.nodes {
		bounds := []bound{{n.Minimum, false}, {n.ExclusiveMinimum, true}}
		if at == upper {
			bounds = []bound{{n.Maximum, false}, {n.ExclusiveMaximum, true}}
		}

		for _, b := range bounds {
			if b.tighter(tightest, at) {
				tightest = b
			}
		}
	}

	return tightest
}

func (s shape) multiples() []*big.Rat {
	return collect(s, func(n *node) *big.Rat { return n.MultipleOf })
}

func (s shape) noNumber(k kind) bool {
	if k == fraction && slices.ContainsFunc(s.multiples(), (*big.Rat).IsInt) {
		return true
	}

	low, high := s.bound(lower).among(k, lower), s.bound(upper).among(k, upper)
	if low.number == nil || high.number == nil {
		return false
	}

	order := low.number.Cmp(high.number)

	return order > 0 || order == 0 && (low.exclusive || high.exclusive)
}

// fewIntegers lists the values of a short range of integers, which an enum may stand for.
func (s shape) fewIntegers(k kind) ([]any, bool) {
	const most = 256

	low, high := s.bound(lower).among(integer, lower).number, s.bound(upper).among(integer, upper).number
	if k != integer || low == nil || high == nil || new(big.Rat).Sub(high, low).Cmp(big.NewRat(most, 1)) > 0 {
		return nil, false
	}

	var values []any

	for ; low.Cmp(high) <= 0; low.Add(low, big.NewRat(1, 1)) {
		if value := decimal(low); s.accepts(value) {
			values = append(values, value)
		}
	}

	return values, true
}

func (c claim) numbersWithin(inner, outer shape, k kind) []Finding {
	var found []Finding

	for _, at := range []side{lower, upper} {
		if in, out := inner.bound(at), outer.bound(at); out.among(k, at).tighter(in.among(k, at), at) {
			found = append(found, c.changed(map[side]string{lower: "minimum", upper: "maximum"}[at], in, out)...)
		}
	}

	steps, written := inner.multiples(), "none"
	if len(steps) > 0 {
		written = decimal(steps[0]).String()
	}

	if k == integer {
		steps = append(steps, big.NewRat(1, 1))
	}

	for _, unit := range outer.multiples() {
		if !slices.ContainsFunc(steps, func(step *big.Rat) bool { return new(big.Rat).Quo(step, unit).IsInt() }) {
			found = append(found, c.changed("multipleOf", written, decimal(unit))...)
		}
	}

	return found
}
