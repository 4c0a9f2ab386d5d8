package stats

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// The worked values are those of the method's definition, or SciPy's.
var (
	baselinePasses  = []int{4, 3, 2, 0, 1, 4, 2, 3, 1, 2}
	candidatePasses = []int{4, 4, 3, 1, 1, 3, 4, 3, 2, 3}
)

func over(divisor float64, counts ...int) []float64 {
	values := make([]float64, len(counts))
	for i, n := range counts {
		values[i] = float64(n) / divisor
	}

	return values
}

func workedDifferences() []float64 {
	differences := over(4, candidatePasses...)
	for i, before := range over(4, baselinePasses...) {
		differences[i] -= before
	}

	return differences
}

func near[T ~float64](t *testing.T, what string, got T, want float64) {
	t.Helper()

	if !(math.Abs(float64(got)-want) <= 1e-6) {
		t.Errorf("%s is %.7f, want %.7f", what, got, want)
	}
}

func TestWorkedIntervals(t *testing.T) {
	effects := Factorial(
		over(4, 1, 2, 0, 3, 1, 2), over(4, 2, 3, 1, 3, 2, 2), over(4, 2, 2, 1, 3, 1, 3), over(4, 4, 4, 2, 4, 3, 3))
	costs := []float64{.8, 1.2, 1.0, 2.4, 2.0, .9, 1.1, 1.3, 1.8, 1.5}

	for name, c := range map[string]struct{ got, want Interval }{
		"plain":       {sampleOf(workedDifferences()).plain(), Interval{0.15, -0.000810, 0.300810}},
		"padded":      {Padded(workedDifferences()), Interval{0.15, -0.174090, 0.424090}},
		"fieller":     {Fieller(costs, over(1, candidatePasses...)), Interval{0.5, 0.289179, 0.877113}},
		"first":       {effects.First, Interval{0.25, -0.283176, 0.658176}},
		"second":      {effects.Second, Interval{0.208333, -0.303528, 0.616028}},
		"interaction": {effects.Interaction, Interval{0.166667, -0.335625, 0.585625}},
		"wilson":      {Wilson(54, 60), Interval{0.9, 0.798505, 0.953357}},
		"wilson of 0": {Wilson(0, 10), Interval{0, 0.000000, 0.277533}},
		"unpaired": {
			Unpaired([]float64{1, 0, 1, 1, .5, 0, 1}, []float64{1, 1, 1, .75, 0}), Interval{0.107143, -0.452487, 0.587408},
		},
	} {
		near(t, name+"'s estimate", c.got.Estimate, float64(c.want.Estimate))
		near(t, name+"'s low end", c.got.Low, float64(c.want.Low))
		near(t, name+"'s high end", c.got.High, float64(c.want.High))
	}
}

func TestWorkedFigures(t *testing.T) {
	for i, want := range []float64{0.70, 0.516667, 0.40, 0.30} {
		near(t, "pass^k", PassK(candidatePasses, 4, i+1), want)
	}

	var judge Confusion

	for pair, n := range map[[2]bool]int{{true, true}: 54, {true, false}: 6, {false, true}: 8, {false, false}: 32} {
		for range n {
			judge.Add(pair[0], pair[1])
		}
	}

	near(t, "the count", float64(judge.Count()), 100)
	near(t, "kappa", judge.Kappa(), 0.705882)
	near(t, "sensitivity", judge.Sensitivity().Estimate, 0.9)
	near(t, "specificity", judge.Specificity().Estimate, 0.8)
	near(t, "the true rate", judge.Corrected(350.0/500), 0.714286)
	near(t, "the bound on none in 100", ZeroIn(100), 0.029513)
}

func TestWhatCannotBeKnownIsNull(t *testing.T) {
	text, err := json.Marshal([]any{
		Confusion{TruePositives: 5}.Kappa(), Confusion{1, 1, 1, 1}.Corrected(0.5), Padded(nil).Estimate,
		Fieller([]float64{1, 1}, []float64{0, 0}), Fieller([]float64{3}, []float64{1}),
	})

	const want = `[null,null,null,{"estimate":null,"low":0,"high":null},{"estimate":3,"low":0,"high":null}]`
	if string(text) != want || err != nil {
		t.Errorf("got %s, %v", text, err)
	}

	var back Interval
	if err := json.Unmarshal([]byte(`{"estimate":3,"low":0,"high":null}`), &back); err != nil || back.High.Finite() {
		t.Errorf("null came back as %v, %v", back.High, err)
	}
}

