package main

import (
	"math/rand/v2"
	"time"

	"github.com/rowmill/rowmill/bench/internal/timed"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/internal/vectors/vectortest"
)

// measureScores returns the nanoseconds that each path of the vector kernel takes for a pair of 384 numbers.
func measureScores(seed uint64, rounds int) (fast, portable float64) {
	const count = 2048

	var codes []vectors.Code
	for _, v := range vectortest.Isotropic(rand.New(rand.NewPCG(seed, 0)), 384).Take(count) {
		codes = append(codes, vectors.Encode(nil, v))
	}

	search := func(set *vectors.Set) time.Duration {
		began := time.Now()
		set.Nearest(codes)

		return time.Since(began)
	}

	var fasts, portables []time.Duration

	for range rounds {
		fasts = append(fasts, search(vectors.NewSet(codes...)))
		portables = append(portables, search(vectors.NewPortableSet(codes...)))
	}

	return float64(timed.Median(fasts)) / (count * count), float64(timed.Median(portables)) / (count * count)
}
