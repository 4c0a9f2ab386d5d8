package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"
)

// Damage is a published file that is not what was written.
type Damage struct {
	Path string `json:"path"`

	// Of lists what needs the file: versions of datasets, or the drops of runs.
	Of    []string `json:"of"`
	Cause string   `json:"cause"`
}

// Verification is the result of checking a lake.
type Verification struct {
	Files   int      `json:"files"`
	Bytes   int64    `json:"bytes"`
	Damaged []Damage `json:"damaged"`
}

// published is a file that the log names.
type published struct {
	File
	of          []string
	parquetRows int64 // 0 unless it is a Parquet shard
	damage      error
}

// Verify checks the log, and every file that it names, against their hashes. Past a damaged entry of the log,
// nothing can be checked.
func (l *Lake) Verify(ctx context.Context) (Verification, error) {
	if err := l.checkFormat(ctx); errors.Is(err, fs.ErrNotExist) {
		return Verification{}, fmt.Errorf("there is no lake to verify: %w", err)
	}

	found := Verification{Damaged: []Damage{}}

	c, err := l.Catalog(ctx)
	if errors.Is(err, ErrDamaged) {
		found.Damaged = append(found.Damaged, Damage{entryPath(c.entries + 1), []string{"the log"}, err.Error()})
	} else if err != nil {
		return Verification{}, err
	}

	files := c.published()
	found.Files = len(files)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))

	for _, file := range files {
		group.Go(func() error {
			err := l.verify(ctx, file)
			if errors.Is(err, ErrDamaged) {
				file.damage, err = err, nil
			}

			return err
		})
	}

	if err := group.Wait(); err != nil {
		return Verification{}, err
	}

	for _, file := range files {
		if found.Bytes += file.Bytes; file.damage != nil {
			found.Damaged = append(found.Damaged, Damage{Path: file.Path, Of: file.of, Cause: file.damage.Error()})
		}
	}

	return found, nil
}

func (c *Catalog) published() []*published {
	var all []*published

	byPath := map[string]*published{}
	add := func(file File, owner string) *published {
		if byPath[file.Path] == nil {
			byPath[file.Path] = &published{File: file}
			all = append(all, byPath[file.Path])
		}

		// Attachments of equal content are one file.
		known := byPath[file.Path]
		if len(known.of) == 0 || known.of[len(known.of)-1] != owner {
			known.of = append(known.of, owner)
		}

		return known
	}

	for _, version := range c.Versions() {
		for _, shard := range version.Shards() {
			if file := add(shard.File, version.Ref()); version.Format == Parquet {
				file.parquetRows = shard.Rows
			}
		}

		for _, name := range slices.Sorted(maps.Keys(version.Attachments)) {
			add(version.Attachments[name], version.Ref())
		}
	}

	for _, run := range c.Runs {
		for _, file := range run.Drops {
			add(file, "the drops of run "+run.ID)
		}
	}

	return all
}

// verify also opens a Parquet shard with a library other than the one that wrote it.
func (l *Lake) verify(ctx context.Context, file *published) error {
	if err := l.Check(ctx, file.File); err != nil || file.parquetRows == 0 {
		return err
	}

	object, err := l.Read(ctx, file.File)
	if err != nil {
		return err
	}
	defer object.Close()

	opened, err := parquet.OpenFile(object, object.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("%s is %w: %w", l.Locate(file.File), ErrDamaged, err)
	}

	if rows := opened.NumRows(); rows != file.parquetRows {
		return fmt.Errorf("%s is %w: it has %d rows, not %d", l.Locate(file.File), ErrDamaged, rows, file.parquetRows)
	}

	return nil
}
