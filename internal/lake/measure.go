package lake

import (
	"maps"
	"math/bits"
	"slices"
)

// Measure sums up some numbers, none of them negative.
type Measure struct {
	Count int64 `json:"count"`
	Sum   int64 `json:"sum"`
	Max   int64 `json:"max"`

	// Histogram counts the numbers by powers of two: first those up to 1, then up to 2, up to 4, and so on.
	Histogram []int64 `json:"histogram"`
}

// Mean returns the mean, rounded.
func (m Measure) Mean() int64 {
	return (m.Sum + m.Count/2) / max(m.Count, 1)
}

// Measures are a dataset's measures, by name.
type Measures map[string]Measure

// Add adds a number to a measure.
func (all *Measures) Add(name string, value int64) {
	if *all == nil {
		*all = Measures{}
	}

	m := (*all)[name]
	m.Count, m.Sum, m.Max = m.Count+1, m.Sum+value, max(m.Max, value)
	m.count(bits.Len64(uint64(max(value, 1)-1)), 1)
	(*all)[name] = m
}

// Plus returns the measures of both sets of numbers together, and changes neither.
func (all Measures) Plus(others Measures) Measures {
	if len(others) == 0 {
		return all
	}

	sum := Measures{}
	maps.Copy(sum, all)

	for name, other := range others {
		m := sum[name]
		m = Measure{m.Count + other.Count, m.Sum + other.Sum, max(m.Max, other.Max), slices.Clone(m.Histogram)}

		for power, n := range other.Histogram {
			m.count(power, n)
		}

		sum[name] = m
	}

	return sum
}

func (m *Measure) count(power int, n int64) {
	for len(m.Histogram) <= power {
		m.Histogram = append(m.Histogram, 0)
	}

	m.Histogram[power] += n
}

// Bounds are what is left of measures once rows were erased: for each, a number that no value exceeds.
type Bounds map[string]int64

func (all Measures) bounds() Bounds {
	bounds := Bounds{}
	for name, m := range all {
		bounds[name] = m.Max
	}

	return bounds
}

// with returns the higher of each, and changes neither.
func (b Bounds) with(others Bounds) Bounds {
	joined := Bounds{}
	maps.Copy(joined, b)

	for name, bound := range others {
		joined[name] = max(joined[name], bound)
	}

	return joined
}

// Most returns a number that no value of a measure exceeds.
func (t Totals) Most(measure string) int64 { return max(t.Measures[measure].Max, t.Bounds[measure]) }
