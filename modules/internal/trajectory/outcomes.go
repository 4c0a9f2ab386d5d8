package trajectory

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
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
			"match too. `business_system` outranks `human`, then `verifier`, then `model`. Among equals the last " +
			"entry wins, and the ledger comes after what a trajectory already has.\n\n" +
			"An entry without an outcome is passed over. One whose outcome or source is not a known name fails the " +
			"run: map your own names with `extend` first. The ledger is held in memory.",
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

	j := &join{
		ledger: bindLedger(p, o.Ledger),
		schema: columns.Extend(p.Schema(),
			columns.Field(trajectory.OutcomeColumn, arrow.BinaryTypes.String),
			columns.Field(trajectory.OutcomeSourceColumn, arrow.BinaryTypes.String)),
	}

	return &dag.Select{
		Schema:    j.schema,
		Reads:     joinColumns,
		Prepare:   j.ledger.load,
		Summarize: j.summarize,
		Rounds:    []dag.Round{{Name: "count runs", Decide: countRuns, Together: true}},
		Apply:     j.apply,
	}, nil
}

type join struct {
	ledger *ledger
	schema *arrow.Schema
}

// What a row finds in the ledger, as bits of its note.
const (
	foundRun byte = 1 << iota
	foundTask
)

// What a row can be told.
const (
	// onlyRun says that the row is its task's only run, so that the task's entries are its own.
	onlyRun byte = iota
	oneOfSeveral
	nothingMatched
)

// summarize sends each row's place, and what the ledger has for it, to its task.
func (j *join) summarize(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	reader := trajectory.NewReader(in.Rows(), joinColumns...)

	for row := range in.Len() {
		t, found := reader.At(row), byte(0)

		if j.ledger.ofRun(t) != nil {
			found |= foundRun
		}

		if j.ledger.ofTask(t) != nil {
			found |= foundTask
		}

		task := j.ledger.key(t.TenantID, t.TaskID)
		key := append(binary.AppendUvarint(nil, uint64(len(task.tenant))), task.tenant+task.id...)
		out.Send(key, append(in.Place(row).Append(nil), found))
	}

	return nil
}

// countRuns tells the rows for whose task the ledger has entries whether they are its only run. If no row finds
// anything, it tells the first one so.
func countRuns(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	first, anyFound := dag.Place(math.MaxUint64), false

	for in.NextKey() {
		var (
			runs     int
			claimant *dag.Place
		)

		for ; in.NextNote(); runs++ {
			place, found := dag.ReadPlace(in.Note()), in.Note()[dag.PlaceBytes]
			first, anyFound = min(first, place), anyFound || found != 0

			if found&foundTask != 0 && claimant == nil {
				claimant = &place
			}
		}

		if claimant != nil && runs == 1 {
			out.Tell(*claimant, []byte{onlyRun})
		} else if claimant != nil {
			out.Tell(*claimant, []byte{oneOfSeveral})
		}
	}

	if !anyFound && first != math.MaxUint64 {
		out.Tell(first, []byte{nothingMatched})
	}

	return nil
}

func (j *join) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	reader := trajectory.NewReader(in.Rows(), joinColumns...)
	outcomes, sources := array.NewStringBuilder(memory.DefaultAllocator), array.NewStringBuilder(memory.DefaultAllocator)

	for row := range in.Len() {
		t := reader.At(row)
		best := j.ledger.ofRun(t)

		switch note := in.Note(row); {
		case note == nil:
		case note[0] == onlyRun:
			best = better(best, j.ledger.ofTask(t))
		case note[0] == oneOfSeveral:
			in.Warn("some ledger entries were not used: they match by task_id alone, and their task has several runs")
		default:
			in.Warn("no trajectory matched the ledger; compare their task_run_id, task_id and tenant_id")
		}

		if best != nil {
			t.Settle(best.outcome, best.source)
		}

		outcomes.AppendValues([]string{t.Outcome}, []bool{t.Outcome != ""})
		sources.AppendValues([]string{t.OutcomeSource}, []bool{t.OutcomeSource != ""})
	}

	return columns.Assemble(j.schema, in.Rows(), map[string]arrow.Array{
		trajectory.OutcomeColumn: outcomes.NewArray(), trajectory.OutcomeSourceColumn: sources.NewArray(),
	}), nil
}
