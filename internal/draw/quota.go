package draw

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
)

// Census counts strata by their size. N units make fewer than √(2N) different sizes, however many strata they are in.
type Census map[uint64]uint64

// Units returns how many units the strata hold in all.
func (c Census) Units() (units uint64) {
	for size, strata := range c {
		units += size * strata
	}

	return units
}

// Quotas hands out the number of units to draw from each stratum of a census.
type Quotas map[uint64]*quota

// quota is for the strata of one size: each gets base, and the first few get one more.
type quota struct {
	base, extra uint64
}

// Next returns the quota of one more stratum of the given size. Call it once for each stratum.
func (q Quotas) Next(size uint64) uint64 {
	share := q[size]
	if share.extra == 0 {
		return share.base
	}

	share.extra--

	return share.base + 1
}

// Proportional shares n units out by size. What rounding down leaves over goes to the largest remainders, and among
// equal ones to the larger strata.
func Proportional(census Census, n uint64) Quotas {
	units := census.Units()
	n = min(n, units)

	quotas, remainders, left := Quotas{}, map[uint64]uint64{}, n

	for size, strata := range census {
		high, low := bits.Mul64(n, size)
		base, remainder := bits.Div64(high, low, units)

		quotas[size], remainders[size] = &quota{base: base}, remainder
		left -= base * strata
	}

	quotas.roundUp(census, left, slices.SortedFunc(maps.Keys(census), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(remainders[b], remainders[a]), cmp.Compare(b, a))
	}))

	return quotas
}

// Equal shares n units out evenly. What a small stratum cannot fill goes to the others, and what does not divide
// goes to the largest.
func Equal(census Census, n uint64) Quotas {
	var open uint64
	for _, strata := range census {
		open += strata
	}

	quotas, sizes := Quotas{}, slices.Sorted(maps.Keys(census))

	for ; len(sizes) > 0 && sizes[0] <= n/open; sizes = sizes[1:] {
		size := sizes[0]
		quotas[size] = &quota{base: size}
		n, open = n-size*census[size], open-census[size]
	}

	if open == 0 {
		return quotas
	}

	for _, size := range sizes {
		quotas[size] = &quota{base: n / open}
	}

	slices.Reverse(sizes)
	quotas.roundUp(census, n%open, sizes)

	return quotas
}

// roundUp gives one more unit to each of the first left strata, which it takes by size in the given order.
func (q Quotas) roundUp(census Census, left uint64, sizes []uint64) {
	for _, size := range sizes {
		q[size].extra = min(left, census[size])
		left -= q[size].extra
	}
}
