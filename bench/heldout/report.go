package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rowmill/rowmill/internal/stats"
)

const resamples = 2000

func printFinding(name string, results []result) {
	count := func(holds func(result) bool) (n int) {
		for _, r := range results {
			if holds(r) {
				n++
			}
		}

		return n
	}

	fmt.Printf("%-8s of %d runs, recall finds the task of %d, plain BM25 of %d; %d get a path, %d from their own task\n",
		name, len(results), count(func(r result) bool { return r.found }), count(func(r result) bool { return r.plainFound }),
		count(func(r result) bool { return r.hasPath }), count(func(r result) bool { return r.ownPath }))
}

func printTelling(results []result) {
	calls, rated := 0, 0
	for _, r := range results {
		calls, rated = calls+r.calls, rated+r.rated
	}

	fmt.Printf("\n%d of %d calls were given an advantage. AUC for success, with a 95%% interval:\n", rated, calls)

	for _, signal := range []struct {
		name  string
		score func(result) float64
	}{
		{"mean advantage of the calls", func(r result) float64 { return r.meanAdvantage }},
		{"success rate of the cases found", func(r result) float64 { return r.neighbours }},
		{"fewer calls", func(r result) float64 { return -float64(r.calls) }},
	} {
		low, high := interval(results, signal.score)
		fmt.Printf("%-32s %.2f [%.2f, %.2f]\n", signal.name, auc(results, signal.score), low, high)
	}
}

// auc returns the chance that a success scores above a failure, with a tie as half.
func auc(results []result, score func(result) float64) float64 {
	var above, pairs float64

	for _, success := range results {
		for _, failure := range results {
			if success.succeeded && !failure.succeeded {
				above += float64(cmp.Compare(score(success), score(failure))+1) / 2
				pairs++
			}
		}
	}

	return above / pairs
}

// interval is a percentile bootstrap over tasks, since the runs of one task are not independent.
func interval(results []result, score func(result) float64) (low, high float64) {
	byTask := map[string][]result{}
	for _, r := range results {
		byTask[r.task] = append(byTask[r.task], r)
	}

	tasks, random := slices.Sorted(maps.Keys(byTask)), rand.New(rand.NewPCG(1, 1))

	var areas []float64

	for range resamples {
		var sample []result
		for range tasks {
			sample = append(sample, byTask[tasks[random.IntN(len(tasks))]]...)
		}

		if area := auc(sample, score); !math.IsNaN(area) {
			areas = append(areas, area)
		}
	}

	return stats.Quantile(areas, 0.025), stats.Quantile(areas, 0.975)
}
