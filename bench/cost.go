package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rowmill/rowmill/bench/internal/timed"
)

// outFolder is where a timed command writes.
const outFolder = "out"

// cost is what the rounds of one command took.
type cost struct {
	wall, cpu []time.Duration
	memory    []int64
}

// run times a command that writes to a new, empty outFolder.
func (c *cost) run(folder string, command *exec.Cmd) error {
	out := filepath.Join(folder, outFolder)
	if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o777)); err != nil {
		return err
	}

	command.Dir = folder

	took, err := timed.Run(command)
	c.wall, c.cpu, c.memory = append(c.wall, took.Wall), append(c.cpu, took.CPU), append(c.memory, took.Memory)

	return err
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
