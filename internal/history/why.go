package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

// exportedID is what an export for trainers has in place of _id.
const exportedID = "trajectory_id"

// Fate is what became of a row in one run. Where the pipeline branches, it can be several things.
type Fate struct {
	RowID string `json:"row_id"`

	// Drops are the steps at which it ended: dropped, or merged into other rows.
	Drops []lake.Drop `json:"drops"`

	// Reached lists the outputs that hold it.
	Reached []pipelines.Output `json:"reached"`

	// Erased says that an erasure has removed a row of this id. Its records then have hashes for ids.
	Erased bool `json:"erased,omitempty"`

	// Into are the fates of the rows that it was merged into.
	Into []*Fate `json:"merged_into,omitempty"`
}

// Why finds what became of a row. It is lake.ErrUnknown if the run has no trace of it.
func (h *History) Why(ctx context.Context, run *Run, id string) (*Fate, error) {
	erased, err := h.erasedIDs(ctx)
	if err != nil {
		return nil, err
	}

	fate, err := h.trace(ctx, run, erased, []string{id})

	switch {
	case err != nil || fate.Erased || len(fate.Drops)+len(fate.Reached) > 0:
		return fate, err
	case h.lostRows(ctx, run):
		return nil, fmt.Errorf("%w row %q among the drops and outputs of run %s, from which rows have since expired or "+
			"been erased", lake.ErrUnknown, id, run.RunID)
	case run.Status == pipelines.Completed || run.Status == pipelines.Partial:
		return nil, fmt.Errorf("%w row %q among the drops and outputs of run %s; the rows of a ledger or a reference "+
			"are only looked up, and are in neither", lake.ErrUnknown, id, run.RunID)
	default:
		return nil, fmt.Errorf("%w row %q from run %s, whose status is %s; name another with --run",
			lake.ErrUnknown, id, run.RunID, run.Status)
	}
}

// lostRows reports whether any version that a run made is erased.
func (h *History) lostRows(ctx context.Context, run *Run) bool {
	return slices.ContainsFunc(run.Outputs, func(output pipelines.Output) bool {
		version, err := h.Catalog.Describe(ctx, refOf(output))

		return err == nil && version.Status == lake.Erased
	})
}

func refOf(output pipelines.Output) string {
	return fmt.Sprintf("%s@%d", output.Dataset, output.Version)
}

// erasedIDs is what a lake knows of the ids that it has erased.
type erasedIDs struct {
	salt   lake.Salt
	stones []lake.Tombstones
}

func (h *History) erasedIDs(ctx context.Context) (erasedIDs, error) {
	last, err := h.Catalog.Erasure(ctx)
	if err != nil {
		return erasedIDs{}, err
	}

	stones, err := h.Lake.Tombstones(ctx, last)

	return erasedIDs{last.Salt, stones}, err
}

// has reports whether an id was erased in any source. Another source may have a row of its own by that id.
func (e erasedIDs) has(id string) bool {
	token := e.salt.ID(id)

	return slices.ContainsFunc(e.stones, func(t lake.Tombstones) bool { return slices.Contains(t.IDs, token) })
}

// trace finds the fate of the last row in a chain of rows that were merged, each into the next.
func (h *History) trace(ctx context.Context, run *Run, erased erasedIDs, chain []string) (*Fate, error) {
	fate := &Fate{RowID: chain[len(chain)-1], Drops: []lake.Drop{}, Reached: []pipelines.Output{}}
	mask := erased.salt.ID(fate.RowID).Mask()

	for _, file := range run.drops {
		err := h.Lake.ScanDrops(ctx, file, func(_ int64, drop lake.Drop) error {
			if drop.RowID == fate.RowID || drop.RowID == mask {
				fate.Drops, fate.Erased = append(fate.Drops, drop.Clone()), fate.Erased || drop.RowID == mask
			}

			return nil
		})
		if err != nil {
			return nil, err
		}
	}

	for _, output := range run.Outputs {
		if held, err := h.holds(ctx, run, &output, fate.RowID); err != nil {
			return nil, err
		} else if held {
			fate.Reached = append(fate.Reached, output)
		}
	}

	if len(fate.Drops)+len(fate.Reached) == 0 {
		fate.Erased = erased.has(fate.RowID)
	}

	for _, drop := range fate.Drops {
		if drop.Reason != lake.Merged || fate.Erased || drop.RelatedID == "" || slices.Contains(chain, drop.RelatedID) {
			continue
		}

		chain = append(chain, drop.RelatedID)

		into, err := h.trace(ctx, run, erased, slices.Clip(chain))
		if err != nil {
			return nil, err
		}

		fate.Into = append(fate.Into, into)
	}

	return fate, nil
}

// holds reports whether a row is among those that a run put into a dataset. If that version is erased, it looks in the
// successor, and makes the output name that.
func (h *History) holds(ctx context.Context, run *Run, output *pipelines.Output, id string) (bool, error) {
	summary, err := h.Catalog.Describe(ctx, refOf(*output))

	for err == nil && summary.Status == lake.Erased && summary.SucceededBy != 0 {
		summary, err = h.Catalog.Describe(ctx, fmt.Sprint(summary.Name, "@", summary.SucceededBy))
	}

	// A draft that has expired without a successor leaves its appended rows in later versions, and no others.
	if err == nil && summary.Status == lake.Erased {
		if output.AppendedSHA256 == "" {
			return false, nil
		}

		summary, err = h.Catalog.Describe(ctx, summary.Name)
	}

	if err != nil {
		return false, err
	}

	version, err := h.Catalog.Find(ctx, summary.Ref())
	if err != nil {
		return false, err
	}

	output.Version, output.ContentSHA256 = version.Number, version.ContentSHA256

	has := func(name string) bool {
		return slices.ContainsFunc(version.Columns, func(c columns.Description) bool { return c.Name == name })
	}

	column := exportedID
	if has(dag.ID) {
		column = dag.ID
	} else if version.Format == lake.Parquet && !has(column) {
		return false, nil // it is made of all rows together, as a policy is
	}

	search := h.searchParquet
	if version.Format == lake.JSONL {
		search = h.searchLines
	}

	for _, segment := range version.Segments {
		if !isOwn(segment, run, *output) {
			continue
		}

		for _, shard := range segment.Shards {
			if found, err := search(ctx, shard.File, column, id); found || err != nil {
				return found, err
			}
		}
	}

	return false, nil
}

// isOwn reports whether a segment has a run's output. An erasure changes its hash, but keeps its run and its window.
func isOwn(segment lake.Segment, run *Run, output pipelines.Output) bool {
	return output.AppendedSHA256 == "" || output.AppendedSHA256 == segment.ContentSHA256 || segment.RunID == run.RunID ||
		!segment.Window.IsZero() && segment.Pipeline == run.Pipeline && segment.Window.Equal(lake.Window(run.Window))
}

func (h *History) searchParquet(ctx context.Context, file lake.File, column, id string) (found bool, err error) {
	err = h.Lake.Scan(ctx, file, []string{column}, func(rows arrow.RecordBatch) error {
		if ids, ok := columns.Named(rows, column).(*array.String); ok {
			for row := 0; row < ids.Len() && !found; row++ {
				found = ids.Value(row) == id
			}
		}

		return nil
	})

	return found, err
}

func (h *History) searchLines(ctx context.Context, file lake.File, column, id string) (found bool, err error) {
	err = h.Lake.ScanLines(ctx, file, func(line []byte) error {
		found = found || gjson.GetBytes(line, column).Str == id

		return nil
	})

	return found, err
}
