package toolloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/program"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

const (
	// RowVariable is the one in which a command finds the row's id.
	RowVariable = "ROWMILL_ROW_ID"

	// mostOutput bounds what is kept of each of a command's two streams.
	mostOutput = 1 << 20

	// pipeDelay is how long a process that a command has left behind may hold its streams open.
	pipeDelay = time.Second
)

// Command is a program that a model may run. Nothing that the model writes reaches it but on standard input.
type Command struct {
	Name, Description string

	// Argv is the program and its arguments.
	Argv []string

	// Schema is the JSON Schema of the object that it reads. Without one, that is empty.
	Schema string

	// Env names the variables that it gets, besides those that any program needs.
	Env []string

	Timeout time.Duration

	// Concurrency is how many of it may run at once.
	Concurrency int
}

// Tool returns the command as a tool. An error is about its Schema.
func (c Command) Tool() (*Tool, error) {
	schema := cmp.Or(c.Schema, parameters{}.schema())

	compiled, err := typed.Compile(schema)
	if err != nil {
		return nil, err
	}

	if gjson.Get(schema, "type").Str != "object" {
		return nil, errors.New("it must have `type: object`, as a tool's arguments are named")
	}

	slots := make(chan struct{}, c.Concurrency)

	run := func(ctx context.Context, s *session, arguments string) (string, error) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()

			return c.run(ctx, s.row.ID, arguments)
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}

	described := llm.Tool{Name: c.Name, Description: c.Description, Parameters: schema}

	return &Tool{Tool: described, schema: compiled, run: run}, nil
}

func (c Command) run(ctx context.Context, rowID, input string) (string, error) {
	if strings.ContainsRune(rowID, 0) {
		return "", c.failure(ToolFailed, "cannot be given an id with a NUL character in it")
	}

	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()

	var stdout, stderr capped

	cmd := exec.CommandContext(limited, c.Argv[0], c.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input+"\n"), &stdout, &stderr
	cmd.Env = append(program.Environment(c.Env), RowVariable+"="+rowID)
	cmd.WaitDelay = pipeDelay

	// Its group is killed also when the command has ended well.
	program.LeadGroup(cmd)

	err := cmd.Run()
	if cmd.Process != nil {
		_ = cmd.Cancel()
	}

	switch state := cmd.ProcessState; {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case limited.Err() != nil && (state == nil || !state.Exited()):
		return "", c.failure(ToolTimeout, "ran for more than "+c.Timeout.String()+"; raise its `timeout`")
	case state == nil:
		return "", fmt.Errorf("starting the command %s: %w", c.Name, err)
	case !state.Exited():
		return "", c.failure(ToolFailed, "was ended by a "+state.String())
	case errors.Is(err, exec.ErrWaitDelay):
		return "", c.failure(ToolFailed, "ended while a process that it started still had its output open")
	case !state.Success():
		return "", wrongf("%s\n%s%s", state, &stdout, &stderr)
	default:
		return stdout.String(), nil
	}
}

func (c Command) failure(reason, what string) error {
	return &llm.Failure{Reason: reason, Detail: "the command " + c.Name + " " + what}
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
