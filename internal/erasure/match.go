package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
)

// verdict is what a condition says of a row.
type verdict byte

const (
	unknown verdict = iota // it is null, or does not fit the row's columns
	yes
	no
)

// judgement is what a condition says of a shard.
type judgement struct {
	// verdicts has one for each row, unless the condition does not fit.
	verdicts []verdict
	matches  int64

	// columns are those that the condition reads.
	columns []string

	// misfit says why it does not fit. AsText says that it fits only with its columns turned into text.
	misfit *duck.Mistake
	asText bool
}

func (g *judgement) of(row int64) verdict {
	if g == nil || g.verdicts == nil {
		return unknown
	}

	return g.verdicts[row]
}

// condition is the expression of an erasure.
type condition struct {
	sql string
	db  *duck.DB

	bindings   memo[binding]
	judgements memo[*judgement]
}

// binding is the condition over some columns, or why it does not fit them.
type binding struct {
	expr   *duck.Expr
	misfit *duck.Mistake
}

func (c *condition) bind(ctx context.Context, version *lake.Summary, asText bool) (binding, error) {
	return c.bindings.get(fmt.Sprint(version.Format, version.Columns, asText), func() (binding, error) {
		schema, err := schemaOf(version)
		if err != nil {
			return binding{}, err
		}

		if asText {
			schema = textSchema(schema)
		}

		expr, err := c.db.Bind(ctx, schema, c.sql, duck.Condition)
		if misfit, ok := errors.AsType[*duck.Mistake](err); ok {
			return binding{misfit: misfit}, nil
		}

		if err == nil && len(expr.Columns()) == 0 {
			err = &duck.Mistake{Message: "the condition names no column, so it would match all rows or none"}
		}

		return binding{expr: expr}, err
	})
}

// judge evaluates the condition on a shard. Where the type of a column stands in its way, as that of numeric user ids
// does of user_id = 'u1', it is evaluated on their text.
func (j *job) judge(ctx context.Context, c *condition, s *shard) (*judgement, error) {
	return c.judgements.get(s.Path, func() (*judgement, error) {
		typed, err := j.evaluate(ctx, c, s, false)

		_, failed := errors.AsType[*duck.Mistake](err)
		if !failed && (err != nil || typed.misfit == nil) {
			return typed, err
		}

		if text, failure := j.evaluate(ctx, c, s, true); failure == nil && text.misfit == nil {
			return text, nil
		}

		return typed, err
	})
}

func (j *job) evaluate(ctx context.Context, c *condition, s *shard, asText bool) (*judgement, error) {
	bound, err := c.bind(ctx, s.of, asText)
	if err != nil || bound.misfit != nil {
		return &judgement{misfit: bound.misfit}, err
	}

	g := &judgement{verdicts: make([]verdict, s.Rows), columns: bound.expr.Columns(), asText: asText}

	return g, j.read(ctx, s, g.columns, func(first int64, rows arrow.RecordBatch) error {
		if asText {
			rows = textRows(rows)
		}

		values, err := bound.expr.Eval(ctx, rows)
		if err != nil && ctx.Err() == nil {
			return &duck.Mistake{Message: fmt.Sprintf("the condition fails on the rows of %s: %v; "+
				"compare text with text, or use TRY_CAST", s.of.Ref(), err)}
		} else if err != nil {
			return err
		}

		g.add(first, values.(*array.Boolean))

		return nil
	})
}

func (g *judgement) add(first int64, values *array.Boolean) {
	for row := range values.Len() {
		switch at := first + int64(row); {
		case values.IsNull(row):
		case values.Value(row):
			g.verdicts[at] = yes
			g.matches++
		default:
			g.verdicts[at] = no
		}
	}
}

// textSchema makes text of all columns, but for those that have others inside them.
func textSchema(schema *arrow.Schema) *arrow.Schema {
	fields := slices.Clone(schema.Fields())

	for i, field := range fields {
		if !arrow.IsNested(field.Type.ID()) {
			fields[i] = columns.Field(field.Name, arrow.BinaryTypes.String)
		}
	}

	return arrow.NewSchema(fields, nil)
}

func textRows(rows arrow.RecordBatch) arrow.RecordBatch {
	arrays := slices.Clone(rows.Columns())

	for i, values := range arrays {
		if arrow.IsNested(values.DataType().ID()) {
			continue
		}

		texts := array.NewStringBuilder(memory.DefaultAllocator)

		for row := range values.Len() {
			if text := textAt(values, row); text != "" || values.DataType().ID() == arrow.STRING && values.IsValid(row) {
				texts.Append(strings.ToValidUTF8(text, "\uFFFD"))
			} else {
				texts.AppendNull()
			}
		}

		arrays[i] = texts.NewArray()
	}

	return array.NewRecordBatch(textSchema(rows.Schema()), arrays, rows.NumRows())
}

// textAt returns a value as it would stand in an id, and nothing for null or a missing column. It may share the
// column's memory.
func textAt(values arrow.Array, row int) string {
	if columns.IsNull(values, row) {
		return ""
	}

	return columns.IDText(values, row)
}
