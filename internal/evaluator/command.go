package evaluator

import (
	"context"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/program"
)

// Command returns one of the evaluator's programs, as it is run in the evaluator's folder.
func (e *Evaluator) Command(p *Program) program.Command {
	argv := slices.Clone(p.Command)
	argv[0] = program.From(e.Path("."), argv[0])

	return program.Command{Argv: argv, Dir: e.Path("."), Env: p.Env, Timeout: time.Duration(p.Timeout)}
}

// Witness tells what came of a check's command about a row, as [program.Command.Run] did when the row's state was
// still there. The check is named by its evaluator and its key, such as "checks.0".
type Witness func(ctx context.Context, rowID, evaluator, key string) (program.Exit, error)

type witnessKey struct{}

// WithWitness returns a context in which `evaluate` asks a witness, and runs no check's command. It is no option or
// column, so that neither a spec nor a row can stand in for a command.
func WithWitness(ctx context.Context, w Witness) context.Context {
	return context.WithValue(ctx, witnessKey{}, w)
}

// WitnessOf returns the witness of a context, or nil.
func WitnessOf(ctx context.Context) Witness {
	w, _ := ctx.Value(witnessKey{}).(Witness)

	return w
}
