// Package shards reads the files of a dataset's version on all cores, in bounded memory, whatever their format.
package shards

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/pq"
)

// Shard is one of a version's files, with its place among them.
type Shard struct {
	lake.Shard

	// Before counts the version's rows that come before it.
	Before int64
}

// Selection is some of a version's files and columns.
type Selection struct {
	Version *lake.Version
	Shards  []Shard

	// Columns are those that are needed, or nil for all. A line of JSONL always has all.
	Columns []string
}

// All selects the whole of a version.
func All(version *lake.Version) Selection {
	s := Selection{Version: version}

	var before int64

	for _, shard := range version.Shards() {
		s.Shards = append(s.Shards, Shard{Shard: shard, Before: before})
		before += shard.Rows
	}

	return s
}

// Only returns the selection with just the columns that pass a test.
func (s Selection) Only(wanted func(columns.Description) bool) Selection {
	s.Columns = []string{}

	for _, column := range s.Version.Columns {
		if wanted(column) {
			s.Columns = append(s.Columns, column.Name)
		}
	}

	return s
}

// Named returns the selection with just those of the named columns that it has.
func (s Selection) Named(names ...string) Selection {
	return s.Only(func(c columns.Description) bool { return slices.Contains(names, c.Name) })
}

// Has reports whether a version has the named column.
func Has(version *lake.Version, name string) bool {
	return slices.ContainsFunc(version.Columns, func(c columns.Description) bool { return c.Name == name })
}

// Names returns those of a version's columns.
func Names(version *lake.Version) []string {
	names := make([]string, len(version.Columns))
	for i, column := range version.Columns {
		names[i] = column.Name
	}

	return names
}

// Check reads the files and compares their hashes. It returns the sound ones, and an error for each of the others.
func (s Selection) Check(ctx context.Context, from *lake.Lake) (sound Selection, damaged []error, err error) {
	found := make([]error, len(s.Shards))

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))

	for i, shard := range s.Shards {
		group.Go(func() error {
			if found[i] = from.Check(ctx, shard.File); errors.Is(found[i], lake.ErrDamaged) {
				return nil
			}

			return found[i]
		})
	}

	if err := group.Wait(); err != nil {
		return Selection{}, nil, err
	}

	sound = Selection{Version: s.Version, Columns: s.Columns}

	for i, shard := range s.Shards {
		if found[i] == nil {
			sound.Shards = append(sound.Shards, shard)
		} else {
			damaged = append(damaged, found[i])
		}
	}

	return sound, damaged, nil
}

// Walk calls visit with every row, from many goroutines and in no order. It trusts the files; see [Selection.Check].
func (s Selection) Walk(ctx context.Context, from *lake.Lake, visit func(Batch) error) error {
	all, ctx := errgroup.WithContext(ctx)
	batches := make(chan Batch)

	send := func(batch Batch) error {
		select {
		case batches <- batch:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}

	// Readers only read, so that one large file keeps every core busy too.
	all.Go(func() error {
		defer close(batches)

		readers, ctx := errgroup.WithContext(ctx)
		readers.SetLimit(runtime.GOMAXPROCS(0))

		for i := 0; i < len(s.Shards) && ctx.Err() == nil; i++ {
			readers.Go(func() error { return s.read(ctx, from, &s.Shards[i], send) })
		}

		return readers.Wait()
	})

	for range runtime.GOMAXPROCS(0) {
		all.Go(func() error {
			for batch := range batches {
				if err := visit(batch); err != nil {
					return err
				}
			}

			// Without this, a walk that was stopped between two files would pass for a whole one.
			return ctx.Err()
		})
	}

	return all.Wait()
}

// Scan is like Walk, but keeps to one goroutine and to the order of the rows.
func (s Selection) Scan(ctx context.Context, from *lake.Lake, visit func(Batch) error) (err error) {
	for i := 0; i < len(s.Shards) && err == nil; i++ {
		err = s.read(ctx, from, &s.Shards[i], visit)
	}

	return err
}

func (s Selection) read(ctx context.Context, from *lake.Lake, shard *Shard, visit func(Batch) error) error {
	object, err := from.Read(ctx, shard.File)
	if err != nil {
		return err
	}
	defer object.Close()

	next := shard.Before + 1

	emit := func(batch Batch) error {
		batch.Shard, batch.First = shard, next
		next += int64(batch.Len())

		return visit(batch)
	}

	if s.Version.Format == lake.JSONL {
		err = readLines(object, emit)
	} else {
		err = readParquet(ctx, object, s.Columns, emit)
	}

	if err != nil {
		return fmt.Errorf("reading %s: %w", from.Locate(shard.File), err)
	}

	return nil
}

func readParquet(ctx context.Context, object lake.Object, names []string, emit func(Batch) error) error {
	file, err := pq.Open(object, object.Size())
	if err != nil {
		return err
	}

	return file.Read(ctx, nil, names, func(rows arrow.RecordBatch) error { return emit(Batch{Rows: rows}) })
}

func readLines(object lake.Object, emit func(Batch) error) error {
	const batchBytes = 1 << 20

	scanner := bufio.NewScanner(io.NewSectionReader(object, 0, object.Size()))
	scanner.Buffer(make([]byte, min(batchBytes, object.Size()+1)), int(object.Size())+1)

	var (
		lines [][]byte
		size  int
	)

	for scanner.Scan() {
		lines, size = append(lines, slices.Clone(scanner.Bytes())), size+len(scanner.Bytes())
		if size < batchBytes {
			continue
		}

		if err := emit(Batch{Lines: lines}); err != nil {
			return err
		}

		lines, size = nil, 0
	}

	if scanner.Err() != nil || len(lines) == 0 {
		return scanner.Err()
	}

	return emit(Batch{Lines: lines})
}
