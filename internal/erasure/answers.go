package erasure

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// forget deletes what models have answered about the rows that go. It comes before the commit, after which their ids
// could not be found again if the job were cut short.
func (j *job) forget(ctx context.Context, e *estate, t *tracer, remove removal) error {
	for id := range t.all {
		j.answers.AddRow(id)
	}

	for r, masked := range t.masked {
		if masked.own {
			j.answers.AddRow(r.RowID)
		}
	}

	if needed, err := j.answers.Needed(ctx); err != nil || !needed {
		return err
	}

	// The tracer knows neither the rows that expire without having been read, nor those of aggregates.
	for _, d := range e.datasets {
		for _, s := range d.segments {
			for _, file := range s.shards {
				whole, positions := remove(s, file)
				if err := j.forgetIn(ctx, file, due{whole, positions}); err != nil {
					return err
				}
			}
		}
	}

	return j.answers.Run(ctx)
}

// forgetAgain deletes the answers that runs have stored about the rows since the job was planned, and returns the count
// of all that it has deleted.
func (j *job) forgetAgain(ctx context.Context) (int, error) {
	err := j.answers.Run(ctx)
	if err != nil {
		err = fmt.Errorf("the rows are gone, but answers that a run has stored about them meanwhile may be left: %w", err)
	}

	return j.answers.Count(), err
}

// forgetIn adds the ids of some rows of a shard to the deletion of answers.
func (j *job) forgetIn(ctx context.Context, file *shard, rows due) error {
	names := having([]string{idColumn, trajectoryColumn}, file.has)
	if !rows.any() || len(names) == 0 {
		return nil
	}

	_, err := j.forgotten.get(fmt.Sprint(file.Path, rows), func() (struct{}, error) {
		// An export has no _id, and is known by the trajectory that it was made of.
		return struct{}{}, j.read(ctx, file, names[:1], func(first int64, ids arrow.RecordBatch) error {
			for row := range int(ids.NumRows()) {
				if rows.has(first + int64(row)) {
					j.answers.AddRow(textAt(ids.Column(0), row))
				}
			}

			return nil
		})
	})

	return err
}
