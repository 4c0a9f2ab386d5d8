package gate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// world draws an item: the chances that the baseline and the candidate pass a trial of it.
type world func(*rand.Rand) (baseline, candidate float64)

// worse has ways of being worse by exactly the default margin.
var worse = []struct {
	name string
	draw world
}{
	{"breaks 5% of items", func(r *rand.Rand) (float64, float64) { return 1, unless(r, 0.05, 0, 1) }},
	{"halves 10% of items", func(r *rand.Rand) (float64, float64) { return 1, unless(r, 0.10, 0.5, 1) }},
	{"breaks 15%, mends 10%", func(r *rand.Rand) (float64, float64) {
		switch x := r.Float64(); {
		case x < 0.15:
			return 1, 0
		case x < 0.25:
			return 0, 1
		default:
			return 1, 1
		}
	}},
	{"a little worse on all", func(r *rand.Rand) (float64, float64) {
		chance := 0.05 + 0.95*r.Float64()

		return chance, chance - 0.05
	}},
	{"breaks 7%, helps the rest", func(r *rand.Rand) (float64, float64) {
		return 0.98, unless(r, 0.07, 0, 1)
	}},
}

func unless(r *rand.Rand, chance, then, otherwise float64) float64 {
	if r.Float64() < chance {
		return then
	}

	return otherwise
}

func blank(items, trials int) table {
	rows := make(table, items)
	for i := range rows {
		rows[i] = make([]Trial, trials)
	}

	return rows
}

// passesRegression is the regression gate, without the search for how many more items would settle it.
func (p pairs) passesRegression() bool {
	c := p.change()
	c.more = func(float64) int { return 0 }

	return c.above(-DefaultMargin).Verdict == Pass
}

func passRate(draw world, items, trials, runs int) float64 {
	random := rand.New(rand.NewPCG(uint64(items), uint64(trials)))
	p, passes := pairs{blank(items, trials), blank(items, trials)}, 0

	try := func(row []Trial, chance float64) {
		for i := range row {
			if row[i].Outcome = Failure; random.Float64() < chance {
				row[i].Outcome = Success
			}
		}
	}

	for range runs {
		for i := range items {
			baseline, candidate := draw(random)
			try(p.baseline[i], baseline)
			try(p.candidate[i], candidate)
		}

		if p.passesRegression() {
			passes++
		}
	}

	return float64(passes) / float64(runs)
}

// With -v, and without -short, this prints the table in docs/gates.md.
func TestTheRegressionGateSeldomPassesAWorseCandidate(t *testing.T) {
	sizes, runs := []int{20, 57, 100, 120, 200, 500}, 10_000
	if testing.Short() {
		sizes, runs = []int{20, 120, 200}, 600
	}

	for _, shape := range worse {
		for _, trials := range []int{1, 4} {
			var cells []string

			for _, items := range sizes {
				rate := passRate(shape.draw, items, trials, runs)
				if cells = append(cells, fmt.Sprintf("%.1f%%", 100*rate)); rate > 0.05 {
					t.Errorf("%s, with %d items of %d trials: %.1f%% pass", shape.name, items, trials, 100*rate)
				}
			}

			t.Logf("| %s | %d | %s |", shape.name, trials, strings.Join(cells, " | "))
		}
	}
}

func TestTheRegressionGatePassesAnEqualCandidateGivenEnoughItems(t *testing.T) {
	noisy := func(r *rand.Rand) (float64, float64) {
		chance := r.Float64()

		return chance, chance
	}

	runs := 2000
	if testing.Short() {
		runs = 100
	}

	for _, c := range []struct {
		items, trials int
		least         float64
	}{{100, 1, 0}, {500, 1, 0.3}, {2000, 1, 0.9}, {100, 4, 0.2}, {500, 4, 0.9}} {
		rate := passRate(noisy, c.items, c.trials, runs)
		if t.Logf("%d items of %d trials: %.0f%% pass", c.items, c.trials, 100*rate); rate < c.least {
			t.Errorf("want at least %.0f%%", 100*c.least)
		}
	}
}

// A candidate that breaks whole items is the padding's worst case, and its chance of a pass can be summed exactly.
// That rises to a peak wherever one more broken item starts to be tolerated. By the interval alone, the peaks at 56 and
// at 118 items would be 5.7% and 6.2%.
func TestTheExactChanceOfPassingACandidateThatBreaksItems(t *testing.T) {
	chance := func(items int) (sum float64) {
		p := pairs{blank(items, 1), blank(items, 1)}
		for i := range items {
			p.baseline[i][0].Outcome, p.candidate[i][0].Outcome = Success, Success
		}

		for broken := 0; p.passesRegression(); broken++ {
			sum += distuv.Binomial{N: float64(items), P: DefaultMargin}.Prob(float64(broken))
			p.candidate[broken][0].Outcome = Failure
		}

		return sum
	}

	for items, want := range map[int]string{20: "0.0%", 100: "3.7%", 200: "2.6%", 56: "0.0%", 59: "4.8%"} {
		if got := fmt.Sprintf("%.1f%%", 100*chance(items)); got != want {
			t.Errorf("with %d items it is %s, and SciPy makes it %s", items, got, want)
		}
	}

	for items := 10; items <= 420; items++ {
		if got := chance(items); got > 0.05 {
			t.Errorf("with %d items it is %.4f", items, got)
		}
	}
}
