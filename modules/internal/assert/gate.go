package assert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// The findings have a row for each row: the columns that totals read, and this one, whose name SQL cannot spell. It is
// null unless the row broke a condition. Then it has a byte for each condition on rows, and after them the row's id.
const brokenColumn = "\x00broken"

// What a condition was for a row.
const (
	wasTrue byte = iota
	wasFalse
	wasNull
)

const mostIDs = 5

type gate struct {
	rows     []rule[dag.Expr]
	totals   []rule[dag.Total]
	findings *arrow.Schema
}

type rule[C any] struct {
	condition C
	text      string
	warns     bool
}

// breach is what is said of a broken rule.
type breach struct {
	message string
	warns   bool
}

func (r rule[C]) breach(how string) breach {
	return breach{"`" + strings.Join(strings.Fields(r.text), " ") + "` does not hold" + how, r.warns}
}

func (g *gate) observe(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	values := make([]*array.Boolean, len(g.rows))

	for i, rule := range g.rows {
		held, err := rule.condition.Eval(ctx, in.Rows())
		if err != nil {
			return nil, fmt.Errorf("`%s`: %w", rule.text, err)
		}

		values[i] = held.(*array.Boolean)
	}

	broken := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	marks := make([]byte, len(g.rows))

	for row := range in.Len() {
		for i, held := range values {
			marks[i] = mark(held, row)
		}

		if slices.ContainsFunc(marks, func(was byte) bool { return was != wasTrue }) {
			broken.Append(append(marks, in.ID(row)...))
		} else {
			broken.AppendNull()
		}
	}

	return columns.Assemble(g.findings, in.Rows(), map[string]arrow.Array{brokenColumn: broken.NewArray()}), nil
}

func mark(held *array.Boolean, row int) byte {
	switch {
	case held.IsNull(row):
		return wasNull
	case held.Value(row):
		return wasTrue
	default:
		return wasFalse
	}
}

func (g *gate) judge(ctx context.Context, findings dag.Rows, warn func(string)) error {
	breaches, err := g.judgeRows(ctx, findings)
	if err != nil {
		return err
	}

	for _, rule := range g.totals {
		switch holds, seen, err := rule.condition.Eval(ctx, findings); {
		case err != nil:
			return fmt.Errorf("`%s`: %w", rule.text, err)
		case !holds && len(seen) > 0:
			breaches = append(breaches, rule.breach(": "+strings.Join(seen, ", ")))
		case !holds:
			breaches = append(breaches, rule.breach(""))
		}
	}

	return report(breaches, warn)
}

// report warns of the breaches, unless one of them stops the run. The error then names them all.
func report(breaches []breach, warn func(string)) error {
	var (
		lines []string
		stops bool
	)

	for _, b := range breaches {
		warn(b.message)

		if stops = stops || !b.warns; b.warns {
			b.message += " (only a warning)"
		}

		lines = append(lines, b.message)
	}

	switch {
	case !stops:
		return nil
	case len(lines) == 1:
		return errors.New(lines[0])
	default:
		return fmt.Errorf("%d conditions are broken:\n  %s", len(lines), strings.Join(lines, "\n  "))
	}
}

func (g *gate) judgeRows(ctx context.Context, findings dag.Rows) ([]breach, error) {
	var all int64

	offences := make([]offenders, len(g.rows))

	err := findings.Scan(ctx, func(rows arrow.RecordBatch) error {
		broken := columns.Named(rows, brokenColumn).(*array.Binary)
		all += rows.NumRows()

		for row := range broken.Len() {
			if found := broken.Value(row); broken.IsValid(row) {
				for i := range offences {
					offences[i].add(found[i], found[len(offences):])
				}
			}
		}

		return nil
	})

	var breaches []breach

	for i, o := range offences {
		if o.count > 0 {
			breaches = append(breaches, g.rows[i].breach(o.describe(all)))
		}
	}

	return breaches, err
}

// offenders sums up the rows that broke one condition.
type offenders struct {
	count, nulls int64
	first        []string
}

func (o *offenders) add(was byte, id []byte) {
	if was == wasTrue {
		return
	}

	if o.count++; o.count <= mostIDs {
		o.first = append(o.first, strconv.Quote(string(id)))
	}

	if was == wasNull {
		o.nulls++
	}
}

func (o *offenders) describe(all int64) string {
	text := fmt.Sprintf(" for %d of %d rows", o.count, all)
	if o.nulls > 0 {
		text += fmt.Sprintf(" (it is null for %d)", o.nulls)
	}

	if text += ": " + strings.Join(o.first, ", "); o.count > mostIDs {
		text += ", …"
	}

	return text
}
