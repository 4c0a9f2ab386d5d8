// Package vectortest makes vectors for tests and benchmarks. It shares no arithmetic with the code that they test.
package vectortest

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// Source draws vectors of length 1.
type Source func() []float64

// Isotropic draws from all directions alike, so that buckets have nothing to go by.
func Isotropic(random *rand.Rand, numbers int) Source {
	return func() []float64 {
		v := make([]float64, numbers)
		for i := range v {
			v[i] = random.NormFloat64()
		}

		return unit(v)
	}
}

// Clustered draws around some topics, with a cosine of 0.7 to one of them and about 0.5 to its other vectors.
func Clustered(random *rand.Rand, numbers, topics int) Source {
	noise := Isotropic(random, numbers)
	centres := noise.Take(topics)

	return func() []float64 { return Turn(centres[random.IntN(topics)], noise(), 0.7) }
}

// Anisotropic draws as embedding models do. All vectors share a direction, a few others hold most of the variance,
// and topics overlap and differ in size.
func Anisotropic(random *rand.Rand, numbers, topics int) Source {
	noise := Source(func() []float64 {
		v := make([]float64, numbers)
		for i := range v {
			v[i] = random.NormFloat64() / math.Sqrt(float64(i+4))
		}

		return unit(v)
	})

	shared, centres := Isotropic(random, numbers)(), noise.Take(topics)

	return func() []float64 {
		v, share := noise(), random.Float64()
		floats.AddScaled(v, 0.8, centres[int(share*share*float64(topics))])
		floats.AddScaled(v, 0.8, shared)

		return unit(v)
	}
}

// Take draws some vectors.
func (s Source) Take(count int) [][]float64 {
	drawn := make([][]float64, count)
	for i := range drawn {
		drawn[i] = s()
	}

	return drawn
}

// Turn returns the vector that has a given cosine to v, which has length 1, on the way to another.
func Turn(v, toward []float64, cosine float64) []float64 {
	turned := unit(floats.AddScaledTo(make([]float64, len(v)), toward, -floats.Dot(v, toward), v))
	floats.Scale(math.Sqrt(1-cosine*cosine), turned)
	floats.AddScaled(turned, cosine, v)

	return turned
}

// Cosine is the reference for the cosine of two vectors.
func Cosine(a, b []float64) float64 {
	return floats.Dot(a, b) / math.Sqrt(floats.Dot(a, a)*floats.Dot(b, b))
}

func unit(v []float64) []float64 {
	floats.Scale(1/math.Sqrt(floats.Dot(v, v)), v)

	return v
}
