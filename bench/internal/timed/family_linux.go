package timed

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// glance is how often the memory of several processes is added up. Each look takes a few milliseconds from them.
const glance = 250 * time.Millisecond

// watch follows the memory that a process and its descendants hold together, of which the kernel keeps no peak.
// The function that it returns ends the watch, and gives the most that was seen.
func watch(pid int) (stop func() int64) {
	done, peak := make(chan struct{}), make(chan int64)

	go func() {
		var most int64

		for ticks := time.Tick(glance); ; {
			select {
			case <-ticks:
				if pids := family(pid); len(pids) > 1 {
					most = max(most, resident(pids))
				}
			case <-done:
				peak <- most

				return
			}
		}
	}()

	return func() int64 {
		close(done)

		return <-peak
	}
}

// family lists a process and its descendants. One that ends meanwhile is left out.
func family(pid int) []int {
	pids := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))

	for _, list := range lists {
		children, _ := os.ReadFile(list)

		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, family(child)...)
			}
		}
	}

	return pids
}

// resident counts a page that several of the processes share only once.
func resident(pids []int) (bytes int64) {
	for _, pid := range pids {
		if process, err := procfs.NewProc(pid); err == nil {
			rollup, _ := process.ProcSMapsRollup()
			bytes += int64(rollup.Pss)
		}
	}

	return bytes
}
