package draw

import (
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"testing"
)

// The vectors come from Python's hashlib. They must never change.
func TestTicketVectors(t *testing.T) {
	for _, c := range []struct {
		purpose string
		seed    int64
		name    string
		ticket  string
		point   float64
	}{
		{"split", 0, "task-1", "94edf05da2bcd0e0924235dccfda7616", 0.5817556599238174},
		{"split", 0, "7", "66b342bad204da5b22b3a5f236082c9d", 0.4011728006462535},
		{"split", -42, "退款", "24a48745141d638846607be985227f99", 0.14313550411690334},
		{"split", 7, "", "5b4c4bd1e3d93cfb7186dff9cc282280", 0.3566329371859397},
		{"sample row", 0, "a.jsonl:1", "3741d5426381666f3c705e8c4c8aaf1e", 0.21584828253572175},
	} {
		got := NewTicket(c.purpose, c.seed, c.name)
		if hex.EncodeToString(got[:]) != c.ticket || got.Point() != c.point {
			t.Errorf("%s:%d:%s gives %x and %v", c.purpose, c.seed, c.name, got, got.Point())
		}
	}
}

// oneByOne hands out up to n units, each to the first stratum with room that has the strongest claim.
func oneByOne(sizes []uint64, n uint64, claim func(size, has int64) int64) []uint64 {
	got := make([]uint64, len(sizes))

	for range n {
		best := -1

		for i, size := range sizes {
			if got[i] < size &&
				(best < 0 || claim(int64(size), int64(got[i])) > claim(int64(sizes[best]), int64(got[best]))) {
				best = i
			}
		}

		if best >= 0 {
			got[best]++
		}
	}

	return got
}

func TestQuotasAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))

	for range 3000 {
		sizes, census := make([]uint64, rng.IntN(9)), Census{}
		for i := range sizes {
			sizes[i] = 1 + rng.Uint64N(1+rng.Uint64N(30))
			census[sizes[i]]++
		}

		slices.Sort(sizes)
		slices.Reverse(sizes)

		units := census.Units()
		n := rng.Uint64N(units + 5)

		check := func(name string, quotas Quotas, claim func(size, has int64) int64) {
			got := make([]uint64, len(sizes))
			for i, size := range sizes {
				got[i] = quotas.Next(size)
			}

			if want := oneByOne(sizes, n, claim); !slices.Equal(got, want) {
				t.Fatalf("%s(%v, %d) = %v, want %v", name, sizes, n, got, want)
			}
		}

		check("Proportional", Proportional(census, n), func(size, has int64) int64 {
			return int64(n)*size - has*int64(units)
		})
		check("Equal", Equal(census, n), func(_, has int64) int64 { return -has })
	}
}

func TestProportionalDoesNotOverflow(t *testing.T) {
	quotas := Proportional(Census{3 << 40: 1, 1 << 40: 1}, 1<<40)

	if large, small := quotas.Next(3<<40), quotas.Next(1<<40); large != 3<<38 || small != 1<<38 {
		t.Errorf("got %d and %d", large, small)
	}
}
