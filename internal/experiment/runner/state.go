package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/program"
	"github.com/rowmill/rowmill/specs"
)

// stateCheck is an evaluator's command. It runs as soon as a trial has ended, and never again: later the state may
// be another trial's, or gone.
type stateCheck struct {
	program.Command

	name  string
	slots chan struct{}
}

func checkName(evaluator, key string) string { return evaluator + " " + key }

// checked is what came of a state check.
type checked struct {
	Success bool   `json:"success,omitempty"`
	Status  string `json:"status,omitempty"`
	Stdout  string `json:"stdout,omitempty"`
	Stderr  string `json:"stderr,omitempty"`

	// Mishap is as in [program.Mishap], if the command did not end by itself.
	Mishap string `json:"mishap,omitempty"`
}

func (r *run) loadEvaluators() error {
	for _, file := range r.Evaluators {
		e, err := evaluator.Load(file)
		if err != nil {
			return err
		}

		if len(e.Commands) > 0 {
			return specs.Problems{{Pos: e.Locate("commands"), Message: "a judge would run these commands when the state " +
				"of a trial is gone; check that in a code evaluator, or show the judge the column final_state"}}
		}

		r.evaluators = append(r.evaluators, e)

		for at, check := range e.Checks {
			if len(check.Command) > 0 {
				r.checks = append(r.checks, &stateCheck{
					e.Command(&check.Program), checkName(e.Name, fmt.Sprint("checks.", at)),
					make(chan struct{}, check.Concurrency),
				})
			}
		}
	}

	return nil
}

// checkState gives a trial's row to each command, as `evaluate` would.
func (r *run) checkState(
	ctx context.Context, t trial, rec *record, variables []string, redact func(string) string,
) (map[string]checked, error) {
	if len(r.checks) == 0 {
		return nil, nil
	}

	w := r.newRowWriter()
	if err := w.add(t, rec, t.item.Row); err != nil {
		return nil, err
	}

	row, _ := w.flush(t.item.Rows)
	input, all := string(columns.AppendRowJSON(nil, row, 0)), map[string]checked{}

	for _, check := range r.checks {
		exit, err := check.run(ctx, r.rowID(t), input, variables)

		if mishap, is := errors.AsType[*program.Mishap](err); is {
			all[check.name] = checked{Mishap: mishap.What}
		} else if err != nil {
			return nil, err
		} else {
			all[check.name] = checked{exit.Success, exit.Status, redact(exit.Stdout), redact(exit.Stderr), ""}
		}
	}

	return all, nil
}

func (c *stateCheck) run(ctx context.Context, rowID, input string, variables []string) (program.Exit, error) {
	if !acquire(ctx, c.slots) {
		return program.Exit{}, context.Cause(ctx)
	}
	defer func() { <-c.slots }()

	command := c.Command
	command.Set = variables

	return command.Run(ctx, rowID, input)
}

// witness returns one that tells `evaluate` what the commands found at the time.
func (r *run) witness() evaluator.Witness {
	trials := r.byRowID()

	return func(ctx context.Context, rowID, evaluator, key string) (program.Exit, error) {
		rec, err := r.reload(ctx, trials[rowID])
		if err != nil {
			return program.Exit{}, err
		}

		switch c, found := rec.Checks[checkName(evaluator, key)]; {
		case !found:
			return program.Exit{}, &program.Mishap{What: "was not there when the trial ended"}
		case c.Mishap != "":
			return program.Exit{}, &program.Mishap{What: c.Mishap}
		default:
			return program.Exit{Success: c.Success, Status: c.Status, Stdout: c.Stdout, Stderr: c.Stderr}, nil
		}
	}
}
