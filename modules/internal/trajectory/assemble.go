// Package trajectory holds the modules that make trajectories of spans and say how they ended.
package trajectory

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/assembly"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/prices"
	"github.com/rowmill/rowmill/internal/runfield"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/pricing"
)

// Assemble returns the module that turns spans into trajectories.
func Assemble() dag.Module {
	return dag.Module{
		Name:    "assemble",
		Summary: "Turns spans into trajectories, one for each task run.",
		Doc: "Within a tenant, whole traces are grouped by their task run id, else by their task id, and otherwise " +
			"stand alone. Ids and outcomes come from the span nearest the root that has them; `fields` names the " +
			"attributes that hold them where the spelling is your own. `granularity: session` makes one trajectory of " +
			"each session instead, and `agent_path` one of each agent in a task run.\n\n" +
			"Copies of a span are dropped as `repeated_span`, and the spans of a trace with no model or tool call " +
			"as `no_calls`. [Trajectories](trajectories.md) has the columns, the fields and the message tree.",
		Example: "fields: {task_id: acme.ticket, outcome: acme.resolution}",
		Options: func() dag.Options { return &assembleOptions{Granularity: assembly.TaskRun} },
	}
}

type assembleOptions struct {
	Granularity string `spec:"granularity" enum:"task_run,session,agent_path" doc:"What one trajectory covers."`

	Fields map[string][]string `spec:"fields" doc:"A map from a field, such as task_id, to your attribute for it."`

	pricing.Options
}

func (o *assembleOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	known := runfield.Names()

	for _, name := range slices.Sorted(maps.Keys(o.Fields)) {
		if !slices.Contains(known, name) {
			p.Errorf("fields."+name, "no field %q%s", name, suggest.Hint(name, known))
		}
	}

	if step, cut := p.CutBy(); cut {
		p.Errorf("", "step %s has dropped the spans outside the window, which would cut a task that straddles its edge "+
			"in two; move that step below assemble, where it keeps each task by its start", step)
	}

	if err := span.Check(p.Schema()); err != nil {
		p.Errorf("", "assemble takes the spans of read_traces, with all their columns, but %v", err)

		return nil, nil
	}

	a := &assembler{
		Assembler: assembly.Assembler{Fields: runfield.NewFinder(o.Fields), Granularity: o.Granularity},
		prices:    o.Table(),
		keyed:     columns.Extend(p.Schema(), columns.Field(groupColumn, arrow.BinaryTypes.String)),
	}

	return dag.Chain{
		&dag.Select{
			Schema:    a.keyed,
			Reads:     columns.Names(span.Schema()),
			Summarize: a.summarize,
			Rounds:    a.rounds(),
			Apply:     a.addGroup,
		},
		&dag.Group{Schema: trajectory.Schema(), Keys: groupKeys, Reduce: a.reduce},
	}, nil
}

// groupColumn carries each span's trajectory id from the first shape to the second.
const groupColumn = "_trajectory_id"

// What a span is told starts with one of these. The rest is its trajectory's id, or the _id of the copy that counts.
const (
	belongs byte = iota
	repeated
)

type assembler struct {
	assembly.Assembler

	prices *prices.Table
	keyed  *arrow.Schema
}

// summarize sends each span's summary, place and _id, and then the summary's size, to its trace.
func (a *assembler) summarize(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	var key, note []byte

	for row, s := range span.Read(in.Rows()) {
		if s.TraceID == "" || s.SpanID == "" && s.Part != span.Log {
			continue
		}

		note = a.AppendSummary(note[:0], s)
		size := len(note)
		note = append(in.Place(row).Append(note), s.ID...)
		note = binary.BigEndian.AppendUint32(note, uint32(size))

		key = append(key[:0], s.TraceID...)
		out.Send(key, note)
	}

	return nil
}

// rounds returns the passes that find each span's group.
func (a *assembler) rounds() []dag.Round {
	tasks := dag.Round{Name: "find tasks", Decide: a.findTasks}
	if a.Granularity != assembly.Session {
		return []dag.Round{tasks}
	}

	return []dag.Round{tasks, {Name: "find sessions", Decide: findSessions}}
}

// findTasks tells each span its task run. For sessions it sends the span on to that run instead, as its session
// and then its place.
func (a *assembler) findTasks(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		var summaries, rows [][]byte

		for in.NextNote() {
			note := bytes.Clone(in.Note())
			end := len(note) - 4
			size := binary.BigEndian.Uint32(note[end:])
			summaries, rows = append(summaries, note[:size]), append(rows, note[size:end])
		}

		g, counted := assembly.Group(string(in.Key()), summaries)
		run, session := append([]byte{belongs}, g.Run...), []byte(cmp.Or(g.Session, noSession))

		for i, row := range rows {
			switch place := dag.ReadPlace(row); {
			case counted[i] != i:
				out.Tell(place, append([]byte{repeated}, rows[counted[i]][dag.PlaceBytes:]...))
			case a.Granularity == assembly.Session:
				out.Send(run, place.Append(slices.Clip(session)))
			default:
				out.Tell(place, run)
			}
		}
	}

	return nil
}

// noSession sorts after the id of any session.
const noSession = "~"

// findSessions tells each span its session. A trace without one, as that of a late verdict often is, takes that of
// another trace of its task run, or else stays with the run.
func findSessions(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		group := bytes.Clone(in.Key())

		for in.NextNote() {
			end := len(in.Note()) - dag.PlaceBytes
			if session := in.Note()[:end]; string(session) != noSession {
				group = append(group[:1], session...)
			}

			out.Tell(dag.ReadPlace(in.Note()[end:]), group)
		}
	}

	return nil
}

func (a *assembler) addGroup(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	ids := array.NewStringBuilder(memory.DefaultAllocator)

	for row := range in.Len() {
		switch note := in.Note(row); {
		case note == nil:
			in.Drop(row, dag.Drop{Reason: "unreadable", Fault: true, Detail: "the span lacks its trace id or its own id"})
			ids.AppendNull()
		case note[0] == repeated:
			in.Drop(row, dag.Drop{Reason: "repeated_span", RelatedID: string(note[1:])})
			ids.AppendNull()
		default:
			ids.BinaryBuilder.Append(note[1:])
		}
	}

	return columns.Assemble(a.keyed, in.Rows(), map[string]arrow.Array{groupColumn: ids.NewArray()}), nil
}

func groupIDs(in dag.Batch) *array.String {
	return columns.Named(in.Rows(), groupColumn).(*array.String)
}

func groupKeys(_ context.Context, in dag.Batch) ([][]byte, error) {
	ids, keys := groupIDs(in), make([][]byte, in.Len())
	for row := range keys {
		keys[row] = []byte(ids.Value(row))
	}

	return keys, nil
}

func (a *assembler) reduce(_ context.Context, group dag.Members, out *array.RecordBuilder) error {
	spans := span.Read(group.Rows())
	made := a.Assemble(groupIDs(group).Value(0), spans)

	for row, s := range spans {
		if id, found := made.Owner(s); found {
			group.MergeInto(row, id)
		} else {
			group.Drop(row, dag.Drop{Reason: "no_calls", Detail: "the trace has no model or tool call in a known dialect"})
		}
	}

	for _, t := range made.Trajectories {
		if detail, found := t.FirstGap(trajectory.UnknownOutcome); found {
			group.Warn("in some traces, " + detail)
		}

		for _, warning := range a.prices.Apply(t) {
			group.Warn(warning)
		}

		trajectory.Append(out, t)
	}

	return nil
}
