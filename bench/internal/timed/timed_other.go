//go:build !linux

package timed

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// measure sees only the processes that were waited for, and of their memory only the largest one's.
func measure(command *exec.Cmd) (Cost, error) {
	began := time.Now()

	if err := command.Run(); err != nil {
		return Cost{}, err
	}

	state := command.ProcessState

	return Cost{Wall: time.Since(began), CPU: state.UserTime() + state.SystemTime(), Memory: Peak(state)}, nil
}

// Peak returns the most bytes that an ended process had resident.
func Peak(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss }
