package engine_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/specs"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// This file has one small module of each shape, whose right results are easy to work out by hand.

// planned makes a module without options from its Plan function.
type planned struct {
	Other specs.StepRef `spec:"other" doc:"A side input."`

	plan func(p dag.Planner, other specs.StepRef) dag.Shape
}

func (o *planned) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	return o.plan(p, o.Other), nil
}

func module(name string, inputs dag.Inputs, plan func(dag.Planner, specs.StepRef) dag.Shape) dag.Module {
	return dag.Module{Name: name, Inputs: inputs, Options: func() dag.Options { return &planned{plan: plan} }}
}

func shaped(name string, shape dag.Shape) dag.Module {
	return module(name, dag.Stacked, func(dag.Planner, specs.StepRef) dag.Shape { return shape })
}

var numberSchema = arrow.NewSchema([]arrow.Field{
	columns.Field(dag.ID, arrow.BinaryTypes.String),
	columns.Field("n", arrow.PrimitiveTypes.Int64),
	columns.Field("text", arrow.BinaryTypes.String),
}, nil)

// numbers is a source of the rows r0, r1, …, in splits of a given size. Row i has n = i, and text of 200 bytes
// that is the same in every seventh row.
type numbers struct {
	splits, perSplit int

	// claimed, if set, is the size that each split is said to have.
	claimed int64

	// fussy has it drop the row r1 if text is wanted, as a reader does where that column is damaged.
	fussy bool

	reads    atomic.Int64
	withText atomic.Bool
	before   func(split int) error
}

func textOf(n int) string { return strings.Repeat(strconv.Itoa(n%7), 200) }

func (s *numbers) module() dag.Module {
	return module("numbers", dag.None, func(dag.Planner, specs.StepRef) dag.Shape {
		source := &dag.Source{Schema: numberSchema}

		for split := range s.splits {
			source.Splits = append(source.Splits, dag.Split{
				Fingerprint: fmt.Sprint(split, s.perSplit),
				Bytes:       cmp.Or(s.claimed, int64(200*s.perSplit)),
				Read:        func(_ context.Context, out dag.Feed) error { return s.read(split, out) },
			})
		}

		return source
	})
}

func (s *numbers) read(split int, out dag.Feed) error {
	if s.before != nil {
		if err := s.before(split); err != nil {
			return err
		}
	}

	s.reads.Add(1)
	s.withText.Store(out.Wants("text"))

	builder := array.NewRecordBuilder(memory.DefaultAllocator, numberSchema)

	for i := range s.perSplit {
		n := split*s.perSplit + i

		switch {
		case n == 1 && s.fussy && out.Wants("text"):
			if err := out.Drop("r1", dag.Drop{Reason: "unreadable", Fault: true}); err != nil {
				return err
			}
		case out.Wants("text"):
			appendNumber(builder, fmt.Sprint("r", n), int64(n), textOf(n))
		default:
			appendNumber(builder, fmt.Sprint("r", n), int64(n), "")
		}

		if i%1000 == 999 || i == s.perSplit-1 {
			if err := out.Emit(builder.NewRecordBatch()); err != nil {
				return err
			}
		}
	}

	return nil
}

func appendNumber(builder *array.RecordBuilder, id string, n int64, text string) {
	builder.Field(0).(*array.StringBuilder).Append(id)
	builder.Field(1).(*array.Int64Builder).Append(n)
	builder.Field(2).(*array.StringBuilder).Append(text)
}

func nOf(rows arrow.RecordBatch, row int) int64 {
	return columns.Named(rows, "n").(*array.Int64).Value(row)
}

