package lake

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
)

// ScanLines checks a JSONL file while it reads its lines. They come without their ends, and are valid during the call.
func (l *Lake) ScanLines(ctx context.Context, file File, visit func(line []byte) error) error {
	from, to := io.Pipe()
	defer from.Close()

	go func() { to.CloseWithError(l.Copy(ctx, to, file)) }()

	lines := bufio.NewScanner(from)
	lines.Buffer(make([]byte, min(file.Bytes+1, bufferBytes)), math.MaxInt)

	for lines.Scan() {
		if err := visit(lines.Bytes()); err != nil {
			return err
		}
	}

	return lines.Err()
}

// Rewriter makes copies of published files that lack some rows, for an [Amendment]. It is safe for concurrent use.
type Rewriter struct {
	lake *Lake

	mutex    sync.Mutex
	attempts []*Attempt
}

// NewRewriter returns a rewriter, which the caller must Close.
func (l *Lake) NewRewriter() *Rewriter { return &Rewriter{lake: l} }

func (r *Rewriter) begin() *Attempt {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	r.attempts = append(r.attempts, r.lake.Shared().Begin(""))

	return r.attempts[len(r.attempts)-1]
}

// Close deletes what the rewriter wrote, but for the files that are to be kept.
func (r *Rewriter) Close(ctx context.Context, keep func(path string) bool) {
	for _, attempt := range r.attempts {
		attempt.writers = slices.DeleteFunc(attempt.writers, func(w *FileWriter) bool { return w.done && keep(w.path) })
		attempt.Close(ctx)
	}
}

// Shard returns a shard of a version without the rows at some positions, which are sorted and are not all of them.
// If there are none it is the same file, and only the digests that [Lake.Seal] needs are new.
func (r *Rewriter) Shard(ctx context.Context, of *Summary, shard Shard, without []int64) (NewShard, error) {
	if len(without) == 0 {
		return r.digest(ctx, of.Format, shard)
	}

	schema, err := columns.Restore(of.Columns)
	if err != nil {
		return NewShard{}, err
	}

	out, err := r.begin().CreateShard(ctx, of.Name, of.Format, shard.Split, schema)
	if err != nil {
		return NewShard{}, err
	}

	out.DateBy(shard.Age.Column)

	if err := r.copyRows(ctx, out, of.Format, shard, &gaps{left: without}); err != nil {
		return NewShard{}, err
	}

	return out.Finish()
}

// gaps passes over some rows of a file.
type gaps struct {
	next int64
	left []int64
}

// keeps reports whether the next row stays.
func (g *gaps) keeps() bool {
	g.next++

	skip := len(g.left) > 0 && g.left[0] == g.next-1
	if skip {
		g.left = g.left[1:]
	}

	return !skip
}

func (r *Rewriter) copyRows(ctx context.Context, out *ShardWriter, format string, shard Shard, g *gaps) error {
	if format == JSONL {
		return r.lake.ScanLines(ctx, shard.File, func(line []byte) error {
			if !g.keeps() {
				return nil
			}

			return out.WriteLine(line)
		})
	}

	return r.lake.Scan(ctx, shard.File, nil, func(rows arrow.RecordBatch) error {
		var kept []int

		for row := range int(rows.NumRows()) {
			if g.keeps() {
				kept = append(kept, row)
			}
		}

		switch len(kept) {
		case 0:
			return nil
		case int(rows.NumRows()):
			return out.WriteRows(rows)
		default:
			return out.WriteRows(columns.Take(rows, kept))
		}
	})
}

func (r *Rewriter) digest(ctx context.Context, format string, shard Shard) (NewShard, error) {
	digests, err := r.begin().CreateWork(ctx, ".digests")
	if err != nil {
		return NewShard{}, err
	}

	w := &ShardWriter{digests: digests}

	if format == JSONL {
		err = r.lake.ScanLines(ctx, shard.File, w.count)
	} else {
		err = r.lake.Scan(ctx, shard.File, nil, w.countRows)
	}

	if err != nil {
		return NewShard{}, err
	}

	file, err := digests.Finish()

	return NewShard{Shard: shard, Digests: file}, err
}

// Drops returns a copy of a file of drops, in which change has been called on each record.
func (r *Rewriter) Drops(ctx context.Context, file File, change func(position int64, drop *Drop)) (File, error) {
	out, err := r.begin().CreateDrops(ctx)
	if err != nil {
		return File{}, err
	}

	err = r.lake.ScanDrops(ctx, file, func(position int64, drop Drop) error {
		change(position, &drop)

		return out.Add(drop)
	})
	if err != nil {
		return File{}, err
	}

	return out.Finish()
}

// ScanDrops checks a file of drops, and reads its records. Their texts share the memory of a whole batch.
func (l *Lake) ScanDrops(ctx context.Context, file File, visit func(position int64, drop Drop) error) error {
	var position int64

	return l.Scan(ctx, file, nil, func(rows arrow.RecordBatch) (err error) {
		for row := 0; row < int(rows.NumRows()) && err == nil; row, position = row+1, position+1 {
			err = visit(position, dropAt(rows, row))
		}

		return err
	})
}

// InPlaceOf returns a segment of rewritten shards as the stand-in of an old one. What the sink measured of the old
// rows cannot be measured again, and only bounds the new.
func (s Segment) InPlaceOf(old Segment) Segment {
	s.Provenance, s.Packing, s.Partial = old.Provenance, old.Packing, old.Partial
	s.Original, s.Input, s.Erasures = cmp.Or(old.Original, old.UnorderedSHA256), old.Input, old.Erasures

	if s.Rows > 0 {
		s.Bounds = old.Bounds.with(old.Measures.bounds())
	}

	return s
}
