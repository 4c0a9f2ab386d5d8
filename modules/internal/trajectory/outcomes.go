package trajectory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Outcomes returns the module that joins a ledger of outcomes to trajectories.
func Outcomes() dag.Module {
	return dag.Module{
		Name:    "outcomes",
		Summary: "Sets the outcomes of trajectories from a ledger, which is any other step.",
		Doc: "The ledger has `outcome`, `outcome_source`, and `task_run_id` or `task_id`. It is joined on " +
			"`task_run_id`, and on `task_id` only where the task has one run; if it has `tenant_id`, that must " +
			"match too, and an entry where it is null matches if only one tenant has its id. `business_system` " +
			"outranks `human`, then `verifier`, then `model`. Among equals the last " +
			"entry wins, and the ledger comes after what a trajectory already has.\n\n" +
			"An entry without an outcome is passed over. One whose outcome or source is not a known name fails the " +
			"run: map your own names with `extend` first. The run warns of entries that were not used. The " +
			"ledger is held in memory, with the ids of the trajectories that it names.\n\n" +
			"If the ledger cannot be reached, every outcome is `unknown`, `outcome_source` and `reward` are null, " +
			"and the run is partial.",
		Example: "ledger: tickets",
		Options: func() dag.Options { return &outcomesOptions{} },
	}
}

type outcomesOptions struct {
	Ledger specs.StepRef `spec:"ledger,required" doc:"The step whose rows say how each task run ended."`
}

var joinColumns = []string{
	trajectory.TenantColumn, trajectory.TaskColumn, trajectory.TaskRunColumn,
	trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn,
}

func (o *outcomesOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if err := trajectory.Check(p.Schema(), joinColumns...); err != nil {
		p.Errorf("", "outcomes takes trajectories, but %v", err)
	}

	if !p.Available(o.Ledger) {
		return withoutLedger(p, o.Ledger), nil
	}

	j := &join{ledger: bindLedger(p, o.Ledger), schema: withOutcomes(p.Schema())}

	return &dag.Select{
		Schema:    j.schema,
		Reads:     joinColumns,
		Prepare:   j.ledger.load,
		Summarize: j.summarize,
		Rounds:    []dag.Round{{Name: "match", Decide: j.match, Together: true}},
		Apply:     j.apply,
	}, nil
}

// withoutLedger forgets what the traces claim, as the ledger might have overruled it. The reward goes too, since
// exports would take it for a verdict.
func withoutLedger(p dag.Planner, ledger specs.StepRef) *dag.Map {
	p.Warn(fmt.Sprintf("the ledger %q could not be read, so every outcome is unknown", ledger.ID))

	schema := withOutcomes(p.Schema())

	apply := func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		outcomes := array.NewStringBuilder(memory.DefaultAllocator)
		outcomes.AppendValues(slices.Repeat([]string{trajectory.Unknown}, in.Len()), nil)

		replaced := map[string]arrow.Array{trajectory.OutcomeColumn: outcomes.NewArray()}

		for _, name := range []string{trajectory.OutcomeSourceColumn, trajectory.RewardColumn} {
			if at := columns.Index(schema, name); at >= 0 {
				replaced[name] = columns.Nulls(schema.Field(at).Type, in.Len())
			}
		}

		return columns.Assemble(schema, in.Rows(), replaced), nil
	}

	return &dag.Map{Schema: schema, Reads: []string{}, Apply: apply}
}

func withOutcomes(schema *arrow.Schema) *arrow.Schema {
	return columns.Extend(schema,
		columns.Field(trajectory.OutcomeColumn, arrow.BinaryTypes.String),
		columns.Field(trajectory.OutcomeSourceColumn, arrow.BinaryTypes.String))
}

type join struct {
	ledger *ledger
	schema *arrow.Schema
}

// summarize sends the place and ids of each row that the ledger may speak of. The first row of a batch always goes,
// so that there is one to carry the warnings.
func (j *join) summarize(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	reader := trajectory.NewReader(in.Rows(), joinColumns...)

	for row := range in.Len() {
		if t := reader.At(row); row == 0 || j.ledger.runs[t.TaskRunID] || j.ledger.tasks[t.TaskID] {
			out.Send([]byte("runs"), appendTexts(in.Place(row).Append(nil), t.TenantID, t.TaskID, t.TaskRunID))
		}
	}

	return nil
}

// match tells each row the outcome and source that the ledger has for it, and the first row the warnings too.
func (j *join) match(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var (
		places []dag.Place
		runs   []runIDs
	)

	for in.NextKey() {
		for in.NextNote() {
			ids := readTexts(in.Note()[dag.PlaceBytes:])
			places, runs = append(places, dag.ReadPlace(in.Note())), append(runs, runIDs{ids[0], ids[1], ids[2]})
		}
	}

	best, warned := j.ledger.match(runs)

	for i, e := range best {
		if e != nil || len(warned) > 0 {
			e = cmp.Or(e, &entry{})
			out.Tell(places[i], appendTexts(appendTexts(nil, e.outcome, e.source), warned...))
			warned = nil
		}
	}

	return nil
}

func appendTexts(note []byte, texts ...string) []byte {
	for _, text := range texts {
		note = counted.Append(note, text)
	}

	return note
}

func readTexts(note []byte) (texts []string) {
	for len(note) > 0 {
		text, rest := counted.Cut(note)
		texts, note = append(texts, text), rest
	}

	return texts
}

func (j *join) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	reader := trajectory.NewReader(in.Rows(), joinColumns...)
	outcomes, sources := array.NewStringBuilder(memory.DefaultAllocator), array.NewStringBuilder(memory.DefaultAllocator)

	for row := range in.Len() {
		t := reader.At(row)

		if told := readTexts(in.Note(row)); told != nil {
			if told[0] != "" {
				t.Settle(told[0], told[1])
			}

			for _, warning := range told[2:] {
				in.Warn(warning)
			}
		}

		outcomes.AppendValues([]string{t.Outcome}, []bool{t.Outcome != ""})
		sources.AppendValues([]string{t.OutcomeSource}, []bool{t.OutcomeSource != ""})
	}

	return columns.Assemble(j.schema, in.Rows(), map[string]arrow.Array{
		trajectory.OutcomeColumn: outcomes.NewArray(), trajectory.OutcomeSourceColumn: sources.NewArray(),
	}), nil
}
