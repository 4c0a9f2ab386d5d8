package lake

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/internal/spool"
)

const (
	copiesVariable = "ROWMILL_S3_WORK_COPIES"
	defaultCopies  = "1GiB"
)

// copies holds work files of a lake on S3 that this process has written or checked, because the next stage reads them
// back at once, some in many small pieces. Only [Lake.Read] uses them: whether a file is intact is asked of the store.
type copies struct {
	space spool.Space
	shelf *spool.Shelf

	// known has the names of them all, also of those that found no room. Opening one of these needs no request.
	known sync.Map
}

func newCopies() (*copies, error) {
	text := cmp.Or(os.Getenv(copiesVariable), defaultCopies)

	limit, err := humanize.ParseBytes(text)
	if err != nil || limit > math.MaxInt64 {
		return nil, fmt.Errorf("%s must be a size such as 4GiB, or 0, not %q", copiesVariable, text)
	}

	return &copies{shelf: spool.NewShelf(int64(limit))}, nil
}

func (c *copies) keep(name string, file *spool.File) {
	c.known.Store(name, true)
	c.shelf.Keep(name, file)
}

func (c *copies) forget(name string) {
	c.known.Delete(name)
	c.shelf.Remove(name)
}

// Read opens a file without checking its hash.
func (l *Lake) Read(ctx context.Context, file File) (Object, error) {
	bucket, remote := l.store.(*Bucket)
	if !remote {
		return l.readStored(ctx, file)
	}

	if local := bucket.copies.shelf.Open(file.Path); local != nil {
		return sized(local, file, l.Locate(file))
	}

	if _, known := bucket.copies.known.Load(file.Path); known {
		return bucket.openUnseen(ctx, file), nil
	}

	return l.readStored(ctx, file)
}

// Check reads a file, and returns [ErrDamaged] if it is not what was written.
func (l *Lake) Check(ctx context.Context, file File) error {
	bucket, remote := l.store.(*Bucket)
	if !remote || !isWork(file.Path) {
		return l.Copy(ctx, io.Discard, file)
	}

	local := bucket.copies.space.Create()
	defer local.Close()

	// A copy that stays empty is not shelved.
	out := io.Discard
	if bucket.copies.shelf.Fits(file.Bytes) {
		out = local
	}

	if err := l.Copy(ctx, out, file); err != nil {
		bucket.copies.forget(file.Path)

		return err
	}

	bucket.copies.keep(file.Path, local)

	return nil
}

// readChecked checks a file and opens it, and fetches it only once for both.
func (l *Lake) readChecked(ctx context.Context, file File) (Object, error) {
	bucket, remote := l.store.(*Bucket)
	if !remote {
		if err := l.Check(ctx, file); err != nil {
			return nil, err
		}

		return l.readStored(ctx, file)
	}

	local := bucket.copies.space.Create()
	if err := l.Copy(ctx, local, file); err != nil {
		_ = local.Close()

		return nil, err
	}

	return local, nil
}
