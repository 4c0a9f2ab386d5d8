package runner

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// rowWriter makes the results of trials, as evaluators are given them.
type rowWriter struct {
	*run

	trajectories, facts *array.RecordBuilder

	// origins has, for each result, the row of its item in some batch.
	origins []int

	// recorded says of each that its reply had a transcript.
	recorded []bool
}

func (r *run) newRowWriter() *rowWriter {
	return &rowWriter{
		run:          r,
		trajectories: array.NewRecordBuilder(memory.DefaultAllocator, trajectory.Schema()),
		facts:        array.NewRecordBuilder(memory.DefaultAllocator, factsTable.Schema()),
	}
}

func (w *rowWriter) add(t trial, rec *record, origin int) error {
	made, err := rec.Trajectory(w.rowID(t), t.item.Item)
	if err != nil {
		return fmt.Errorf("reading the stored trial %s: %w", rec.ID, err)
	}

	of := &w.Arms[t.arm]
	made.TaskID, made.TaskRunID, made.Trial, made.StartedAt = t.item.id, rec.ID, new(int64(t.number)), rec.StartedAt
	made.ModelVersion, made.AgentRelease = cmp.Or(made.ModelVersion, of.Model), cmp.Or(of.Harness, made.AgentRelease)
	made.Input = t.item.Text(items.Input)

	// Whose the item is, and what is at stake, are not the agent's to say.
	made.TenantID = cmp.Or(t.item.Text(trajectory.TenantColumn), made.TenantID)
	made.UserID = cmp.Or(t.item.Text("user_id"), made.UserID)
	made.Risk = trajectory.ParseRisk(t.item.Text("risk"))

	f := facts{
		experiment: w.Name, plan: w.Key, arm: of.Name, trialID: rec.ID, seed: t.seed(),
		retries: rec.Retries, finalState: rec.FinalState,
	}

	if rec.Failure != nil {
		f.failure, f.detail, f.timedOut = rec.Failure.Reason, rec.Failure.Detail, rec.Failure.Reason == arm.TimedOut
	}

	trajectory.Append(w.trajectories, made)
	factsTable.Append(w.facts, &f)
	w.origins, w.recorded = append(w.origins, origin), append(w.recorded, rec.Transcript != "")

	return nil
}

// flush returns the results so far, given the batch that their items are in, and the origins of those.
func (w *rowWriter) flush(from arrow.RecordBatch) (rows arrow.RecordBatch, origins []int) {
	added := columns.ByName(w.facts.NewRecordBatch())

	for name, values := range columns.ByName(columns.Take(from, w.origins)) {
		if as, kept := w.columns.ofItem[name]; kept {
			added[as] = values
		}
	}

	// An empty list would pass a rule against some tool, where nobody has seen which were called.
	made := w.trajectories.NewRecordBatch()
	added[trajectory.ToolCallsColumn] = nullUnless(columns.Named(made, trajectory.ToolCallsColumn), w.recorded)

	origins, w.origins, w.recorded = w.origins, nil, nil

	return columns.Assemble(w.columns.unjudged, made, added), origins
}

// nullUnless returns a new array's values, but null where they are not known.
func nullUnless(values arrow.Array, known []bool) arrow.Array {
	valid := make([]byte, bitutil.BytesForBits(int64(len(known))))
	for row, is := range known {
		bitutil.SetBitTo(valid, row, is)
	}

	data := values.Data()
	buffers := append([]*memory.Buffer{memory.NewBufferBytes(valid)}, data.Buffers()[1:]...)

	return array.MakeFromData(array.NewData(data.DataType(), len(known), buffers, data.Children(),
		len(known)-bitutil.CountSetBits(valid, 0, len(known)), 0))
}
