//go:build !purego

package ppo

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

// spiky returns numbers of many sizes, some of which are zero.
func spiky(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		if rng.IntN(5) > 0 {
			values[i] = float32(rng.NormFloat64() * math.Pow(10, float64(rng.IntN(4)-2)))
		}
	}

	return values
}

// fused adds a product term by term, with one rounding to float32 for each.
func fused(p product, c []float32) {
	for at := range c {
		for l := range p.k {
			i, j := at/p.n, at%p.n

			a := p.a[i*p.k+l]
			if p.flipped {
				a = p.a[l*p.m+i]
			}

			c[at] = float32(math.FMA(float64(a), float64(p.b[l*p.n+j]), float64(c[at])))
		}
	}
}

func TestTilesOfEitherWidthSumInOrder(t *testing.T) {
	if !hasAVX2() {
		t.Skip("the processor has no AVX2")
	}

	rng, widths := rand.New(rand.NewPCG(1, 2)), []int{columnsAVX2}
	if cpu.X86.HasAVX512F {
		widths = append(widths, columnsAVX512)
	}

	for range 150 {
		p := product{m: 1 + rng.IntN(13), k: 1 + rng.IntN(2*depth+20), n: 1 + rng.IntN(140), flipped: rng.IntN(2) == 0}
		p.a, p.b = spiky(rng, p.m*p.k), spiky(rng, p.k*p.n)

		// What lies beyond the result must stay as it is.
		before := spiky(rng, p.m*p.n+wide)
		want := slices.Clone(before)
		fused(p, want[:p.m*p.n])

		for _, width := range widths {
			got := slices.Clone(before)
			if p.addByTiles(got, width); !slices.Equal(got, want) {
				t.Fatalf("%d×%d×%d, flipped %v, with tiles of %d: the sums differ", p.m, p.k, p.n, p.flipped, width)
			}
		}
	}
}

func TestVectorRoutinesHaveTheBitsOfTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))

	for n := range 70 {
		values, slopes, moments, action := spiky(rng, n), spiky(rng, n), spiky(rng, n), spiky(rng, n)
		if n > 0 {
			slopes[0], moments[0] = 0, faded // it fades in this step
		}

		same := func(name string, do func(portably bool, t tensor) []float32) {
			fresh := func() tensor { return tensor{slices.Clone(values), slices.Clone(slopes)} }
			fast, slow := fresh(), fresh()

			got, want := do(false, fast), do(true, slow)
			if !slices.Equal(slices.Concat(got, fast.values, fast.gradient), slices.Concat(want, slow.values, slow.gradient)) {
				t.Errorf("%s differs on %d numbers", name, n)
			}
		}

		same("squash", func(portably bool, t tensor) []float32 {
			map[bool]func([]float32){false: squash, true: squashPortably}[portably](t.values)

			return nil
		})

		same("move", func(portably bool, t tensor) []float32 {
			s, first, second := stride{0.7, 0.01, 3}, slices.Clone(moments), make([]float32, n)
			for i, m := range moments {
				second[i] = max(m, -m)
			}

			if portably {
				s.movePortably(t, first, second, 0)
			} else {
				s.move(t, first, second)
			}

			return append(first, second...)
		})

		g := &gaussian{means: moments, precisions: make([]float64, n)}

		same("derive", func(portably bool, t tensor) []float32 {
			out := make([]float32, n)
			g.logStd = t

			if g.refresh(); portably {
				g.derivePortably(out, action, 0.3, -0.02, 0)
			} else {
				g.derive(out, action, 0.3, -0.02)
			}

			return out
		})

		if got, want := g.distance(action), g.distancePortably([4]float64{}, action, 0); got != want {
			t.Errorf("the distance of %d numbers is %v, want %v", n, got, want)
		}

		if got, want := squares(values), squaresPortably([squareLanes]float64{}, values); got != want {
			t.Errorf("the squares of %d numbers are %v, want %v", n, got, want)
		}
	}
}

// Overflow must stay visible, as it is how a training is known to have diverged.
func TestSquashKeepsNaN(t *testing.T) {
	values := []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 0}
	if squash(values); finite(float64(values[0])) || values[1] < 0.99999 || values[2] > -0.99999 || values[3] != 0 {
		t.Errorf("got %v", values)
	}
}
