// Package reward has the modules that score runs, and that hold those scores against verified outcomes.
package reward

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/rownumber"
	"github.com/rowmill/rowmill/specs"
)

// TermsColumn holds the terms of a reward.
const TermsColumn = "reward_terms"

// Bad is the reason for which a row is lost if its reward or a cost is no finite number.
const Bad = "bad_reward"

const (
	rewardColumn = trajectory.RewardColumn

	// versionDigits is how many hexadecimal digits of the definitions' hash make a version.
	versionDigits = 16
)

// Module returns the reward module.
func Module() dag.Module {
	return dag.Module{
		Name:    "reward",
		Summary: "Adds a reward that is the sum of named terms, and named costs that stay apart from it.",
		Doc: "Adds `reward`, `reward_terms`, `costs` and `cost_names` in the order given, and `reward_version`, a hash " +
			"of the definitions. A term may read the `reward` that it replaces. A row with a null, NaN or infinite term " +
			"or cost is lost as `bad_reward`; `CASE`, `if`, `greatest` and `least` do not hide a null here, and " +
			"`coalesce` supplies a default. A reward that comes of a model-labelled column is marked by `reward_by`. " +
			"See [Rewards](rewards.md).",
		Example: "terms:\n  solved: 10 * reward\n  length: -0.1 * len(tool_calls)\n" +
			"costs:\n  failed_calls: len([c FOR c IN tool_calls IF c.status = 'error'])",
		Options: func() dag.Options { return &options{} },
	}
}

type options struct {
	Terms map[string]specs.Expr `spec:"terms,required" doc:"A map from name to expression. The reward is their sum."`
	Costs specs.Columns         `spec:"costs" doc:"A map from name to expression, in the order of their limits."`
}

func (o *options) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	s := &scorer{}

	// A spec's hash ignores the order of terms, so neither their sum nor their struct may follow it.
	for _, name := range slices.Sorted(maps.Keys(o.Terms)) {
		if err := s.terms.bind(ctx, p, "term", name, o.Terms[name]); err != nil {
			return nil, err
		}
	}

	for _, cost := range o.Costs {
		if !cost.Expr.Given() {
			cost.Expr = specs.Expr{SQL: `"` + strings.ReplaceAll(cost.Name, `"`, `""`) + `"`, At: cost.At}
		}

		if err := s.costs.bind(ctx, p, "cost", cost.Name, cost.Expr); err != nil {
			return nil, err
		}
	}

	if len(o.Costs) == 0 && p.Schema().HasField(policy.CostsColumn) {
		p.Warn("the rows' `costs` are replaced by an empty list, as this step names none; to keep one, name it under " +
			"`costs`, as in `secrets: costs[1]`")
	}

	s.version = label.Hash(slices.Concat(s.terms.definitions(), s.costs.definitions())...)[:versionDigits]
	p.DependsOn(s.version)

	s.schema = columns.Extend(withoutMark(p.Schema()), s.fields()...)

	reads := s.followLabels(p, slices.Concat([]string{}, s.terms.reads(), s.costs.reads()))

	return &dag.Map{Schema: s.schema, Reads: reads, Apply: s.apply}, nil
}

// withoutMark removes what says that a model wrote the reward which is being replaced.
func withoutMark(schema *arrow.Schema) *arrow.Schema {
	if !label.Is(schema, rewardColumn) {
		return schema
	}

	isMark := func(field arrow.Field) bool { return field.Name == label.By(rewardColumn) }

	return arrow.NewSchema(slices.DeleteFunc(schema.Fields(), isMark), nil)
}

type scorer struct {
	terms, costs signals
	version      string
	schema       *arrow.Schema

	// judged says that the reward comes of a model's words. Their mark is the column judgeMark, if the rows have it.
	judged    bool
	judgeMark string
}

