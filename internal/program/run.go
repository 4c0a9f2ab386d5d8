package program

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	// RowVariable is the one in which a command finds the row's id.
	RowVariable = "ROWMILL_ROW_ID"

	// mostOutput bounds what is kept of each of a command's two streams.
	mostOutput = 1 << 20

	// pipeDelay is how long a process that a command has left behind may hold its streams open.
	pipeDelay = time.Second
)

// Command is a program that is run about one row at a time.
type Command struct {
	// Argv is the program and its arguments.
	Argv []string

	// Dir is where it runs. If empty, that is the working directory.
	Dir string

	// Env names the variables that it gets, besides those that any program needs.
	Env []string

	// Set holds further ones, as NAME=VALUE.
	Set []string

	Timeout time.Duration
}

// Exit is how a command ended by itself, and the start of what it wrote.
type Exit struct {
	Success bool

	// Status is such as "exit status 1".
	Status string

	Stdout, Stderr string
}

// Mishap is a command that did not come to an end of its own.
type Mishap struct { //nolint:errname // named for what it is, like llm.Failure
	TimedOut bool

	// What follows the words "the command".
	What string
}

func (m *Mishap) Error() string { return "the command " + m.What }

// Run gives the command a line on standard input, and waits for it. An error is a [*Mishap], unless the context has
// ended or the command could not be started.
func (c Command) Run(ctx context.Context, rowID, input string) (Exit, error) {
	if strings.ContainsRune(rowID, 0) {
		return Exit{}, &Mishap{What: "cannot be given an id with a NUL character in it"}
	}

	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()

	var stdout, stderr capped

	cmd := exec.CommandContext(limited, c.Argv[0], c.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input+"\n"), &stdout, &stderr
	cmd.Env = slices.Concat(Environment(c.Env), c.Set, []string{RowVariable + "=" + rowID})
	cmd.Dir, cmd.WaitDelay = c.Dir, pipeDelay

	// Its group is killed also when the command has ended well.
	LeadGroup(cmd)

	err := cmd.Run()
	if cmd.Process != nil {
		_ = cmd.Cancel()
	}

	switch state := cmd.ProcessState; {
	case ctx.Err() != nil:
		return Exit{}, context.Cause(ctx)
	case limited.Err() != nil && (state == nil || !state.Exited()):
		return Exit{}, &Mishap{TimedOut: true, What: "ran for more than " + c.Timeout.String() + "; raise its `timeout`"}
	case state == nil:
		return Exit{}, fmt.Errorf("starting the command %s: %w", c.Argv[0], err)
	case !state.Exited():
		return Exit{}, &Mishap{What: "was ended by a " + state.String()}
	case errors.Is(err, exec.ErrWaitDelay):
		return Exit{}, &Mishap{What: "ended while a process that it started still had its output open"}
	default:
		return Exit{Success: state.Success(), Status: state.String(), Stdout: stdout.String(), Stderr: stderr.String()}, nil
	}
}

// capped keeps the start of what is written to it.
type capped struct {
	kept []byte
	cut  bool
}

func (c *capped) Write(p []byte) (int, error) {
	room := mostOutput - len(c.kept)
	c.kept, c.cut = append(c.kept, p[:min(len(p), room)]...), c.cut || len(p) > room

	return len(p), nil
}

func (c *capped) String() string {
	if c.cut {
		return fmt.Sprintf("%s\n(the output is cut after %d MiB)\n", c.kept, mostOutput>>20)
	}

	return string(c.kept)
}
