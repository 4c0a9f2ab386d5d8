package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
)

// Delivers reports whether the output's sink has more to do once it is published.
func (o Output) Delivers() bool { return o.deliver != nil }

// Deliver hands a sink the output that a run has published in a version, and returns the sink's warnings.
func (e *Engine) Deliver(ctx context.Context, runID string, output Output, in *lake.Summary) ([]string, error) {
	version, err := e.Catalog.Find(ctx, in.Ref())
	if err != nil {
		return nil, err
	}

	d := &delivery{engine: e, runID: runID, output: output, version: in.Number}

	// If the rows were there already, the published files are an earlier run's.
	at := slices.IndexFunc(version.Segments, func(s lake.Segment) bool {
		return s.UnorderedSHA256 == output.Segment.UnorderedSHA256
	})
	if at >= 0 {
		d.shards = version.Segments[at].Shards
	} else if output.Segment.Rows > 0 {
		return nil, fmt.Errorf("%s lacks the rows of this run, which is a bug in Rowmill", in.Ref())
	}

	err = shielded(func() error { return output.deliver(ctx, d) })

	return d.warnings, err
}

// HoldsWindow reports whether a run is still the last that published the engine's window.
func (e *Engine) HoldsWindow(ctx context.Context, runID string) (bool, error) {
	windows, err := e.Catalog.Windows(ctx, e.Pipeline, e.Window)

	return slices.ContainsFunc(windows, func(w lake.WindowRun) bool { return w.RunID == runID }), err
}

// delivery is a [dag.Delivery].
type delivery struct {
	engine  *Engine
	runID   string
	output  Output
	version int
	shards  []lake.Shard

	warnings []string
}

func (d *delivery) Pipeline() string             { return d.engine.Pipeline }
func (d *delivery) Version() int                 { return d.version }
func (d *delivery) Window() (from, to time.Time) { return d.engine.Window.From, d.engine.Window.To }
func (d *delivery) Warn(message string)          { d.warnings = append(d.warnings, d.output.Step+": "+message) }

func (d *delivery) Scan(ctx context.Context, columns []string, visit func(arrow.RecordBatch) error) error {
	for _, shard := range d.shards {
		if err := d.engine.Lake.Scan(ctx, shard.File, columns, visit); err != nil {
			return err
		}
	}

	return nil
}

func (d *delivery) Standing(ctx context.Context) (now dag.Standing, _ error) {
	if err := d.engine.Lake.Refresh(ctx, d.engine.Catalog); err != nil {
		return now, err
	}

	newest, err := d.engine.Catalog.Describe(ctx, d.output.Name)
	if err != nil {
		return now, err
	}

	if d.engine.Window.IsZero() {
		return dag.Standing{Latest: newest.Number}, nil
	}

	holds, err := d.engine.HoldsWindow(ctx, d.runID)

	return dag.Standing{Latest: newest.Number, Replaced: !holds}, err
}
