package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// Vet is [Engine.Check] for a spec that will run later, and maybe elsewhere. An input that cannot be had here and now
// gives a warning, and the steps that take its rows are checked as far as that needs no columns.
func (e *Engine) Vet(ctx context.Context, spec *specs.Spec, found specs.Problems) (warnings []string, _ error) {
	for surveys := newSurveys(e.Threads); ; surveys.widen() {
		c := &compiler{engine: e, surveys: surveys, problems: slices.Clone(found), checking: true, window: spec.Window}
		steps := c.order(c.resolve(spec))

		for _, s := range steps {
			if err := c.vet(ctx, s); err != nil {
				return nil, err
			}
		}

		c.checkWindow(spec, steps)
		c.checkPurposes(steps)

		if err := c.checkSinks(ctx, steps); err != nil {
			return nil, err
		}

		if len(c.problems) == 0 || !surveys.worthWidening() {
			return c.warnings, c.problems.Err()
		}
	}
}

func (c *compiler) vet(ctx context.Context, s *step) error {
	before := len(c.problems)
	c.absent = nil

	var lacks []string

	if err := c.plan(ctx, s); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if failure, failed := errors.AsType[*stepError](err); failed {
		lacks = append(lacks, failure.cause.Error())
	}

	for _, problem := range c.absent {
		lacks = append(lacks, problem.Message)
	}

	for _, lack := range lacks {
		c.warnings = append(c.warnings, fmt.Sprintf("%s: no columns are checked from here on, as %s", s.ID, lack))
	}

	if len(lacks) > 0 {
		own := slices.DeleteFunc(c.problems[before:], func(p specs.Problem) bool { return slices.Contains(c.absent, p) })
		c.problems, s.operators = c.problems[:before+len(own)], nil
	}

	if s.broken || len(c.problems) > before || len(s.operators) > 0 && s.outage == nil {
		return nil
	}

	return c.screenSQL(ctx, s)
}

// screenSQL finds the mistakes in a step's SQL that no columns could mend.
func (c *compiler) screenSQL(ctx context.Context, s *step) error {
	screen := c.engine.sql.ScreenExpr
	if s.takes() == dag.Separate {
		screen = c.engine.sql.ScreenQuery
	}

	for _, expr := range s.Exprs(s.module.Options()) {
		err := screen(ctx, expr.SQL)
		if mistake, mistaken := errors.AsType[*duck.Mistake](err); mistaken {
			c.problems.Addf(expr.At, "%s", mistake.Message)
		} else if err != nil {
			return err
		}
	}

	return nil
}

// isAbsence reports whether a part of a mistake's message is an error which says that some input cannot be had.
func isAbsence(part any) bool {
	err, _ := part.(error)

	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, lake.ErrUnknown)
}
