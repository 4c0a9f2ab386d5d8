// Package process names a running process, so that another on the same machine can tell whether it has ended.
package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// ID names a process.
type ID struct {
	Host string `json:"host"`

	// Space tells the containers and the boots of a host apart, as each numbers its processes anew.
	Space string `json:"space,omitempty"`
	PID   int    `json:"pid"`

	// Start tells it from a later process with the same number. Only Linux has it and Space.
	Start string `json:"start,omitempty"`
}

// Self returns the ID of this process.
func Self() ID {
	return Of(os.Getpid())
}

// Of returns the ID of a process on this machine.
func Of(pid int) ID {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	_, start := status(pid)

	return ID{Host: host, Space: string(bytes.TrimSpace(boot)) + namespace, PID: pid, Start: start}
}

// Local reports whether the process is among those that this one can see.
func (id ID) Local() bool {
	self := Self()

	return id.Host == self.Host && id.Space == self.Space && id.PID > 0
}

// Alive reports whether a Local process has yet to end.
func (id ID) Alive() bool {
	if state, start := status(id.PID); start != "" {
		const zombie, dead = "Z", "X"

		return start == id.Start && state != zombie && state != dead
	}

	found, err := os.FindProcess(id.PID)
	if err != nil {
		return false
	}
	defer found.Release() //nolint:errcheck // It only frees a handle.

	// The signal 0 is never delivered.
	return !errors.Is(found.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// status returns a process's state and the time of its start, if /proc has them.
func status(pid int) (state, start string) {
	// The fields are counted from the one after the program's name, which may hold spaces and parentheses.
	const startField = 19

	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))

	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startField {
		return "", ""
	}

	return fields[0], fields[startField]
}
