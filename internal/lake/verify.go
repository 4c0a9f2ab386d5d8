package lake

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"runtime"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/pagetree"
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

// Verify checks the log, and every file that it names, against their hashes. Past a damaged entry of the log,
// nothing can be checked.
func (l *Lake) Verify(ctx context.Context) (Verification, error) {
	if err := l.checkFormat(ctx); errors.Is(err, fs.ErrNotExist) {
		return Verification{}, fmt.Errorf("there is no lake to verify: %w", err)
	}

	c, damaged, err := l.verifyLog(ctx)
	if err != nil {
		return Verification{}, err
	}

	files, err := c.published(ctx)
	if err != nil {
		return Verification{}, err
	}

	causes, err := l.verifyAll(ctx, files)
	if err != nil {
		return Verification{}, err
	}

	// A file that gc or erase has taken meanwhile is no damage. If the log is damaged, that is reported already.
	_ = l.Refresh(ctx, c)

	still, err := c.Published(ctx)
	found := Verification{Files: len(files), Damaged: damaged}

	for i, file := range files {
		found.Bytes += file.Bytes

		if _, wanted := still[file.Path]; wanted && causes[i] != nil {
			found.Damaged = append(found.Damaged, Damage{Path: file.Path, Of: file.owners(), Cause: causes[i].Error()})
		}
	}

	return found, err
}

// verifyAll returns, for each file, how it is damaged or nil.
func (l *Lake) verifyAll(ctx context.Context, files []*published) ([]error, error) {
	causes := make([]error, len(files))

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))

	for i, file := range files {
		group.Go(func() error {
			err := l.verify(ctx, file)
			if errors.Is(err, ErrDamaged) {
				causes[i], err = err, nil
			}

			return err
		})
	}

	return causes, group.Wait()
}

// verifyCheckpoint returns [ErrDamaged] unless the newest checkpoint leads to the same index as the log alone does.
func (l *Lake) verifyCheckpoint(ctx context.Context, restored, replayed *Catalog) error {
	digest := func(c *Catalog) (string, error) {
		hash := sha256.New()

		for item, err := range c.index.Scan(ctx, under()) {
			if err != nil {
				return "", l.explain(err)
			}

			hash.Write(counted.Append(counted.Append(nil, item.Key), string(item.Value)))
		}

		return string(hash.Sum(nil)), nil
	}

	got, err := digest(restored)
	if want, _ := digest(replayed); err == nil && got != want {
		err = &checkpointError{lake: l, path: checkpointPath(restored.checkpointed)}
	}

	return err
}

// verifyLog reads the whole log, and returns its catalog up to the first damaged entry.
func (l *Lake) verifyLog(ctx context.Context) (*Catalog, []Damage, error) {
	replayed, damaged := l.newCatalog(0, pagetree.Ref{}), []Damage{}

	restored, err := l.restore(ctx)
	if err == nil {
		err = l.replayTo(ctx, replayed, restored.entries)
	}

	if err == nil {
		err = l.verifyCheckpoint(ctx, restored, replayed)
	}

	if damage, found := errors.AsType[*checkpointError](err); found {
		damaged, err = append(damaged, Damage{damage.path, []string{"the checkpoints"}, err.Error()}), nil
	}

	if err == nil {
		err = l.Refresh(ctx, replayed)
	}

	if errors.Is(err, ErrDamaged) {
		damaged, err = append(damaged, Damage{entryPath(replayed.entries + 1), []string{"the log"}, err.Error()}), nil
	}

	return replayed, damaged, err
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
