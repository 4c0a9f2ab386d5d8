package main

// memoryLimit is the --memory under which growth is measured.
const memoryLimit = "1GiB"

// growth is the match of one job on some input and on ten times as much. Both sides are made by [arena.limited].
// Beside names the two sizes, as in "10 GB against 1 GB".
func growth(work, beside string, small, large *side) *match {
	const mostTime, mostMemory = 12, 1.5

	memory := func() Verdict {
		peak := float64(max(small.result.PeakBytes, large.result.PeakBytes)) / (1 << 30)

		return Verdict{Work: work, Beside: "peak memory", Value: peak, Unit: " GiB", Target: mostMemory, AtMost: true}
	}

	return &match{
		input:  work + ", under `--memory " + memoryLimit + "`",
		sides:  []*side{small, large},
		claims: []claim{within(work, beside, mostTime, wallTime, large, small), memory},
	}
}

// limited returns the command that runs a spec under the memory limit.
func (a *arena) limited(spec string, args ...string) []string {
	return a.run(spec, append(args, "--memory", memoryLimit)...)
}
