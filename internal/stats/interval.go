// Package stats has the statistics by which experiments and judges are judged. Every interval is a 95% one.
package stats

import (
	"encoding/json"
	"math"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// alpha is the chance that an interval misses.
const alpha = 0.05

// Number is a figure that may be unknown (NaN) or unbounded (infinite). JSON has neither, so both are null there, and
// come back as NaN.
type Number float64

// Unknown returns the figure of which nothing is known. No comparison with it holds.
func Unknown() Number { return Number(math.NaN()) }

// Finite reports whether the figure is known and bounded.
func (n Number) Finite() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Finite() {
		return []byte("null"), nil
	}

	return json.Marshal(float64(n))
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Unknown()

	return json.Unmarshal(text, (*float64)(n))
}

// Interval is an estimate, and the range in which the truth is likely to be.
type Interval struct {
	Estimate Number `json:"estimate"`
	Low      Number `json:"low"`
	High     Number `json:"high"`
}

// Point returns an estimate without a range.
func Point(estimate Number) Interval { return Interval{estimate, Unknown(), Unknown()} }

func (i Interval) excludes(bound float64) bool {
	return i.Low > Number(bound) || i.High < Number(bound)
}

func around(estimate, centre, halfWidth float64) Interval {
	return Interval{Number(estimate), Number(centre - halfWidth), Number(centre + halfWidth)}
}

// student returns how many standard errors an interval reaches to each side.
func student(freedom float64) float64 {
	if !(freedom > 0) {
		return math.NaN()
	}

	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1 - alpha/2)
}

// welch returns how far the interval of a difference reaches to each side, from the variances of two unrelated
// estimates and the counts of their items.
func welch(va, na, vb, nb float64) float64 {
	freedom := (va + vb) * (va + vb) / (va*va/(na-1) + vb*vb/(nb-1))

	return student(freedom) * math.Sqrt(va+vb)
}

// mostItems is more than any experiment has.
const mostItems = 10_000_000

// more returns how many items must be added to n before enough holds of their number, or 0 if no likely number does.
func more(n int, enough func(n float64) bool) int {
	for few := n; few > 0 && few < mostItems; few *= 2 {
		if enough(float64(2 * few)) {
			return few - n + 1 + sort.Search(few, func(added int) bool { return enough(float64(few + added + 1)) })
		}
	}

	return 0
}
