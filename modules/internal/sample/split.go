package sample

import (
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/draw"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Split returns the module that assigns rows to named splits.
func Split() dag.Module {
	return dag.Module{
		Name:    "split",
		Summary: "Assigns each group of rows to a named split, for good.",
		Doc: "Adds the column `split`, and drops nothing. A row's split is a function of `seed` and its `group` alone, " +
			"so a group keeps its split as the data grows, and in every release. The sizes are therefore near the " +
			"fractions, not equal to them.\n\n" +
			"The group is read as text, so `7` and `\"7\"` agree. Where it is null, the row's `_id` stands in. " +
			"Without `group`, trajectories are grouped by `task_id`, which keeps the trials of a task together, " +
			"and other rows stand alone.\n\n" +
			"The first 53 bits of the SHA-256 of `split:SEED:GROUP` give a point between 0 and 1. The splits divide " +
			"that range in the byte order of their names, so renaming one, or changing a fraction, can move groups. " +
			"A `sample` with the same seed is independent of the split.",
		Example: "group: task_id\nfractions: {tune: 0.8, validation: 0.1, holdout: 0.1}",
		Options: func() dag.Options { return &splitOptions{} },
	}
}

type splitOptions struct {
	Group     specs.Expr         `spec:"group" doc:"Rows with equal values get the same split."`
	Fractions map[string]float64 `spec:"fractions,required" min:"0" max:"1" doc:"Each split's share. They add up to 1."`
	Seed      int64              `spec:"seed" doc:"Another seed gives other splits."`
}

func (o *splitOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if p.Schema().HasField(trajectory.SplitColumn) {
		p.Warn("the rows have a `split` already, and this step replaces it; leave the step out to keep theirs")
	}

	s := &splitter{
		seed:   o.Seed,
		parts:  o.parts(p),
		group:  p.Text(o.groupIn(p.Schema())),
		schema: columns.Extend(p.Schema(), columns.Field(trajectory.SplitColumn, arrow.BinaryTypes.String)),
	}

	return &dag.Map{Schema: s.schema, Reads: s.group.Columns(), Apply: s.apply}, nil
}

func (o *splitOptions) groupIn(schema *arrow.Schema) specs.Expr {
	switch {
	case o.Group.Given():
		return o.Group
	case trajectory.Is(schema) && schema.HasField(trajectory.TaskColumn):
		return specs.Expr{SQL: trajectory.TaskColumn}
	default:
		return specs.Expr{SQL: dag.ID}
	}
}

// part is a split. It takes the points below end that no earlier part takes.
type part struct {
	name string
	end  float64
}

func (o *splitOptions) parts(p dag.Planner) []part {
	var (
		parts []part
		sum   float64
	)

	fit, taken := regexp.MustCompile(`^\w{1,64}$`), map[string]string{}

	for _, name := range slices.Sorted(maps.Keys(o.Fractions)) {
		if !fit.MatchString(name) {
			p.Errorf("fractions."+name, "the split %q goes into file names: use up to 64 letters, digits and _", name)
		} else if twin := taken[strings.ToLower(name)]; twin != "" {
			p.Errorf("fractions."+name, "the splits %q and %q differ only in case, which file names may not", twin, name)
		}

		taken[strings.ToLower(name)] = name

		if o.Fractions[name] > 0 {
			sum += o.Fractions[name]
			parts = append(parts, part{name: name, end: sum})
		}
	}

	if math.Abs(sum-1) > 1e-9 {
		p.Errorf("fractions", "the fractions add up to %.10g, not 1", sum)

		return nil
	}

	parts[len(parts)-1].end = 1

	return parts
}

type splitter struct {
	seed   int64
	parts  []part
	group  dag.Expr
	schema *arrow.Schema
}

func (s *splitter) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	values, err := s.group.Eval(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	groups, names := values.(*array.String), array.NewStringBuilder(memory.DefaultAllocator)

	for row := range in.Len() {
		group := in.ID(row)
		if groups.IsValid(row) {
			group = groups.Value(row)
		}

		point := draw.NewTicket("split", s.seed, group).Point()
		names.Append(s.parts[slices.IndexFunc(s.parts, func(p part) bool { return point < p.end })].name)
	}

	return columns.Assemble(s.schema, in.Rows(), map[string]arrow.Array{trajectory.SplitColumn: names.NewArray()}), nil
}
