package history

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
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

	// Into are the fates of the rows that it was merged into.
	Into []*Fate `json:"merged_into,omitempty"`
}

// Why finds what became of a row. It is lake.ErrUnknown if the run has no trace of it.
func (h *History) Why(ctx context.Context, run *Run, id string) (*Fate, error) {
	fate, err := h.trace(ctx, run, []string{id})

	switch {
	case err != nil || len(fate.Drops)+len(fate.Reached) > 0:
		return fate, err
	case run.Status == pipelines.Completed || run.Status == pipelines.Partial:
		return nil, fmt.Errorf("%w row %q among the drops and outputs of run %s; the rows of a ledger or a reference "+
			"are only looked up, and are in neither", lake.ErrUnknown, id, run.RunID)
	default:
		return nil, fmt.Errorf("%w row %q from run %s, whose status is %s; name another with --run",
			lake.ErrUnknown, id, run.RunID, run.Status)
	}
}

// trace finds the fate of the last row in a chain of rows that were merged, each into the next.
func (h *History) trace(ctx context.Context, run *Run, chain []string) (*Fate, error) {
	fate := &Fate{RowID: chain[len(chain)-1], Drops: []lake.Drop{}, Reached: []pipelines.Output{}}

	for _, file := range run.drops {
		err := h.Lake.ScanDrops(ctx, file, func(_ int64, drop lake.Drop) error {
			if drop.RowID == fate.RowID {
				fate.Drops = append(fate.Drops, drop.Clone())
			}

			return nil
		})
		if err != nil {
			return nil, err
		}
	}

	for _, output := range run.Outputs {
		if held, err := h.holds(ctx, output, fate.RowID); err != nil {
			return nil, err
		} else if held {
			fate.Reached = append(fate.Reached, output)
		}
	}

	for _, drop := range fate.Drops {
		if drop.Reason != lake.Merged || drop.RelatedID == "" || slices.Contains(chain, drop.RelatedID) {
			continue
		}

		chain = append(chain, drop.RelatedID)

		into, err := h.trace(ctx, run, slices.Clip(chain))
		if err != nil {
			return nil, err
		}

		fate.Into = append(fate.Into, into)
	}

	return fate, nil
}

// holds reports whether a row is among those that a run put into a dataset.
func (h *History) holds(ctx context.Context, output pipelines.Output, id string) (bool, error) {
	version, err := h.Catalog.Find(ctx, fmt.Sprintf("%s@%d", output.Dataset, output.Version))
	if err != nil {
		return false, err
	}

	column := exportedID
	if slices.ContainsFunc(version.Columns, func(c columns.Description) bool { return c.Name == dag.ID }) {
		column = dag.ID
	}

	search := h.searchParquet
	if version.Format == lake.JSONL {
		search = h.searchLines
	}

	for _, segment := range version.Segments {
		if output.AppendedSHA256 != "" && output.AppendedSHA256 != segment.ContentSHA256 {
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

func (h *History) searchLines(ctx context.Context, file lake.File, column, id string) (bool, error) {
	object, err := h.Lake.Read(ctx, file)
	if err != nil {
		return false, err
	}
	defer object.Close()

	lines := bufio.NewScanner(io.NewSectionReader(object, 0, object.Size()))
	lines.Buffer(make([]byte, 1<<20), math.MaxInt)

	for lines.Scan() {
		if gjson.GetBytes(lines.Bytes(), column).Str == id {
			return true, nil
		}
	}

	return false, lines.Err()
}
