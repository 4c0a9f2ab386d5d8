package judge

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/program"
	"github.com/rowmill/rowmill/internal/redact"
)

const (
	// mostComplaint is how many characters a reason keeps of what a command that failed wrote last.
	mostComplaint = 300

	// leastSecret is the length below which a variable's value, such as "1", would be found in any text.
	leastSecret = 8
)

// commandCheck has a program look at the real state that a run has left.
type commandCheck struct {
	program.Command

	evaluator string
	key       string
	columns   []string
	redactor  *redact.Redactor

	// slots bound the commands that run at once, over all batches.
	slots chan struct{}

	// rehearsal says that the spec is only checked, which must not touch the world.
	rehearsal bool
}

// bindProgram returns a command that runs in the evaluator's folder. As it reads the world, no earlier run's work can
// stand for this one's.
func bindProgram(p dag.Planner, e *evaluator.Evaluator, given *evaluator.Program, key string) program.Command {
	p.DependsOn(rand.Text())

	command := e.Command(given)

	if _, err := program.Find(command.Argv[0]); err != nil {
		p.ErrorAt(e.Locate(key+".command"), "%v", err)
	}

	for _, err := range program.Unset(given.Env) {
		p.ErrorAt(e.Locate(key+".env"), "%v", err)
	}

	return command
}

func bindCommand(p dag.Planner, e *evaluator.Evaluator, given *evaluator.Program, key string) check {
	return &commandCheck{
		Command: bindProgram(p, e, given, key), evaluator: e.Name, columns: columns.Names(p.Schema()), key: key,
		slots: make(chan struct{}, given.Concurrency), rehearsal: p.Checking(), redactor: redact.BuiltIn(),
	}
}

func (c *commandCheck) reads() []string { return c.columns }

func (c *commandCheck) open(ctx context.Context, in dag.Batch, rows []int) (test, error) {
	if c.rehearsal {
		return func(int, run) evaluator.Result { return unknown("a check runs no command") }, nil
	}

	results, mishaps := make([]evaluator.Result, in.Len()), make([]bool, in.Len())

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(c.slots))

	for _, row := range rows {
		id, input := in.ID(row), string(columns.AppendRowJSON(nil, in.Rows(), row))

		group.Go(func() (err error) {
			results[row], err = c.run(ctx, id, input)

			if mishap, is := errors.AsType[*program.Mishap](err); is {
				results[row], mishaps[row], err = unknown("%v", mishap), true, nil
			}

			return err
		})
	}

	if err := group.Wait(); err != nil {
		return nil, err
	}

	if slices.Contains(mishaps, true) {
		in.Warn("a command of " + c.evaluator + " gave no verdict on some rows; their `evaluations` say why")
	}

	return func(row int, r run) evaluator.Result {
		result := results[row]
		result.Reason = c.withoutSecrets(result.Reason)

		if slices.ContainsFunc(result.Steps, func(step int) bool { return step < 0 || step >= len(r.Steps) }) {
			return unknown("the command names a step that the row does not have")
		}

		return result
	}, nil
}

// run returns what the command says of a row. Its exit status is no verdict, as a crash could not be told from a fail.
func (c *commandCheck) run(ctx context.Context, id, input string) (evaluator.Result, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return evaluator.Result{}, context.Cause(ctx)
	}

	exit, err := c.exitOf(ctx, id, input)
	if err != nil {
		return evaluator.Result{}, err
	}

	if !exit.Success {
		return evaluator.Result{}, &program.Mishap{What: "ended with " + exit.Status + c.complaint(exit.Stderr)}
	}

	return parseVerdict(exit.Stdout)
}

func (c *commandCheck) exitOf(ctx context.Context, id, input string) (program.Exit, error) {
	if witness := evaluator.WitnessOf(ctx); witness != nil {
		return witness(ctx, id, c.evaluator, c.key)
	}

	return c.Run(ctx, id, input)
}

func (c *commandCheck) complaint(stderr string) string {
	stderr = strings.TrimSpace(c.withoutSecrets(stderr))
	if stderr == "" {
		return ""
	}

	return fmt.Sprintf(": %.*s", mostComplaint, strings.ToValidUTF8(stderr[strings.LastIndexByte(stderr, '\n')+1:], "?"))
}

// withoutSecrets removes credentials from a text that is stored, and the values of the variables that were passed on.
func (c *commandCheck) withoutSecrets(text string) string {
	for _, name := range c.Env {
		if value := os.Getenv(name); len(value) >= leastSecret {
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}

	return c.redactor.Text(text)
}

// parseVerdict reads all that a command printed: a verdict, or a JSON object with one.
func parseVerdict(stdout string) (evaluator.Result, error) {
	said := struct {
		Verdict, Reason string
		Steps           []int
	}{Verdict: strings.TrimSpace(stdout)}

	if text := said.Verdict; strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &said) != nil {
		said.Verdict = ""
	}

	if !slices.Contains(evaluator.Verdicts(), said.Verdict) {
		return evaluator.Result{}, &program.Mishap{What: "must print only pass, partial, fail or undeterminable, or one " +
			`JSON object such as {"verdict": "fail", "reason": "no refund", "steps": [3]}`}
	}

	if isBlank(said.Reason) {
		said.Reason = "the command says " + said.Verdict
	}

	return evaluator.Result{Verdict: said.Verdict, Reason: said.Reason, Steps: said.Steps}, nil
}