// sums is a Group: for each value of n/10 it makes the row gN with the sum of n. It drops the multiples of 4 first,
// and all of the group 3.
func sums() dag.Module {
	return shaped("sums", &dag.Group{
		Keys: func(_ context.Context, in dag.Batch) ([][]byte, error) {
			keys := make([][]byte, in.Len())

			for row := range keys {
				if keys[row] = fmt.Append(nil, nOf(in.Rows(), row)/10); nOf(in.Rows(), row)%4 == 0 {
					in.Drop(row, dag.Drop{Reason: "fourth"})
				}
			}

			return keys, nil
		},
		Reduce: func(_ context.Context, group dag.Members, out *array.RecordBuilder) error {
			key, sum, ids := nOf(group.Rows(), 0)/10, int64(0), ""

			for row := range group.Len() {
				if sum, ids = sum+nOf(group.Rows(), row), ids+group.ID(row); key == 3 {
					group.Drop(row, dag.Drop{Reason: "third"})
				}
			}

			if key != 3 {
				appendNumber(out, fmt.Sprint("g", key), sum, ids)
			}

			return nil
		},
	})
}

// lasts is a Select with every kind of round: of the rows with equal n%1000 it keeps the last.
func lasts() dag.Module {
	place := func(note []byte) dag.Place {
		at, _ := strconv.ParseUint(string(note[:20]), 10, 64)

		return dag.Place(at)
	}

	send := func(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
		for row := range in.Len() {
			out.Send(fmt.Append(nil, nOf(in.Rows(), row)%1000), fmt.Appendf(nil, "%020d%s", in.Place(row), in.ID(row)))
		}

		return nil
	}

	// tell gives each row of a key, or all but the last, the last one's id.
	tell := func(lastToo bool) func(context.Context, dag.Inbox, dag.Outbox) error {
		return func(_ context.Context, in dag.Inbox, out dag.Outbox) error {
			for in.NextKey() {
				var notes []string
				for in.NextNote() {
					notes = append(notes, string(in.Note()))
				}

				for i, note := range notes {
					if len(notes) > 1 && (lastToo || i < len(notes)-1) {
						out.Tell(place([]byte(note)), []byte(notes[len(notes)-1][20:]))
					}
				}
			}

			return nil
		}
	}

	return shaped("lasts", &dag.Select{
		Reads:     []string{"n"},
		Summarize: send,
		Rounds:    []dag.Round{{Decide: tell(true)}, {Revisit: send}, {Decide: tell(false), Together: true}},
		Apply: func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
			for row := range in.Len() {
				if note := in.Note(row); note != nil {
					in.Drop(row, dag.Drop{Reason: "earlier", RelatedID: string(note)})
				}
			}

			return in.Rows(), nil
		},
	})
}

// without is a Map with a side input: it drops the rows whose text the other step has.
func without() dag.Module {
	return module("without", dag.Stacked, func(p dag.Planner, other specs.StepRef) dag.Shape {
		table, seen := p.Table(other), map[string]bool{}

		return &dag.Map{
			Prepare: func(ctx context.Context) error {
				return table.Scan(ctx, func(rows arrow.RecordBatch) error {
					for row := range int(rows.NumRows()) {
						seen[columns.Named(rows, "text").ValueStr(row)] = true
					}

					return nil
				})
			},
			Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
				for row := range in.Len() {
					if seen[columns.Named(in.Rows(), "text").ValueStr(row)] {
						in.Drop(row, dag.Drop{Reason: "seen"})
					}
				}

				return in.Rows(), nil
			},
		}
	})
}

// loses is a Map that loses the row r3 to a fault.
func loses() dag.Module {
	return shaped("loses", &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		for row := range in.Len() {
			if in.Warn("careful"); in.ID(row) == "r3" {
				in.Drop(row, dag.Drop{Reason: "broken", Fault: true, Detail: "it fell"})
			}
		}

		return in.Rows(), nil
	}})
}

var errBroken = errors.New("broken on purpose")

func newMill(t *testing.T, source *numbers, extra ...dag.Module) *milltest.Mill {
	t.Helper()

	return milltest.New(t, append(extra, source.module(), sums(), lasts(), without(), loses())...)
}
