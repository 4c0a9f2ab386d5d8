package adoption

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/adoption/use"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Usage says what became of an asset in some runs.
type Usage struct {
	adopted.Fixed

	// Trajectories is NAME@VERSION. OtherTenants counts its runs that are left out, as the asset is not theirs.
	Trajectories string `json:"trajectories"`
	OtherTenants int    `json:"other_tenants"`

	// Uses counts the others, and Successes those of them that are verified successes.
	Uses      use.Tally `json:"uses"`
	Successes use.Tally `json:"verified_successes"`

	Runs []RunUse `json:"runs"`
}

// RunUse is what one run's trace shows.
type RunUse struct {
	ID string `json:"trajectory_id"`
	use.Finding
}

// Usage looks for the use of the asset that [Store.Find] finds in a dataset of trajectories.
func (s Store) Usage(ctx context.Context, ref, dataset string) (*Usage, error) {
	found, err := s.Find(ctx, ref)
	if err != nil {
		return nil, err
	}

	detector, err := use.NewDetector(&found.Asset)
	if err != nil {
		return nil, lake.Refusef("%s: %v", found.Ref(), err)
	}

	version, err := s.Catalog.Find(ctx, dataset)
	if err != nil {
		return nil, err
	}

	if err := checkTrajectories(version); err != nil {
		return nil, fmt.Errorf("%w trajectories in %s: %w", lake.ErrUnknown, version.Ref(), err)
	}

	if err := s.noteReceipts(ctx, detector); err != nil {
		return nil, err
	}

	u := &Usage{
		Fixed: found.Fix(), Trajectories: version.Ref(), Uses: use.NewTally(), Successes: use.NewTally(), Runs: []RunUse{},
	}

	return u, s.scan(ctx, shards.All(version), func(batch shards.Batch) {
		u.add(batch, found.Tenant, finder(detector, batch))
	})
}

func checkTrajectories(version *lake.Version) error {
	schema, err := columns.Restore(version.Columns)
	if err != nil {
		return err
	}

	if version.Format != lake.Parquet {
		return errors.New("it is an export")
	}

	return trajectory.Check(schema, use.Columns()...)
}

func (u *Usage) add(batch shards.Batch, tenant string, find func(row int) use.Finding) {
	for row := range batch.Len() {
		text := func(column string) string { return batch.Value(row, column).String() }

		if text(trajectory.TenantColumn) != tenant {
			u.OtherTenants++

			continue
		}

		found := find(row)
		u.Runs = append(u.Runs, RunUse{strings.Clone(batch.ID(row)), found})
		u.Uses[found.Verdict]++

		ended := trajectory.Trajectory{
			Outcome: text(trajectory.OutcomeColumn), OutcomeSource: text(trajectory.OutcomeSourceColumn),
		}
		if ended.Verified() {
			u.Successes[found.Verdict]++
		}
	}
}

// finder returns what looks at a batch's rows. Without a detector, or a trace in the row, all is unknown.
func finder(detector *use.Detector, batch shards.Batch) func(row int) use.Finding {
	unknown := use.Finding{Verdict: use.Unknown}

	schema := batch.Rows.Schema()
	if detector == nil || trajectory.Check(schema, use.Columns()...) != nil {
		return func(int) use.Finding { return unknown }
	}

	names := use.Columns()

	for _, name := range []string{
		trajectory.GapsColumn, trajectory.ContentLevelColumn, trajectory.TenantColumn, trajectory.TaskRunColumn,
	} {
		if trajectory.Check(schema, name) == nil {
			names = append(names, name)
		}
	}

	reader, calls := trajectory.NewReader(batch.Rows, names...), columns.Named(batch.Rows, trajectory.ToolCallsColumn)

	return func(row int) use.Finding {
		if columns.IsNull(calls, row) {
			return unknown
		}

		return detector.Find(reader.At(row))
	}
}

// noteReceipts gives a detector the log of what recall has served, if the lake has one.
func (s Store) noteReceipts(ctx context.Context, detector *use.Detector) error {
	log, err := s.Catalog.Find(ctx, receipt.Dataset)
	if errors.Is(err, lake.ErrUnknown) || err == nil && log.Format != lake.Parquet {
		return nil
	} else if err != nil {
		return err
	}

	return s.scan(ctx, shards.All(log), func(batch shards.Batch) {
		read := receipt.Layout().Reader(batch.Rows)

		for row := range batch.Len() {
			var one receipt.Receipt

			read(row, &one)
			detector.Note(&one)
		}
	})
}

// scan visits rows in order, once their files have been held against their hashes.
func (s Store) scan(ctx context.Context, rows shards.Selection, visit func(shards.Batch)) error {
	sound, damaged, err := rows.Check(ctx, s.Lake)
	if err := errors.Join(append(damaged, err)...); err != nil {
		return err
	}

	return sound.Scan(ctx, s.Lake, func(batch shards.Batch) error {
		visit(batch)

		return nil
	})
}
