package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// outFolder is where a timed command writes.
const outFolder = "out"

// cost is what the rounds of one command took.
type cost struct {
	wall, cpu []time.Duration

	// memory is the peak of resident bytes. Linux counts this program's own peak so far as a child's too.
	memory []int64
}

// run times a command that writes to a new, empty outFolder.
func (c *cost) run(folder string, command *exec.Cmd) error {
	out := filepath.Join(folder, outFolder)
	if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o777)); err != nil {
		return err
	}

	began := time.Now()

	if err := runIn(folder, command); err != nil {
		return err
	}

	c.wall = append(c.wall, time.Since(began))
	c.cpu = append(c.cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	c.memory = append(c.memory, peakBytes(command.ProcessState))

	return nil
}

func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}

	return peak << 10
}

// output runs a command that is not timed, and returns what it printed.
func output(folder, program string, args ...string) ([]byte, error) {
	var printed bytes.Buffer

	command := exec.Command(program, args...)
	command.Stdout = &printed
	err := runIn(folder, command)

	return printed.Bytes(), err
}

func runIn(folder string, command *exec.Cmd) error {
	var complaints bytes.Buffer

	command.Dir, command.Stderr = folder, &complaints
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}

	return nil
}
