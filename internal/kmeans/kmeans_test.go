package kmeans_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/internal/kmeans"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/internal/vectors/vectortest"
)

func encode(all ...[]float64) (codes []vectors.Code) {
	for _, v := range all {
		codes = append(codes, vectors.Encode(nil, v))
	}

	return codes
}

func centres(t *testing.T, points []vectors.Code, k int, seed uint64) []vectors.Code {
	t.Helper()

	found, err := kmeans.Centres(t.Context(), points, kmeans.Config{K: k, Seed: seed, Rounds: 100})
	if err != nil {
		t.Fatal(err)
	}

	return found
}

func TestPlantedTopicsAreFound(t *testing.T) {
	draw := vectortest.Isotropic(rand.New(rand.NewPCG(1, 1)), 64)
	topics := draw.Take(12)

	var points []vectors.Code

	for i, topic := range topics {
		for range 20 + 10*i {
			points = append(points, encode(vectortest.Turn(topic, draw(), 0.95))...)
		}
	}

	for seed := range uint64(5) {
		for i, match := range vectors.NewSet(centres(t, points, len(topics), seed)...).Nearest(encode(topics...)) {
			if cosine := float64(match.Score) / vectors.One; cosine < 0.99 {
				t.Errorf("seed %d: the centre nearest to topic %d has a cosine of %.3f", seed, i, cosine)
			}
		}
	}
}

func TestEachCentreIsTheMeanOfSomePoints(t *testing.T) {
	all := vectortest.Isotropic(rand.New(rand.NewPCG(2, 2)), 4).Take(400)
	points := encode(all...)

	for _, k := range []int{1, 7, 150, 400} {
		found, sums := centres(t, points, k, 1), map[int][]float64{}

		for i, match := range vectors.NewSet(found...).Nearest(points) {
			if sums[match.Position] == nil {
				sums[match.Position] = make([]float64, 4)
			}

			floats.Add(sums[match.Position], all[i])
		}

		if len(found) != k || len(sums) != k {
			t.Fatalf("of %d centres, %d were found and %d have points", k, len(found), len(sums))
		}

		for i, centre := range found {
			if cosine := vectortest.Cosine(centre.Floats(nil), sums[i]); cosine < 0.99999 {
				t.Fatalf("k = %d: centre %d has a cosine of %v to its mean", k, i, cosine)
			}
		}
	}
}

func TestPointsThatAreFewOrCancelOut(t *testing.T) {
	points := slices.Repeat(encode([]float64{1, 2}, []float64{-1, -2}), 50)

	for k, want := range map[int]int{1: 1, 2: 2, 30: 2} {
		if found := centres(t, points, k, 0); len(found) != want || !slices.ContainsFunc(points, func(p vectors.Code) bool {
			return slices.Equal(p, found[0])
		}) {
			t.Errorf("k = %d: got %v, want %d of the points", k, found, want)
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	points := encode(vectortest.Isotropic(rand.New(rand.NewPCG(3, 3)), 16).Take(300)...)

	if first := centres(t, points, 9, 1); !reflect.DeepEqual(first, centres(t, points, 9, 1)) {
		t.Error("one seed gave different centres")
	} else if reflect.DeepEqual(first, centres(t, points, 9, 2)) {
		t.Error("two seeds gave the same centres")
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	if _, err := kmeans.Centres(ctx, encode([]float64{1}), kmeans.Config{K: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
