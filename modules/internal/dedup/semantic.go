package dedup

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/buckets"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/modules/internal/rowvector"
	"github.com/rowmill/rowmill/specs"
)

// Of rows with one value of `within`, so many are compared as one set, and so many pair by pair.
const mostUnbucketed, mostExact = 10_000, 50_000

// Semantic returns the dedup_semantic module.
func Semantic() dag.Module {
	return dag.Module{
		Name:    "dedup_semantic",
		Summary: "Drops rows whose vector points nearly the way of a row that is kept.",
		Doc: "A row is dropped only if the true cosine of its vector to that of a kept row reaches `threshold`. It is " +
			"dropped as `semantic_duplicate`, with that row as `related_id` and the cosine as `score`. All such rows are " +
			"found among up to 50,000 that are compared, or with `exact`. Among more, k-means buckets are used if an audit " +
			"of a sample against all rows shows that they find 95% or more, and otherwise all pairs are compared.\n\n" +
			orderDoc + "\n\nA vector that is null, empty or all zeros matches nothing. " + rowvector.Doc,
		Filters: true,
		Example: "threshold: 0.92\nkeep: quality\n",
		Options: func() dag.Options { return &semanticOptions{Threshold: 0.95} },
	}
}

type semanticOptions struct {
	Vector    specs.Expr `spec:"vector" doc:"A list of numbers. By default, the column embedding."`
	Threshold float64    `spec:"threshold" min:"0.5" max:"1" doc:"The cosine from which a row is a duplicate."`

	orderOptions

	Exact bool `spec:"exact" doc:"Compare all pairs, however many rows there are, so that no duplicate is missed."`
}

// Plan narrows all pairs of rows down to sets of rows whose codes are close in some bucket, and compares the vectors
// themselves only within each set. Few rows are one set from the start, and are settled in the round "audit".
func (o *semanticOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	s := semantic{vectors: rowvector.Bind(p, o.Vector), order: o.bind(p), threshold: o.Threshold, exact: o.Exact}

	return &dag.Select{
		Reads:     slices.Concat(s.reads(), s.vectors.Reads()),
		Summarize: s.enrol,
		Rounds: []dag.Round{
			{Name: "count", Decide: rowvector.TellRanks},
			{Name: "encode", Revisit: s.sendCodes},
			{Name: "audit", Decide: s.audit},
			{Name: "learn", Decide: rowvector.Fit(s.layOut).Learn},
			{Name: "route", Decide: sendToBuckets},
			{Name: "collide", Decide: s.sendLinks},
			{Name: "connect", Decide: tellLinked, Together: true},
			{Name: "reread", Revisit: s.sendOffers},
			{Name: "compare", Decide: s.siftSets},
		},
		Apply: s.apply,
	}, nil
}

type semantic struct {
	order

	vectors   rowvector.Vectors
	threshold float64
	exact     bool
}

func (s semantic) enrol(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	within, err := s.within.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	return s.vectors.Enrol(ctx, in, out, 0, within)
}

// vectorBatch is a batch with the order and the vector worked out for each row.
type vectorBatch struct {
	orderedBatch

	vectors    *rowvector.Reader
	body, note []byte
}

func (s semantic) open(ctx context.Context, in dag.PlacedBatch) (b vectorBatch, err error) {
	if b.vectors, err = s.vectors.Open(ctx, in.Rows()); err != nil {
		return b, err
	}

	b.orderedBatch, err = s.order.open(ctx, in)

	return b, err
}

// sendCodes deals out each row's code, labelled with its claim. Where rows are few, it sends their offers instead.
func (s semantic) sendCodes(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	batch, err := s.open(ctx, in)
	if err != nil {
		return err
	}

	var key, label []byte

	dealer := rowvector.Dealer{Out: out, SampleSize: s.sampleSize, Probes: s.probes}
	oneBucket := appendVisit(nil, 0, true)

	for row := range in.Len() {
		if rank := rowvector.ReadRank(in.Note(row)); rank.Of <= mostUnbucketed {
			key = batch.within(append(key[:0], rowvector.OwnKey), row)
			out.Send(key, batch.offerNote(row, oneBucket))
		} else {
			key, label = batch.within(key[:0], row), batch.claimNote(label, row, nil)
			dealer.Deal(key, rank, batch.vectors.At(row), label)
		}
	}

	return nil
}

// probes returns how many rows to audit. With none, nothing vouches for buckets, and so all pairs are compared.
func (s semantic) probes(rows int) int {
	if s.exact || rows <= mostExact {
		return 0
	}

	return buckets.AuditSize(rows)
}

func (s semantic) sampleSize(rows int) int {
	if s.probes(rows) == 0 {
		return 1
	}

	return buckets.SampleSize(rows)
}

func (s semantic) audit(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var block rowvector.Block

	for in.NextKey() {
		if in.Key()[0] == rowvector.OwnKey {
			s.sift(in, out, &block)
		} else {
			rowvector.Probe(in, out, s.threshold)
		}
	}

	return nil
}

func (s semantic) layOut(ctx context.Context, rows int, sample, partners []vectors.Code) ([]byte, error) {
	layout, err := buckets.Plan(ctx, rows, sample, partners, s.threshold)

	return layout.Append(nil), err
}

func (s semantic) apply(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	for row := range in.Len() {
		if verdict := in.Note(row); verdict != nil {
			in.Drop(row, readVerdict("semantic_duplicate", verdict[1:]))
		}
	}

	return in.Rows(), s.vectors.Vet(ctx, in, "rows whose vector is null, empty or all zeros match nothing, and all stay")
}
