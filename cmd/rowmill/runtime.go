package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/rowmill/rowmill/pipelines"
)

// fitRuntime holds the whole process, and not only the engine's tasks, to the limits of a run.
func fitRuntime(config pipelines.Config) {
	// Below this the collector would run all the time, for the batches that a task cannot do without.
	const leastHeap = 256 << 20

	if config.Threads > 0 && config.Threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(config.Threads)
	}

	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(config.Memory, leastHeap))
	}

	if os.Getenv("GOGC") == "" {
		startPacing()
	}
}

var startPacing = sync.OnceFunc(pace)

// pace sets when the next collection starts, and has itself called again after that one.
func pace() {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(heap)

	debug.SetGCPercent(gcPercent(heap[0].Value.Uint64(), heap[1].Value.Uint64(), runtime.GOMAXPROCS(0)))
	runtime.AddCleanup(new(*int), func(struct{}) { pace() }, struct{}{})
}

// gcPercent makes room for garbage by what a collection costs, which is the part of the heap that has pointers. Most
// of it is text and has none. A fixed percentage would collect a small heap far too often, and have the system hand
// a large one gigabytes of fresh pages, which takes longer than collecting does.
func gcPercent(live, scanned uint64, threads int) int {
	// The percentage also holds for a while after the next collection, when far more may be live.
	const perThread, mostPercent = 64 << 20, 800

	room := max(perThread*uint64(threads), 4*scanned, live/2)

	return int(min(100*room/max(live, 1), mostPercent))
}
