// Package timed measures what a whole command costs, with all the processes that it starts.
package timed

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// Cost is what one run of a command took.
type Cost struct {
	Wall, CPU time.Duration

	// Memory is the peak of resident bytes.
	Memory int64
}

// Run runs a command to its end. On Linux its cost includes that of processes which it did not wait for, so the caller
// must have no other child that ends meanwhile. If it fails, the error quotes what it wrote to standard error.
func Run(command *exec.Cmd) (Cost, error) {
	var complaints bytes.Buffer

	command.Stderr = &complaints

	cost, err := measure(command)
	if err != nil {
		return cost, fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}

	return cost, nil
}

// Median returns the middle one of some values, or the larger of the two in the middle.
func Median[T ~int64 | ~float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
