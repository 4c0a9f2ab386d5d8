package main

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// oneCore returns the start of a command that runs on the first of the cores that this program may use.
func oneCore() []string {
	var allowed unix.CPUSet

	first := 0

	if unix.SchedGetaffinity(0, &allowed) == nil {
		for !allowed.IsSet(first) {
			first++
		}
	}

	return []string{"taskset", "--cpu-list", strconv.Itoa(first)}
}
