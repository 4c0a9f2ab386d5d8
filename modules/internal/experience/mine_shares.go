package experience

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/mine"
)

// A run may be behind many candidates, and a candidate has many runs. So each run is split into its shares, and those
// are pooled. The engine records both, and erasure follows the records.

// share is a run's part in a candidate. One of a candidate's shares carries it, as JSON.
type share struct{ asset, carried string }

type shareRow struct {
	mine.Witness

	id, trajectory string
	shares         []share
}

var shareTable = layout.NewTable(
	layout.Of(dag.ID, layout.Text(), func(r *shareRow) *string { return &r.id }),
	layout.Of("mined_run", layout.Text(), func(r *shareRow) *string { return &r.trajectory }),
	layout.Of("mined_task", layout.Text(), func(r *shareRow) *string { return &r.Task }),
	layout.Of("mined_verdict", layout.Int[mine.Verdict](), func(r *shareRow) *mine.Verdict { return &r.Verdict }),
	layout.Of("mined_shares", layout.List(layout.Struct(
		layout.Of("asset", layout.Text(), func(s *share) *string { return &s.asset }),
		layout.Of("carried", layout.Text(), func(s *share) *string { return &s.carried }),
	)), func(r *shareRow) *[]share { return &r.shares }),
)

func sharesIn(in dag.Batch) []shareRow {
	read, rows := shareTable.Reader(in.Rows()), make([]shareRow, in.Len())
	for row := range rows {
		read(row, &rows[row])
	}

	return rows
}

func splitShares() *dag.Expand {
	apply := func(_ context.Context, in dag.Batch, out dag.Products) error {
		var origins []int

		made := array.NewRecordBuilder(memory.DefaultAllocator, shareTable.Schema())

		for row, whole := range sharesIn(in) {
			for _, s := range whole.shares {
				part := whole
				part.id, part.shares = whole.id+"#"+s.asset, []share{s}
				origins = append(origins, row)

				shareTable.Append(made, &part)
			}
		}

		return out.Emit(made.NewRecordBatch(), origins)
	}

	return &dag.Expand{Schema: shareTable.Schema(), Reads: columns.Names(shareTable.Schema()), Apply: apply}
}

func poolShares() *dag.Group {
	keys := func(_ context.Context, in dag.Batch) (keys [][]byte, _ error) {
		for _, row := range sharesIn(in) {
			keys = append(keys, []byte(row.shares[0].asset))
		}

		return keys, nil
	}

	return &dag.Group{Schema: asset.Schema(), Keys: keys, Reduce: poolCandidate, Pools: true}
}

func poolCandidate(_ context.Context, group dag.Members, out *array.RecordBuilder) error {
	var (
		a       asset.Asset
		carried string
	)

	rows := sharesIn(group)
	for _, row := range rows {
		carried = cmp.Or(carried, row.shares[0].carried)
	}

	if err := json.Unmarshal([]byte(carried), &a); err != nil {
		return err
	}

	for _, row := range rows {
		a.Trajectories, a.Tasks = append(a.Trajectories, cmp.Or(row.trajectory, row.id)), append(a.Tasks, row.Task)

		switch row.Verdict {
		case mine.Passed:
			a.Successes++
		case mine.Failed:
			a.Failures++
		case mine.Unverified:
		}
	}

	slices.Sort(a.Trajectories)
	a.Tasks = slices.Compact(slices.Sorted(slices.Values(a.Tasks)))
	asset.Append(out, &a)

	return nil
}
