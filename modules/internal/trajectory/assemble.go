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
	}

	return dag.Chain{
		&dag.Map{Schema: packedSchema(), Reads: columns.Names(span.Schema()), Apply: a.pack},
		&dag.Select{Schema: toldSchema(), Summarize: summarize, Rounds: a.rounds(), Apply: addGroup},
		&dag.Group{Schema: trajectory.Schema(), Keys: groupKeys, Reduce: a.reduce},
	}, nil
}

// A span is told the id of its trajectory. If it is a repeat, a byte and the _id of the copy that counts follow.
const (
	groupIDBytes      = 32
	repeated     byte = '='
)

type assembler struct {
	assembly.Assembler

	prices *prices.Table
}

// summarize sends each span's summary, place and _id, and then the summary's size, to its trace.
func summarize(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	var note []byte

	traces, summaries := bytesOf(in, traceColumn), bytesOf(in, summaryColumn)

	for row := range in.Len() {
		if summary := summaries.Value(row); len(summary) > 0 {
			note = append(in.Place(row).Append(append(note[:0], summary...)), in.ID(row)...)
			note = binary.BigEndian.AppendUint32(note, uint32(len(summary)))

			out.Send(traces.Value(row), note)
		}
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

// findTasks tells each span its task run. For sessions it sends the span on to that run instead, as its session,
// its place and what it is a repeat of.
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

		for i, row := range rows {
			var repeat []byte
			if counted[i] != i {
				repeat = append([]byte{repeated}, rows[counted[i]][dag.PlaceBytes:]...)
			}

			if place := dag.ReadPlace(row); a.Granularity == assembly.Session {
				out.Send([]byte(g.Run), append(place.Append([]byte(cmp.Or(g.Session, noSession))), repeat...))
			} else {
				out.Tell(place, append([]byte(g.Run), repeat...))
			}
		}
	}

	return nil
}

// noSession is as long as the id of any session, and sorts after it.
const noSession = "~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~"

// findSessions tells each span its session. A trace without one, as that of a late verdict often is, takes that of
// another trace of its task run, or else stays with the run.
func findSessions(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		told := bytes.Clone(in.Key())

		for in.NextNote() {
			session, rest := in.Note()[:groupIDBytes], in.Note()[groupIDBytes:]
			if string(session) != noSession {
				copy(told, session)
			}

			told = append(told[:groupIDBytes], rest[dag.PlaceBytes:]...)
			out.Tell(dag.ReadPlace(rest), told)
		}
	}

	return nil
}

// addGroup drops no repeated span yet, as later ones may be packed against it.
func addGroup(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	told := newBytes()

	for row := range in.Len() {
		if told.Append(in.Note(row)); in.Note(row) == nil {
			in.Drop(row, dag.Drop{Reason: "unreadable", Fault: true, Detail: "the span lacks its trace id or its own id"})
		}
	}

	return columns.Assemble(toldSchema(), in.Rows(), map[string]arrow.Array{toldColumn: told.NewArray()}), nil
}

func groupKeys(_ context.Context, in dag.Batch) ([][]byte, error) {
	told, keys := bytesOf(in, toldColumn), make([][]byte, in.Len())
	for row := range keys {
		keys[row] = told.Value(row)[:groupIDBytes]
	}

	return keys, nil
}

func (a *assembler) reduce(_ context.Context, group dag.Members, out *array.RecordBuilder) error {
	spans, rows, err := unpack(group)
	if err != nil {
		return err
	}

	made := a.Assemble(string(bytesOf(group, toldColumn).Value(0)[:groupIDBytes]), spans)

	for i, s := range spans {
		if id, found := made.Owner(s); found {
			group.MergeInto(rows[i], id)
		} else {
			group.Drop(rows[i], dag.Drop{Reason: "no_calls", Detail: "the trace has no model or tool call in a known dialect"})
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
