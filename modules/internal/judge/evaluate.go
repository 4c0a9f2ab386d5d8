// Package judge has the module that applies evaluators to rows.
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/specs"
)

// Evaluate returns the module that gives each row a verdict.
func Evaluate() dag.Module {
	return dag.Module{
		Name:    "evaluate",
		Summary: "Gives each row a verdict by evaluators: hard rules, then quality, then human review.",
		Doc: "It adds `verdict` (`pass`, `partial`, `fail` or `undeterminable`), `violations` and `evaluations`, which has " +
			"each evaluator's own verdict, reason and steps. A failed rule is final, scores are never averaged, and " +
			"missing evidence is never a pass. [Evaluators](evaluators.md) describes the files.\n\n" +
			"A row is dropped only if a model judge gives no usable answer. A later run then asks again.",
		Example: "evaluators: [evaluators/refund-rules.yaml, evaluators/helpful.yaml]",
		Options: func() dag.Options { return &options{} },
	}
}

type options struct {
	Evaluators []string      `spec:"evaluators,required" doc:"The evaluators' files."`
	Reviews    specs.StepRef `spec:"reviews" doc:"A step whose rows are reviewers' decisions, such as read_reviews."`
	Seed       int64         `spec:"seed" doc:"Another seed draws other rows for review."`
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	var (
		all     = &panel{rehearsal: p.Checking()}
		reviews = planReviews(p, o.Reviews)
	)

	for i, file := range o.Evaluators {
		option := fmt.Sprint("evaluators.", i)

		e := load(p, option, file)
		if e == nil {
			continue
		}

		if slices.ContainsFunc(all.members, func(m member) bool { return m.Name == e.Name }) {
			p.Errorf(option, "two evaluators are named %q; leave one out, or change its `name`", e.Name)
		}

		until, err := comparableUntil(p, e)
		if err != nil {
			return nil, err
		}

		all.members = append(all.members, member{Evaluator: e, until: until, grader: o.bind(p, option, e, until, reviews)})
	}

	if len(all.members) < len(o.Evaluators) || !hasRoom(p, all) {
		return nil, nil
	}

	if o.Reviews.ID != "" && !slices.ContainsFunc(all.members, func(m member) bool { return m.Kind == evaluator.Human }) {
		p.Errorf("reviews", "no evaluator is of the kind human, so no decision would count")
	}

	slices.SortStableFunc(all.members, func(a, b member) int { return cmp.Compare(a.turn(), b.turn()) })

	return all.shape(p, reviews.load), nil
}

// load returns an evaluator on which the step then depends, or nil after a mistake.
func load(p dag.Planner, option, file string) *evaluator.Evaluator {
	e, err := evaluator.Load(file)

	switch problems, mistaken := errors.AsType[specs.Problems](err); {
	case mistaken:
		for _, problem := range problems {
			p.ErrorAt(problem.Pos, "%s", problem.Message)
		}
	case err != nil:
		p.Errorf(option, "%v", err)
	default:
		p.DependsOn(e.SHA256)
	}

	return e
}

func (o *options) bind(p dag.Planner, option string, e *evaluator.Evaluator, until time.Time, reviews *reviews) grader {
	switch e.Kind {
	case evaluator.Code:
		return bindCode(p, e)
	case evaluator.Human:
		return bindHuman(p, e, reviews, o.Seed)
	default:
		return bindModel(p, option, e, until)
	}
}

// comparableUntil returns when a judge's calibration expires. Only the warning depends on the day.
func comparableUntil(p dag.Planner, e *evaluator.Evaluator) (time.Time, error) {
	judge := standing.Judge{Name: e.Name, Version: e.Version, SHA256: e.SHA256, Model: e.Model}

	its, err := standing.Of(judge, p.Journal(standing.Topic, e.Name))
	if err != nil {
		return time.Time{}, err
	}

	if err := its.Refusal(); err != nil {
		p.ErrorAt(e.Locate("version"), "%v", err)
	} else if warning := its.Warning(time.Now()); warning != "" && e.AsksModel() {
		p.Warn(warning)
	}

	if !e.AsksModel() {
		return time.Time{}, nil
	}

	return its.Until, nil
}

// hasRoom reports whether the input lacks the columns that the step adds. To replace them could hide a failure.
func hasRoom(p dag.Planner, all *panel) bool {
	for _, name := range columns.Names(p.Schema()) {
		if slices.ContainsFunc(all.added(), func(field arrow.Field) bool { return strings.EqualFold(field.Name, name) }) {
			p.Errorf("evaluators", "the rows have a column %q, which would be lost; rename or remove it with `project`, or "+
				"list all evaluators in one step", name)

			return false
		}
	}

	return true
}

// added returns the columns that the step adds.
func (all *panel) added() []arrow.Field {
	if all.asksModel() {
		return append(evaluator.Schema().Fields(), label.Field(evaluator.VerdictColumn))
	}

	return evaluator.Schema().Fields()
}

// shape returns the step. It needs no [dag.Ask], and so no pass of its own, unless a model is asked.
func (all *panel) shape(p dag.Planner, prepare func(context.Context) error) dag.Shape {
	all.schema = columns.Extend(p.Schema(), all.added()...)
	reads, most := []string{}, 0

	for _, m := range all.members {
		reads, most = append(reads, m.reads()...), max(most, m.MaxTurns)
	}

	// A rule over a model's words gives a model's verdict.
	if follower, follows := p.(label.Planner); follows {
		follower.Computes("evaluators", map[string][]string{
			evaluator.VerdictColumn: reads, evaluator.ViolationsColumn: reads, evaluator.EvaluationsColumn: reads,
		})
	}

	if !all.asksModel() {
		return &dag.Map{Schema: all.schema, Reads: reads, Prepare: prepare, Apply: all.applyAtOnce}
	}

	return &dag.Ask{
		Schema: all.schema, Reads: reads, Prepare: prepare, Pose: all.pose, Apply: all.applyAnswers, MostCalls: most,
	}
}
