package credit

import (
	"context"
	"math"
	"slices"
)

// distances returns the edit distance, over the longer length, between the chained signatures of each two of the
// trials. The first index must be the larger. The result means nothing once the context has ended.
func distances(ctx context.Context, trials []int, turnsOf func(trial int) []Turn) [][]float64 {
	chains, between := make([][]uint64, len(trials)), make([][]float64, len(trials))

	for a, trial := range trials {
		for _, turn := range turnsOf(trial) {
			chains[a] = append(chains[a], turn.Signature...)
		}

		between[a] = make([]float64, a)

		for b := 0; b < a && ctx.Err() == nil; b++ {
			between[a][b] = float64(edits(chains[a], chains[b])) / float64(max(len(chains[a]), len(chains[b]), 1))
		}
	}

	return between
}

// edits returns the Levenshtein distance, by Myers's method: a word holds the steps between 64 cells of a column.
func edits(a, b []uint64) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}

	// steps holds the differences along the row that lies above the strip of a.
	steps, places := slices.Repeat([]int8{1}, len(b)), map[uint64]uint64{}

	for strip := range slices.Chunk(a, 64) {
		clear(places)

		for i, token := range strip {
			places[token] |= 1 << i
		}

		up, down, last := ^uint64(0), uint64(0), len(strip)-1

		for j, token := range b {
			rose, fell := uint64(max(steps[j], 0)), uint64(max(-steps[j], 0))
			equal := places[token]
			vertical := equal | down

			equal |= fell
			horizontal := ((equal&up + up) ^ up) | equal
			rises, falls := down|^(horizontal|up), up&horizontal
			steps[j] = int8(rises>>last&1) - int8(falls>>last&1)

			rises, falls = rises<<1|rose, falls<<1|fell
			up, down = falls|^(vertical|rises), rises&vertical
		}
	}

	distance := len(a)
	for _, step := range steps {
		distance += int(step)
	}

	return distance
}

// cluster labels m items by single linkage, cut at the least distance that leaves at most ⌈m/2⌉ clusters. Links of
// equal length are made together, so the order of the items decides nothing. Distance is given the larger index first.
func cluster(m int, distance func(a, b int) float64) []int {
	if m < 2 {
		return make([]int, m)
	}

	// Single linkage makes the links of a minimum spanning tree, which Prim's method finds.
	nearest, joined := slices.Repeat([]float64{math.Inf(1)}, m), make([]bool, m)

	for newest := 0; newest >= 0; {
		next := -1
		joined[newest] = true

		for i := range m {
			if joined[i] {
				continue
			}

			if nearest[i] = min(nearest[i], distance(max(i, newest), min(i, newest))); next < 0 || nearest[i] < nearest[next] {
				next = i
			}
		}

		newest = next
	}

	slices.Sort(nearest)

	return components(m, func(a, b int) bool { return distance(a, b) <= nearest[m/2-1] })
}

// components gives equal labels to the items that a chain of links connects. Linked is given the larger index first.
func components(m int, linked func(a, b int) bool) []int {
	labels := make([]int, m)

	for a := range m {
		labels[a] = a

		for b := range a {
			if from, to := labels[a], labels[b]; from != to && linked(a, b) {
				relabel(labels[:a+1], from, to)
			}
		}
	}

	return labels
}

func relabel(labels []int, from, to int) {
	for i, label := range labels {
		if label == from {
			labels[i] = to
		}
	}
}
