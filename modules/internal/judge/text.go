package judge

import (
	"context"
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/specs"
)

// textCheck holds a text to a JSON Schema, or to patterns.
type textCheck struct {
	text    dag.Expr
	allowed []string

	// isOutput says that the text is the default one, which counts as missing where it is blank.
	isOutput bool

	schema           *typed.Rules
	wanted, unwanted []*regexp.Regexp
}

func bindText(p dag.Planner, e *evaluator.Evaluator, c *evaluator.Check, key string) check {
	t, of := &textCheck{allowed: e.AllowGaps, isOutput: !c.Of.Given()}, c.Of
	if t.isOutput {
		of = specs.Expr{SQL: outputColumn, At: e.Locate(key)}
	}

	t.text, t.wanted, t.unwanted = p.Text(of), compile(c.MustMatch), compile(c.MustNotMatch)

	if c.Schema.Given() {
		t.schema, _ = typed.CompileRules(c.Schema.Text) // as loading has done before
	}

	return t
}

// compile takes patterns that loading has checked.
func compile(patterns []string) (compiled []*regexp.Regexp) {
	for _, pattern := range patterns {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}

	return compiled
}

func (t *textCheck) reads() []string { return t.text.Columns() }

func (t *textCheck) open(ctx context.Context, in dag.Batch, _ []int) (test, error) {
	texts, err := t.text.Eval(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	return func(row int, r run) evaluator.Result {
		switch text := columns.Spelled(texts, row); {
		case t.isOutput && isBlank(text):
			return unknown("the row has no output")
		case texts.IsNull(row):
			return unknown("the text is null")
		default:
			return t.test(text, r)
		}
	}, nil
}

func (t *textCheck) test(text string, r run) evaluator.Result {
	needed := needOf(t.reads())

	// What the record shows has happened, whatever else it lacks.
	if hashed := needed&needsText != 0 && r.isAbridged(); !hashed {
		if result, seen := t.findUnwanted(text, r); seen {
			return result
		}
	}

	if lack := r.lack(needed, t.allowed); lack != "" {
		return unknown("%s", lack)
	}

	result := t.findWanted(text)
	result.Steps = r.stepsBehind(t.reads())

	return result
}

func (t *textCheck) findUnwanted(text string, r run) (_ evaluator.Result, seen bool) {
	for _, pattern := range t.unwanted {
		match := pattern.FindStringIndex(text)
		if match == nil {
			continue
		}

		result := found(evaluator.Fail, "the text matches `%s`", pattern)
		if result.Steps = r.stepsOfOutput(); !slices.Equal(t.reads(), []string{outputColumn}) {
			result.Steps = r.stepsWith(text[match[0]:match[1]])
		}

		return result, true
	}

	return evaluator.Result{}, false
}

func (t *textCheck) findWanted(text string) evaluator.Result {
	if t.schema != nil {
		if breach := t.schema.Breach(text); breach != "" {
			return found(evaluator.Fail, "the text does not meet the schema: %s", breach)
		}

		return found(evaluator.Pass, "the text meets the schema")
	}

	for _, pattern := range t.wanted {
		if !pattern.MatchString(text) {
			return found(evaluator.Fail, "the text does not match `%s`", pattern)
		}
	}

	return found(evaluator.Pass, "the text is as the patterns ask")
}
