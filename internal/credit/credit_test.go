package credit

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func near[T any](t *testing.T, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// trial returns one without costs. Each letter is a turn's observation, and its whole signature too.
func trial(reward float64, letters string) Trial {
	made := Trial{Score: NewScore(reward, nil, nil)}
	for _, letter := range letters {
		made.Turns = append(made.Turns, Turn{Observation: uint64(letter), Signature: []uint64{uint64(letter)}})
	}

	return made
}

func nets(advantages [][]Score) [][]float64 {
	all := make([][]float64, len(advantages))

	for i, turns := range advantages {
		for _, s := range turns {
			all[i] = append(all[i], s.Net())
		}
	}

	return all
}

func a3(t *testing.T, trials []Trial) [][]Score {
	t.Helper()

	terms, err := A3(t.Context(), trials)
	if err != nil {
		t.Fatal(err)
	}

	var scale Scale
	for _, turn := range slices.Concat(terms...) {
		scale.Add(turn)
	}

	advantages := make([][]Score, len(trials))

	for i, turns := range terms {
		for _, turn := range turns {
			advantages[i] = append(advantages[i], scale.Advantage(turn))
		}
	}

	return advantages
}

func TestGRPO(t *testing.T) {
	// The mean is 0.25, and the sample deviation 0.5.
	got := GRPO([]Trial{trial(1, "ab"), trial(0, "a"), trial(0, ""), trial(0, "c")})
	near(t, nets(got), [][]float64{{1.5, 1.5}, {-0.5}, {}, {-0.5}})
}

func TestCostsShareTheScaleOfTheNetScore(t *testing.T) {
	costly := func(reward, cost float64) Trial {
		return Trial{NewScore(reward, []float64{cost}, []float64{2}), make([]Turn, 1)}
	}

	// The net scores are -2, 0 and 2, whose deviation is 2. The mean reward is 2, and the mean cost 1.
	near(t, GRPO([]Trial{costly(4, 3), costly(0, 0), costly(2, 0)}),
		[][]Score{{{-1, 1, 1}}, {{0, -1, -0.5}}, {{1, 0, -0.5}}})

	// Where the two cancel, each keeps its own units.
	near(t, GRPO([]Trial{costly(2, 1), costly(0, 0)}), [][]Score{{{0, 1, 0.5}}, {{0, -1, -0.5}}})
}

func TestGiGPO(t *testing.T) {
	// The episode terms are 1, 0 and -1. At a the returns are 1, 2 and 0, and at b 2 and 0; c is alone.
	got := GiGPO([]Trial{trial(4, "abc"), trial(2, "a"), trial(0, "ab")}, 0.5)
	near(t, nets(got), [][]float64{{1, 1 + math.Sqrt(0.5), 1}, {1}, {-2, -1 - math.Sqrt(0.5)}})
}

func TestA3(t *testing.T) {
	// Scaled, E is 0, 0, 0, -4; S is 0, 0, 2, -2; and T is 1, 1, -1, -1.
	squash := func(x float64) []float64 { return []float64{1.1 * math.Tanh(x/1.1)} }

	got := a3(t, []Trial{trial(1, "a"), trial(1, "a"), trial(1, "b"), trial(0, "b")})
	near(t, nets(got), [][]float64{squash(1), squash(1), squash(0.3), squash(-6.3)})
}

func TestRoundingIsNoAdvantage(t *testing.T) {
	tied := []Trial{trial(0.3, "ab"), trial(math.Nextafter(0.3, 1), "ac"), trial(0.3, "db")}
	near(t, Tied(tied), true)
	near(t, Tied([]Trial{trial(0.3, ""), trial(0.300001, "")}), false)

	for _, got := range [][][]Score{GRPO(tied), GiGPO(tied, 0.95), a3(t, tied)} {
		near(t, nets(got), [][]float64{{0, 0}, {0, 0}, {0, 0}})
	}
}

func TestA3StopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	_, err := A3(ctx, []Trial{trial(1, "a"), trial(0, "b")})
	near(t, errors.Is(err, context.Canceled), true)
}

func randomTokens(r *rand.Rand, n int) []uint64 {
	tokens := make([]uint64, n)
	for i := range tokens {
		tokens[i] = r.Uint64N(3)
	}

	return tokens
}

// randomTask returns trials that mostly follow one script, so that they share states far down the tree.
func randomTask(r *rand.Rand, weights []float64) []Trial {
	trials := make([]Trial, 1+r.IntN(7))

	for i := range trials {
		trials[i].Score = NewScore(float64(r.IntN(5)), []float64{float64(r.IntN(2)), float64(r.IntN(3))}, weights)

		for at := range r.Uint64N(14) {
			turn := Turn{Observation: r.Uint64N(6), Signature: []uint64{at, 1}}
			if r.IntN(4) == 0 {
				turn.Signature = randomTokens(r, r.IntN(5))
			}

			trials[i].Turns = append(trials[i].Turns, turn)
		}
	}

	return trials
}

func TestRandomTasks(t *testing.T) {
	r, weights := rand.New(rand.NewPCG(1, 2)), []float64{2, 0.25}

	for range 200 {
		trials := randomTask(r, weights)
		near(t, nets(a3(t, trials)), slowA3(trials))

		reversed := slices.Clone(trials)
		slices.Reverse(reversed)

		for _, method := range []func([]Trial) [][]Score{
			GRPO,
			func(trials []Trial) [][]Score { return GiGPO(trials, 0.95) },
			func(trials []Trial) [][]Score { return a3(t, trials) },
		} {
			got, again := slices.Concat(method(trials)...), method(reversed)
			slices.Reverse(again)

			for i, other := range slices.Concat(again...) {
				s := got[i]
				if net := s.Reward() - weights[0]*s.Costs()[0] - weights[1]*s.Costs()[1]; math.Abs(net-s.Net()) > 1e-9 {
					t.Fatalf("the parts of %v make %v", s, net)
				}

				if s = s.minus(other); max(slices.Max(s), -slices.Min(s)) > 1e-9 {
					t.Fatalf("in another order, %v becomes %v", got[i], other)
				}
			}
		}
	}
}

func TestEdits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))

	for range 500 {
		a, b := randomTokens(r, r.IntN(200)), randomTokens(r, r.IntN(200))
		near(t, edits(a, b), slowEdits(a, b))
	}
}
