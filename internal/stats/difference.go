package stats

import (
	"cmp"
	"math"
	"slices"
)

// sample sums up some values.
type sample struct {
	n, sum, squares float64
}

func sampleOf(values []float64) (s sample) {
	for _, value := range values {
		s = s.with(value)
	}

	return s
}

func (s sample) with(value float64) sample {
	return sample{s.n + 1, s.sum + value, s.squares + value*value}
}

// resized returns a sample of n values that are distributed as these are.
func (s sample) resized(n float64) sample { return sample{n, s.sum * n / s.n, s.squares * n / s.n} }

func (s sample) mean() float64 { return s.sum / s.n }

// meanVariance is the square of the mean's standard error.
func (s sample) meanVariance() float64 { return max(0, s.squares-s.sum*s.mean()) / (s.n - 1) / s.n }

func (s sample) plain() Interval {
	return around(s.mean(), s.mean(), student(s.n-1)*math.Sqrt(s.meanVariance()))
}

func (s sample) padded() Interval {
	interval := s.with(1).with(-1).plain()
	interval.Estimate = Number(s.mean())

	return interval
}

// Padded returns the mean of the items' differences between shares. The interval is Student's, with two made-up items,
// +1 and -1. Without them, equal results would give [0, 0] and pass any margin. It is a heuristic.
func Padded(differences []float64) Interval { return sampleOf(differences).padded() }

// Range is what a value that is not known exactly can be.
type Range struct {
	Least, Most float64
}

// LowestPadded returns the lowest low end that [Padded] gives for differences within the ranges.
//
// That is nearly always the one of their least values. But an outlier above the rest can widen the interval by more
// than it raises the mean, so the highest ranges are also tried at their tops.
func LowestPadded(differences []Range) Number {
	var (
		s    = sample{}.with(1).with(-1)
		open []Range
	)

	for _, d := range differences {
		if s = s.with(d.Least); d.Most > d.Least {
			open = append(open, d)
		}
	}

	slices.SortFunc(open, func(a, b Range) int { return cmp.Compare(b.Least+b.Most, a.Least+a.Most) })

	reach := student(s.n - 1)
	low := func() float64 { return s.mean() - reach*math.Sqrt(s.meanVariance()) }
	lowest := low()

	for _, d := range open {
		s.sum, s.squares = s.sum+d.Most-d.Least, s.squares+d.Most*d.Most-d.Least*d.Least
		lowest = min(lowest, low())
	}

	return Number(lowest)
}

// MoreForPadded returns about how many more items like these would put [Padded] on one side of a bound, or 0 if the
// estimate is too near it to tell.
func MoreForPadded(differences []float64, bound float64) int {
	s := sampleOf(differences)

	return more(len(differences), func(n float64) bool { return s.resized(n).padded().excludes(bound) })
}

// Unpaired returns by how much the mean of some shares is above that of others, of unrelated items. The interval is
// Welch's, with a made-up success and a made-up failure on each side, for the reason that [Padded] gives.
func Unpaired(before, after []float64) Interval {
	was, is := sampleOf(before), sampleOf(after)
	a, b := was.with(0).with(1), is.with(0).with(1)

	return around(is.mean()-was.mean(), b.mean()-a.mean(), welch(a.meanVariance(), a.n, b.meanVariance(), b.n))
}

// Effects says what each of two factors adds, and how much more they add together than apart.
type Effects struct {
	First, Second, Interaction Interval
}

// Factorial returns the effects, with padded intervals, from each item's share with neither factor changed, with only
// the first, with only the second, and with both.
func Factorial(neither, first, second, both []float64) Effects {
	var a, b, ab sample

	for i := range neither {
		a = a.with((first[i] + both[i] - neither[i] - second[i]) / 2)
		b = b.with((second[i] + both[i] - neither[i] - first[i]) / 2)
		ab = ab.with(both[i] - first[i] - second[i] + neither[i])
	}

	return Effects{a.padded(), b.padded(), ab.padded()}
}