// By its definition, Fieller's interval has the ratios r for which numerator - r·denominator may have a mean of zero.
func TestFiellerHoldsExactlyTheRatiosThatFit(t *testing.T) {
	random, unbounded := rand.New(rand.NewPCG(1, 1)), 0

	for range 150 {
		costs, successes := []float64{1}, []float64{1}
		for range 1 + random.IntN(12) {
			costs, successes = append(costs, random.ExpFloat64()), append(successes, float64(random.IntN(2)))
		}

		found := Fieller(costs, successes)
		if !found.High.Finite() {
			unbounded++
		}

		for r := 0.01; r < 1000; r *= 1.3 {
			residuals := make([]float64, len(costs))
			for i := range costs {
				residuals[i] = costs[i] - r*successes[i]
			}

			fits, holds := !sampleOf(residuals).plain().excludes(0), !found.excludes(r)
			if fits && !holds || holds && !fits && found.High.Finite() {
				t.Fatalf("%v over %v gives %v, but whether %v fits is %v", costs, successes, found, r, fits)
			}
		}
	}

	if unbounded == 0 || unbounded == 150 {
		t.Errorf("%d intervals were unbounded, so one kind was not tried", unbounded)
	}
}

func TestLowestPaddedIsTheLowestOfAllCorners(t *testing.T) {
	random, surprises := rand.New(rand.NewPCG(2, 2)), 0

	for range 300 {
		ranges := make([]Range, 2+random.IntN(30))
		open := min(len(ranges), 1+random.IntN(5))
		least := make([]float64, len(ranges))

		for i := range ranges {
			if least[i] = -float64(random.IntN(2)) / 4; i < open {
				least[i] = float64(random.IntN(8)-4) / 4
			}

			if ranges[i] = (Range{least[i], least[i]}); i < open {
				ranges[i].Most = min(1, least[i]+float64(1+random.IntN(4))/4)
			}
		}

		want := Padded(least).Low

		for corner := range 1 << open {
			values := slices.Clone(least)
			for i := range open {
				if corner>>i&1 == 1 {
					values[i] = ranges[i].Most
				}
			}

			want = min(want, Padded(values).Low)
		}

		if near(t, "the lowest low end", LowestPadded(ranges), float64(want)); want < Padded(least).Low {
			surprises++
		}
	}

	if surprises == 0 {
		t.Error("the least values always gave the lowest end, so the hard case was not tried")
	}
}

func TestSoManyMoreItemsSettleIt(t *testing.T) {
	differences := workedDifferences()
	costs, successes := over(10, 8, 12, 10, 24, 20, 9, 11, 13, 18, 15), over(1, candidatePasses...)

	for name, c := range map[string]struct {
		more    int
		settled func(copies int) bool
	}{
		"padded": {MoreForPadded(differences, 0.1), func(n int) bool {
			return Padded(slices.Repeat(differences, n)).Low > 0.1
		}},
		"fieller": {MoreForFieller(costs, successes, 0.55), func(n int) bool {
			return Fieller(slices.Repeat(costs, n), slices.Repeat(successes, n)).High < 0.55
		}},
	} {
		if copies := 1 + c.more/10; c.settled(copies*3/4) || !c.settled(copies+1) {
			t.Errorf("%s: %d more items are not about what settles it", name, c.more)
		}
	}

	if more := MoreForPadded(differences, stat.Mean(differences, nil)); more != 0 {
		t.Errorf("%d more items are said to tell an estimate from itself", more)
	}
}

func TestQuantilesAreValues(t *testing.T) {
	values := make([]float64, 100)
	for i := range values {
		values[i] = float64(100 - i)
	}

	for q, want := range map[float64]float64{0: 1, 0.07: 7, 0.5: 50, 0.95: 95, 0.951: 96, 1: 100} {
		near(t, "a quantile", Quantile(values, q), want)
	}
}
