// Package cluster holds the module that sorts rows into topics by their vectors.
package cluster

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/kmeans"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/modules/internal/rowvector"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the cluster module.
func Module() dag.Module {
	return dag.Module{
		Name:    "cluster",
		Summary: "Sorts rows into topics by their vectors, and can have a model name each.",
		Doc: "It runs k-means by cosine, and adds these columns, whose names start with `output`:\n\n" +
			"- **`cluster`** is the cluster's number, from 1 for the largest. None is empty.\n" +
			"- **`cluster_similarity`** is the row's cosine to its cluster's centre, to four places.\n" +
			"- **`cluster_rank`** counts from 1 for the row nearest that centre, so the lowest ranks are examples.\n" +
			"- **`cluster_name`**, with `model`, is written from the `text` of the examples, in one request for each " +
			"cluster. It is model-labelled, as `cluster_name_by` records. If the model gives none, it is null and the " +
			"run is partial.\n\nThey replace an earlier clustering's, with a warning, and other columns of these names are " +
			"refused. The clusters depend on `seed` and each row's `_id` and vector, never on the order of the rows. " +
			"`sample` with `by: [cluster]` and `allocation: equal` then draws evenly across topics.\n\n" +
			"A row whose vector is null, empty or all zeros has null in every added column, so filter those out before " +
			"such a sample. " + rowvector.Doc,
		Example: "k: 50\noutput: topic\nmodel: judge\ntext: question\n",
		Options: func() dag.Options { return &options{Output: "cluster", Examples: 8} },
	}
}

type options struct {
	Vector specs.Expr `spec:"vector" doc:"A list of numbers. By default, the column embedding."`
	K      *int       `spec:"k" min:"1" max:"4096" doc:"How many clusters. By default √(rows/2), up to 100."`
	Seed   int64      `spec:"seed" doc:"Another seed gives other clusters."`
	Output string     `spec:"output" doc:"The name of the added column, and the start of the others'."`

	Model    string     `spec:"model" doc:"The role in models that names the clusters."`
	Text     specs.Expr `spec:"text" doc:"What it is shown of a row. Only trajectories have a default."`
	Examples int        `spec:"examples" min:"1" max:"100" doc:"How many of each cluster's rows it is shown."`
}

// Plan fits the centres to a sample, and then gives every row to the nearest.
func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	c := &clusterer{options: o, vectors: rowvector.Bind(p, o.Vector), namer: o.bindNamer(p)}
	if o.Output == "" || label.Reserved(o.Output) || o.Output == dag.ID {
		p.Errorf("output", "`output` cannot be %q; name another column for the cluster's number", o.Output)
	}

	c.schema = o.outputSchema(p)

	shape := &dag.Select{
		Schema:    c.schema,
		Reads:     c.vectors.Reads(),
		Summarize: c.enrol,
		Rounds: []dag.Round{
			{Name: "count", Decide: rowvector.TellRanks},
			{Name: "encode", Revisit: c.deal},
			{Name: "learn", Decide: rowvector.Fit(c.fit).Learn},
			{Name: "assign", Decide: sendMembers},
			{Name: "rank", Decide: c.tellPlacings},
		},
		Apply: c.apply,
	}

	if c.namer != nil {
		shape.Reads = slices.Concat(shape.Reads, c.namer.texts.Reads())
		shape.Rounds = append(shape.Rounds,
			dag.Round{Name: "read examples", Revisit: c.namer.sendExamples},
			dag.Round{Name: "name", Decide: c.namer.tellNames})
	}

	return shape, nil
}

type clusterer struct {
	*options

	vectors rowvector.Vectors
	schema  *arrow.Schema

	// namer is nil without a model.
	namer *namer
}

// wanted returns how many clusters to make of so many rows.
func (c *clusterer) wanted(rows int) int {
	if c.K != nil {
		return *c.K
	}

	return min(100, int(math.Round(math.Sqrt(float64(rows)/2))))
}

func (c *clusterer) sampleSize(rows int) int {
	const rowsPerCluster, least, most = 256, 16_384, 65_536

	return max(least, min(most, rowsPerCluster*c.wanted(rows)))
}

func (c *clusterer) enrol(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	return c.vectors.Enrol(ctx, in, out, c.Seed, func(scope []byte, _ int) []byte { return scope })
}

// deal labels each row with its place.
func (c *clusterer) deal(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	reader, err := c.vectors.Open(ctx, in.Rows())
	if err != nil {
		return err
	}

	var place []byte

	dealer := rowvector.Dealer{Out: out, SampleSize: c.sampleSize}

	for row := range in.Len() {
		place = in.Place(row).Append(place[:0])
		dealer.Deal(nil, rowvector.ReadRank(in.Note(row)), reader.At(row), place)
	}

	return nil
}

// fit returns the centres, one after another. As the sample's rows are among all, each centre will have rows.
func (c *clusterer) fit(ctx context.Context, rows int, sample, _ []vectors.Code) ([]byte, error) {
	const rounds = 50

	centres, err := kmeans.Centres(ctx, sample, kmeans.Config{K: c.wanted(rows), Seed: uint64(c.Seed), Rounds: rounds})

	return slices.Concat(centres...), err
}