func (s *scorer) fields() []arrow.Field {
	terms := make([]arrow.Field, len(s.terms))
	for i, term := range s.terms {
		terms[i] = columns.Field(term.name, arrow.PrimitiveTypes.Float64)
	}

	return []arrow.Field{
		columns.Field(rewardColumn, arrow.PrimitiveTypes.Float64),
		columns.Field(policy.CostsColumn, columns.ListOf(arrow.PrimitiveTypes.Float64)),
		columns.Field(policy.CostNamesColumn, columns.ListOf(arrow.BinaryTypes.String)),
		columns.Field(TermsColumn, arrow.StructOf(terms...)),
		columns.Field(policy.VersionColumn, arrow.BinaryTypes.String),
	}
}

// followLabels marks a reward that comes of a model's words, and returns the columns that are then read.
func (s *scorer) followLabels(p dag.Planner, reads []string) []string {
	follower, ok := p.(label.Planner)
	if !ok {
		return reads
	}

	sources := map[string][]string{
		rewardColumn: s.terms.reads(), TermsColumn: s.terms.reads(), policy.CostsColumn: s.costs.reads(),
		policy.CostNamesColumn: nil, policy.VersionColumn: nil,
	}

	origin, mark := follower.Behind(s.terms.reads()), label.Field(rewardColumn)
	if s.judged = origin != ""; s.judged {
		if label.Is(p.Schema(), origin) {
			s.judgeMark = label.By(origin)
			mark.Type = p.Schema().Field(columns.Index(p.Schema(), s.judgeMark)).Type
			reads = append(reads, s.judgeMark)
		}

		s.schema, sources[mark.Name] = columns.Extend(s.schema, mark), s.terms.reads()
	}

	follower.Computes("terms", sources)

	return reads
}

func (s *scorer) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	terms, err := s.terms.eval(ctx, in)
	if err != nil {
		return nil, err
	}

	costs, err := s.costs.eval(ctx, in)
	if err != nil {
		return nil, err
	}

	out := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(s.fields(), nil))

	for row := range in.Len() {
		if sum := s.appendRow(out, row, terms, costs); !rownumber.Finite(sum) {
			in.Drop(row, dag.Drop{Reason: Bad, Fault: true, Detail: "the sum of the terms is infinite"})
		}
	}

	added := columns.ByName(out.NewRecordBatch())
	if s.judged {
		added[label.By(rewardColumn)] = s.marks(in)
	}

	return columns.Assemble(s.schema, in.Rows(), added), nil
}

// appendRow appends one value to each of the fields, and returns the reward.
func (s *scorer) appendRow(out *array.RecordBuilder, row int, terms, costs []*array.Float64) (sum float64) {
	values, names := out.Field(1).(*array.ListBuilder), out.Field(2).(*array.ListBuilder)
	values.Append(true)
	names.Append(true)

	for i, cost := range costs {
		values.ValueBuilder().(*array.Float64Builder).Append(cost.Value(row))
		names.ValueBuilder().(*array.StringBuilder).Append(s.costs[i].name)
	}

	byName := out.Field(3).(*array.StructBuilder)
	byName.Append(true)

	for i, term := range terms {
		sum += term.Value(row)
		byName.FieldBuilder(i).(*array.Float64Builder).Append(term.Value(row))
	}

	out.Field(0).(*array.Float64Builder).Append(sum)
	out.Field(4).(*array.StringBuilder).Append(s.version)

	return sum
}

// marks returns those of the judge, or else ones that say no more than that there was a model.
func (s *scorer) marks(in dag.Batch) arrow.Array {
	if s.judgeMark != "" {
		return columns.Named(in.Rows(), s.judgeMark)
	}

	marks := label.NewBuilder("")
	for range in.Len() {
		marks.Append("")
	}

	return marks.NewArray()
}

// flaw says why a value is no finite number, or nothing if it is one.
func flaw(values *array.Float64, row int) string {
	switch {
	case values.IsNull(row):
		return "is null, or needs a value that is null or NaN"
	case !rownumber.Finite(values.Value(row)):
		return fmt.Sprintf("is %v", values.Value(row))
	default:
		return ""
	}
}
