package toolloop

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/program"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

// Command is a program that a model may run. Nothing that the model writes reaches it but on standard input.
type Command struct {
	Name, Description string

	// Argv is the program and its arguments.
	Argv []string

	// Dir is where it runs. If empty, that is the working directory.
	Dir string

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
	exit, err := program.Command{Argv: c.Argv, Dir: c.Dir, Env: c.Env, Timeout: c.Timeout}.Run(ctx, rowID, input)

	switch mishap, failed := errors.AsType[*program.Mishap](err); {
	case failed && mishap.TimedOut:
		return "", c.failure(ToolTimeout, mishap.What)
	case failed:
		return "", c.failure(ToolFailed, mishap.What)
	case err != nil:
		return "", err
	case !exit.Success:
		return "", wrongf("%s\n%s%s", exit.Status, exit.Stdout, exit.Stderr)
	default:
		return exit.Stdout, nil
	}
}

func (c Command) failure(reason, what string) error {
	return &llm.Failure{Reason: reason, Detail: "the command " + c.Name + " " + what}
}
