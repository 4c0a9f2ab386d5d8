package rl

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/specs"
)

// promptLayout is the columns that verl reads. TRL's GRPO reads `prompt`, and hands the rest to reward functions.
// verl hands them only the ground truth and `extra_info`, so further columns stand both there and at the top.
type promptLayout struct {
	schema, provenance *arrow.Schema
	own                layout.Table[prompt]

	// extra holds the further columns.
	extra []extraColumn

	rewardModel, extraInfo *arrow.StructType
}

type extraColumn struct {
	arrow.Field

	expr dag.Expr
}

// The positions in promptLayout.own. The first ones are columns, and the rest are parts of structs.
const (
	styleAt = iota + 2
	infoFrom
)

func text[T any](name string, of func(*T) string) layout.Field[T] {
	return layout.Derived(name, layout.NullIfZero(layout.Text()), of)
}

func ownColumns(dataSource string) layout.Table[prompt] {
	turn := layout.Struct(
		layout.Derived("role", layout.Text(), func(m **trajectory.Message) string { return message.TemplateRole(*m) }),
		layout.Derived("content", layout.Text(), func(m **trajectory.Message) string { return (*m).Content }))

	return layout.NewTable(
		layout.Of("prompt", layout.List(turn), func(p *prompt) *[]*trajectory.Message { return &p.messages }),
		text("data_source", func(*prompt) string { return dataSource }),
		text("style", func(*prompt) string { return "rule" }),

		// It tells tasks apart, whatever their order, and is exact as a float.
		layout.Derived("index", layout.Int[int64](), func(p *prompt) int64 { return int64(xxh3.Hash(p.key()) >> 11) }),
		text(trajectory.TenantColumn, func(p *prompt) string { return p.task.Tenant }),
		text(trajectory.TaskColumn, func(p *prompt) string { return p.task.ID }),
		text("tools", func(p *prompt) string { return p.tools }),
	)
}

// takenByTrainers names what verl or TRL would read in another sense, or pass to a reward function twice.
const takenByTrainers = "prompts completions completion_ids trainer_state log_extra log_metric environments " +
	"image images videos audios raw_prompt tools_kwargs interaction_kwargs need_tools_kwargs reward_model extra_info"

func planLayout(
	p dag.Planner, reading *intake.Intake, dataSource string, truth arrow.DataType, listed specs.Columns,
) *promptLayout {
	l := &promptLayout{own: ownColumns(dataSource), provenance: arrow.NewSchema(reading.ProvenanceFields(), nil)}
	own, provenance := l.own.Schema().Fields(), l.provenance.Fields()

	taken := slices.Concat(strings.Fields(takenByTrainers), columns.Names(l.own.Schema()),
		columns.Names(l.provenance))

	var extra []arrow.Field

	for i, column := range listed {
		option, expr := "columns."+column.Name, column.Expr
		if !expr.Given() {
			option, expr = "columns."+strconv.Itoa(i), specs.Expr{SQL: quoted(column.Name), At: column.At}
		}

		if slices.Contains(taken, strings.ToLower(column.Name)) {
			p.Errorf(option, "the name %q is taken in this export; give the column another, as in {NAME: EXPR}", column.Name)

			continue
		}

		bound := p.Expr(expr)
		field := columns.Field(column.Name, bound.Type())
		l.extra, extra = append(l.extra, extraColumn{field, bound}), append(extra, field)
		taken = append(taken, strings.ToLower(column.Name))
	}

	l.rewardModel = arrow.StructOf(own[styleAt], columns.Field("ground_truth", truth))
	l.extraInfo = arrow.StructOf(slices.Concat(own[infoFrom:], extra)...)
	l.schema = arrow.NewSchema(slices.Concat(own[:styleAt],
		[]arrow.Field{columns.Field("reward_model", l.rewardModel), columns.Field("extra_info", l.extraInfo)},
		extra, provenance), nil)

	return l
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// write writes the prompts, which are of those rows and have those ground truths.
func (l *promptLayout) write(
	ctx context.Context, rows arrow.RecordBatch, truths arrow.Array, prompts []*prompt, out dag.Shards,
) error {
	extra := make([]arrow.Array, len(l.extra))

	for i, column := range l.extra {
		var err error
		if extra[i], err = column.expr.Eval(ctx, rows); err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
	}

	for _, p := range prompts {
		p.CountWithdrawn(out)
		out.Measure(about.Bytes, p.size)
	}

	for len(prompts) > 0 {
		split := prompts[0].Split
		others := func(p *prompt) bool { return p.Split != split }

		if err := out.WriteRows(split, l.build(slices.DeleteFunc(slices.Clone(prompts), others), truths, extra)); err != nil {
			return err
		}

		prompts = slices.DeleteFunc(prompts, func(p *prompt) bool { return !others(p) })
	}

	return nil
}

func (l *promptLayout) build(prompts []*prompt, truths arrow.Array, extra []arrow.Array) arrow.RecordBatch {
	built := array.NewRecordBuilder(memory.DefaultAllocator, l.own.Schema())
	provenance := array.NewRecordBuilder(memory.DefaultAllocator, l.provenance)
	positions := make([]int, len(prompts))

	for i, p := range prompts {
		l.own.Append(built, p)
		p.AppendProvenance(provenance.Fields())
		positions[i] = p.at
	}

	take := func(values arrow.Array) arrow.Array { return columns.Take(batchOf(values), positions).Column(0) }

	own, taken := built.NewRecordBatch().Columns(), make([]arrow.Array, len(extra))
	for i, values := range extra {
		taken[i] = take(values)
	}

	structs := []arrow.Array{
		structOf(l.rewardModel, own[styleAt], take(truths)), structOf(l.extraInfo, slices.Concat(own[infoFrom:], taken)...),
	}

	return array.NewRecordBatch(l.schema,
		slices.Concat(own[:styleAt], structs, taken, provenance.NewRecordBatch().Columns()), int64(len(prompts)))
}

func structOf(t *arrow.StructType, fields ...arrow.Array) arrow.Array {
	children := make([]arrow.ArrayData, len(fields))
	for i, field := range fields {
		children[i] = field.Data()
	}

	return array.MakeFromData(array.NewData(t, fields[0].Len(), []*memory.Buffer{nil}, children, 0, 0))
}
