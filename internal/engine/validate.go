package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// outputOf checks a shape, and returns the schema of the rows that it passes on.
func outputOf(shape dag.Shape, takes dag.Inputs, in *arrow.Schema) (*arrow.Schema, error) {
	_, isSource := shape.(*dag.Source)
	_, isWhole := shape.(*dag.Whole)

	if _, fits := shape.(*dag.Fit); fits && takes == dag.None {
		isSource, in = true, onlyIDs()
	}

	if isSource != (takes == dag.None) || isWhole != (takes == dag.Separate) {
		return nil, errors.New("a Source goes with Inputs None, a Whole with Separate, and any other shape with Stacked")
	}

	var (
		out *arrow.Schema
		err error
	)

	switch shape := shape.(type) {
	case *dag.Source:
		out = shape.Schema
	case *dag.Map:
		out = shape.Schema
	case *dag.Expand:
		out = shape.Schema
	case *dag.Ask:
		out = shape.Schema
	case *dag.Group:
		out = shape.Schema
	case *dag.Select:
		out, err = shape.Schema, checkRounds(shape.Rounds)
	case *dag.Whole:
		if out = shape.Schema; columns.Index(out, dag.ID) < 0 {
			out = arrow.NewSchema(append([]arrow.Field{columns.Field(dag.ID, arrow.BinaryTypes.String)}, out.Fields()...), nil)
		}
	case *dag.Gate:
		err = checkColumns(shape.Findings)
	case *dag.Sink:
		err = checkSink(shape)
	case *dag.Fit:
		err = checkFit(shape)
	default:
		return nil, errors.New("it is empty")
	}

	out = cmp.Or(out, in)
	if at := columns.Index(out, dag.ID); at < 0 || out.Field(at).Type.ID() != arrow.STRING {
		return nil, fmt.Errorf("its rows need a text column %s", dag.ID)
	}

	return columns.PlainSchema(out), errors.Join(err, checkColumns(out))
}

func checkColumns(schema *arrow.Schema) error {
	for i, field := range schema.Fields() {
		if columns.Index(schema, field.Name) != i {
			return fmt.Errorf("two columns are named %q", field.Name)
		}

		if err := columns.Supported(field.Type); err != nil {
			return fmt.Errorf("column %q: %w", field.Name, err)
		}
	}

	return nil
}

// checkCase refuses a new column that an expression could not tell from another.
func (p *planner) checkCase(in, out *arrow.Schema) {
	names := columns.Names(out)

	for _, name := range names {
		twin := slices.IndexFunc(names, func(other string) bool { return other != name && strings.EqualFold(other, name) })
		if twin >= 0 && !in.HasField(name) {
			p.Errorf("", "its column %q differs only in case from %q, and SQL ignores case; rename one", name, names[twin])
		}
	}
}

func checkSink(sink *dag.Sink) error {
	if grouped := sink.Keys != nil; grouped != (sink.WriteGroups != nil) || grouped == (sink.Write != nil) {
		return errors.New("a Sink needs either Write, or Keys and WriteGroups")
	}

	return errors.Join(checkColumns(sink.Schema), lake.CheckAttachments(sink.Attachments))
}

func checkRounds(rounds []dag.Round) error {
	for i, round := range rounds {
		if (round.Decide == nil) == (round.Revisit == nil) {
			return fmt.Errorf("round %d needs either Decide or Revisit", i+1)
		}
	}

	return nil
}

var (
	datasetName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	splitName   = regexp.MustCompile(`^\w+$`)
)

// checkSinks finds what would keep the run's outputs from being published.
func (c *compiler) checkSinks(ctx context.Context, steps []*step) error {
	writers := map[string]*step{}

	for _, s := range steps {
		for _, sink := range s.sinks() {
			if !datasetName.MatchString(sink.Dataset) {
				c.problems.Addf(s.Locate("name"), "a dataset's name is a-z, 0-9 and _, starting with a letter, not %q",
					sink.Dataset)
			} else if other := writers[sink.Dataset]; other != nil {
				c.problems.Addf(s.Locate("name"), "step %s writes the dataset %q too; list both inputs in one sink's `from`",
					other.ID, sink.Dataset)
			} else if err := c.checkOffer(ctx, s, c.engine.offer(sink)); err != nil {
				return err
			}

			c.checkPacking(s, sink.Packing)
			c.checkRetention(s, sink)

			writers[sink.Dataset] = s
		}
	}

	return nil
}

// checkOffer holds an output against the latest version of its dataset.
func (c *compiler) checkOffer(ctx context.Context, s *step, output lake.Output) error {
	latest, err := c.engine.Catalog.Latest(ctx, output.Name)
	if latest == nil {
		return err
	}

	if output.Append && output.Segment.Window.IsZero() && latest.Partial {
		c.warnings = append(c.warnings, fmt.Sprintf("%s: %s has rows from a partial run. A rerun takes their place, unless "+
			"its input or a step without a model has changed: they may then be there twice. `on_error: fail` keeps such "+
			"runs out", s.ID, latest.Ref()))
	}

	c.warnOfRetention(s, latest, output.Retention)

	if err := c.warnOfLaterWindow(ctx, s, latest, output); err != nil {
		return err
	}

	if err = c.engine.Catalog.Admits(ctx, output); !errors.Is(err, lake.ErrRefused) {
		return err
	}

	option := "mode"
	if latest.Purpose != output.Purpose {
		option = "purpose"
	}

	c.surveys.columnsMissed = true
	c.problems.Addf(s.Locate(option), "%v", err)

	return nil
}

func (c *compiler) checkPacking(s *step, packing dag.Packing) {
	const leastShardBytes = 1000

	switch {
	case packing.Rows != 0 && packing.Bytes != 0:
		c.problems.Addf(s.Locate("shard_size"), "give either shard_rows or shard_size, not both")
	case packing.Rows < 0:
		c.problems.Addf(s.Locate("shard_rows"), "a shard cannot have %d rows", packing.Rows)
	case packing.Bytes != 0 && packing.Bytes < leastShardBytes:
		c.problems.Addf(s.Locate("shard_size"), "%d bytes are too few for a shard; give a unit, as in 256MiB", packing.Bytes)
	case packing.Seed != 0 && !packing.Shuffle:
		c.warnings = append(c.warnings, s.ID+": `seed` has no effect without `shuffle: true`")
	}
}

// offer returns a sink's output, as yet without rows or attachments.
func (e *Engine) offer(sink *dag.Sink) lake.Output {
	return lake.Output{
		Name:    sink.Dataset,
		Purpose: sink.Purpose,
		Append:  sink.Mode == dag.Append,
		Layout:  lake.Layout{Format: string(cmp.Or(sink.Format, dag.Parquet)), Columns: columns.Describe(sink.Schema)},

		Metadata: lake.Metadata{About: sink.About, Facts: sink.Facts, Retention: retentionOf(sink)},
		Segment:  lake.Segment{Provenance: lake.Provenance{Pipeline: e.Pipeline, Window: e.Window}},
	}
}
