package timed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// stragglers is how long the processes that a command leaves behind may keep its output open.
const stragglers = 10 * time.Second

func measure(command *exec.Cmd) (Cost, error) {
	// Python's fork server is never waited for by its parent, and takes the time of all its workers with it.
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), forgetOwnPeak()); err != nil {
		return Cost{}, err
	}

	command.WaitDelay = stragglers
	began := time.Now()

	if err := command.Start(); err != nil {
		return Cost{}, err
	}

	stop := watch(command.Process.Pid)
	err := command.Wait()
	wall, together := time.Since(began), stop()
	state := command.ProcessState

	return Cost{
		Wall:   wall,
		CPU:    state.UserTime() + state.SystemTime() + reapOrphans(),
		Memory: max(Peak(state), together),
	}, err
}

// Peak returns the most bytes that an ended process, or any one that it waited for, had resident.
func Peak(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss << 10 }

// forgetOwnPeak keeps this program's memory out of a child's peak, which Linux starts at that of its parent.
func forgetOwnPeak() error {
	const resetPeak = "5"

	debug.FreeOSMemory()

	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		return fmt.Errorf("resetting the peak of memory: %w", err)
	}

	return nil
}

// reapOrphans gives what a command left behind a second to end, and returns the CPU time of the processes that do.
func reapOrphans() (cpu time.Duration) {
	for until := time.Now().Add(time.Second); time.Now().Before(until); {
		var usage unix.Rusage

		switch pid, err := unix.Wait4(-1, nil, unix.WNOHANG, &usage); {
		case errors.Is(err, unix.ECHILD):
			return cpu
		case pid > 0:
			cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		default:
			time.Sleep(10 * time.Millisecond)
		}
	}

	return cpu
}
