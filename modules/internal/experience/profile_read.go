package experience

import (
	"context"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/modules/internal/sofar"
)

// ReadProfiles returns the module that reads the profiles of earlier runs, of which there may be none yet.
func ReadProfiles() dag.Module {
	return dag.Module{
		Name:    "read_profiles",
		Summary: "Reads the profiles so far and the decisions on them, for `profile` to go on from.",
		Doc: "List it in the `from` of `profile`. Until the first run has made the dataset it has no rows, so one spec " +
			"serves every night. If a decision or another run comes before this run's commit, the run starts over. " +
			"See [Profiles](profiles.md).",
		Example: "dataset: profiles",
		Inputs:  dag.None,
		Options: func() dag.Options { return &readProfilesOptions{Dataset: profile.UsualDataset} },
	}
}

type readProfilesOptions struct {
	Dataset string `spec:"dataset" pattern:"[a-z][a-z0-9_]*" doc:"The one that the rows of profile are written to."`
}

func (o *readProfilesOptions) Plan(_ context.Context, planner dag.Planner) (dag.Shape, error) {
	p := planner.(sofar.Planner)
	if p.Lacks(o.Dataset) {
		p.Warn("there is no dataset " + o.Dataset + " yet, so every profile starts empty")
	}

	splits := []dag.Split{sofar.Nothing()}

	splits = append(splits, recordSplits(p, profile.DecisionsOf(o.Dataset), profile.Decisions(),
		func(d *profile.Decision) profile.Record {
			return profile.Record{ID: label.Hash(d.ID, strconv.Itoa(d.Version)), Decision: d}
		})...)

	// The profiles are read last, as the lineage names the last dataset of a step, and only their ids are passed on.
	splits = append(splits, recordSplits(p, o.Dataset, profile.Observations(),
		func(o *profile.Observation) profile.Record { return profile.Record{ID: o.ID, Observation: o} })...)

	return &dag.Source{Schema: profile.Records().Schema(), Splits: splits}, nil
}

// recordSplits returns those of a dataset that need not exist, with a record in place of each row.
func recordSplits[T any](
	p sofar.Planner, name string, table layout.Table[T], wrap func(*T) profile.Record,
) (splits []dag.Split) {
	if p.Follows(name); p.Lacks(name) {
		return nil
	}

	stored := p.Dataset("dataset", name)
	if stored == nil {
		return nil
	}

	if err := profile.Check(table, name, stored.Schema); err != nil {
		p.Errorf("dataset", "%v", err)
	}

	for _, split := range stored.Splits {
		read := split.Read
		split.Read = func(ctx context.Context, out dag.Feed) error { return read(ctx, recordFeed[T]{out, table, wrap}) }
		splits = append(splits, split)
	}

	return splits
}

// recordFeed makes records of the rows that it is given.
type recordFeed[T any] struct {
	dag.Feed

	table layout.Table[T]
	wrap  func(*T) profile.Record
}

func (recordFeed[T]) Wants(string) bool { return true }

func (f recordFeed[T]) Emit(rows arrow.RecordBatch) error {
	read, records := f.table.Reader(rows), profile.Records()
	out := array.NewRecordBuilder(memory.DefaultAllocator, records.Schema())

	for row := range int(rows.NumRows()) {
		value := new(T)
		read(row, value)

		record := f.wrap(value)
		records.Append(out, &record)
	}

	return f.Feed.Emit(out.NewRecordBatch())
}
