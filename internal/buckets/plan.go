package buckets

import (
	"context"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/kmeans"
	"github.com/rowmill/rowmill/internal/vectors"
)

const (
	// Of pairs that are exactly at the threshold, one in so many need not meet.
	pairsPerMiss = 50

	// The reach is measured on pairs of rows that the centres were not fitted to, as those lie deeper in their buckets.
	// With too few it cannot be trusted.
	mostTrials, leastTrials = 2000, 500
	leastPairs              = 50

	mostCentres, leastCentres = 2048, 8
	rowsPerCentre             = 40
	rounds                    = 6

	// Costs are those of scoring a pair in full, and of bringing a vector to a bucket.
	scoreCost = 100
	visitCost = 400 * scoreCost
)

// meetingCost is that of finding that a pair is not alike, which shows sooner the higher the threshold is.
func meetingCost(threshold float64) int { return 10 + int(350*(1-threshold)) }

func centresFor(rows int) int { return min(mostCentres, int(math.Sqrt(float64(rows)))/2) }

// SampleSize returns how many of that many rows [Plan] wants to see.
func SampleSize(rows int) int { return 2*mostTrials + rowsPerCentre*centresFor(rows) }

// AuditSize returns how many of the sample's first rows are to be compared with all, to find their partners.
func AuditSize(rows int) int { return rowsPerCentre / 2 * centresFor(rows) }

// Exhaustive returns a layout for that many rows in which every pair meets. Its buckets only share out the work.
func Exhaustive(rows int) Layout {
	return Layout{Count: max(1, int(math.Sqrt(float64(rows)))/40)}
}

// Plan returns the cheapest layout that it finds for that many rows, given a random sample of them in random order.
// Each has a partner, which is any of all the rows that is like it, or nil if there is none or it was not audited.
//
// The layout is [Exhaustive] where buckets save nothing, as with a low threshold, and where the partners are too few to
// show that they would find enough.
func Plan(ctx context.Context, rows int, sample, partners []vectors.Code, threshold float64) (Layout, error) {
	best := Exhaustive(rows)
	lowest := best.Count*visitCost + rows/2*meetingCost(threshold)

	found := audit(sample, partners)
	if found.spared < 0 {
		return best, nil
	}

	sample, apart := thin(sample, partners, threshold)

	held := min(mostTrials, len(sample)/3)
	if held < leastTrials {
		return best, nil
	}

	tried, fitted := sample[:held], sample[2*held:]
	trials := append(makeUp(tried, sample[held:2*held], threshold), found, apart)

	for k := centresFor(rows); k >= leastCentres; k /= 3 {
		centres, err := kmeans.Centres(ctx, fitted[:min(len(fitted), k*rowsPerCentre)], kmeans.Config{K: k, Rounds: rounds})
		if err != nil {
			return best, err
		}

		layout := Layout{Count: len(centres), Centres: centres}
		router := NewRouter(layout)

		for _, trial := range trials {
			router.reach = max(router.reach, router.reachFor(trial))
		}

		if cost := router.cost(rows, tried, threshold); cost < lowest {
			layout.Reach = router.reach
			best, lowest = layout, cost
		}
	}

	return best, nil
}

// reachFor returns the reach at which enough of the pairs meet, whichever of the two comes to visit.
func (r *Router) reachFor(p pairs) float64 {
	if len(p.codes) == 0 {
		return 0
	}

	var there, back []float64

	ours, theirs := slices.Clone(r.score(p.codes)), r.score(p.partners)

	for i := range p.codes {
		a, b := ours[i*r.count:][:r.count], theirs[i*r.count:][:r.count]
		there, back = append(there, r.distance(a, homeOf(a), homeOf(b))), append(back, r.distance(b, homeOf(b), homeOf(a)))
	}

	slices.Sort(there)
	slices.Sort(back)

	enough := len(p.codes) - 1 - p.spared

	return max(there[enough], back[enough])
}

// cost estimates the work for each of that many rows. A row meets only those that come before it.
func (r *Router) cost(rows int, sample []vectors.Code, threshold float64) int {
	homes, visitors := make([]int, r.count), make([]int, r.count)

	r.Route(sample, func(_ int, home uint32, visits []uint32) {
		homes[home]++

		for _, bucket := range visits {
			visitors[bucket]++
		}
	})

	var total int
	for bucket := range homes {
		total += visitors[bucket] * (visitCost + homes[bucket]*rows/len(sample)/2*meetingCost(threshold))
	}

	return r.count*scoreCost + total/len(sample)
}
