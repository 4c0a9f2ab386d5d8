package lake

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"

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
}

func newCopies() (*copies, error) {
	text := cmp.Or(os.Getenv(copiesVariable), defaultCopies)

	limit, err := humanize.ParseBytes(text)
	if err != nil || limit > math.MaxInt64 {
		return nil, fmt.Errorf("%s must be a size such as 4GiB, or 0, not %q", copiesVariable, text)
	}

	return &copies{shelf: spool.NewShelf(int64(limit))}, nil
}

// Read opens a file without checking its hash.
func (l *Lake) Read(ctx context.Context, file File) (Object, error) {
	if l.copies != nil {
		if local := l.copies.shelf.Open(file.Path); local != nil {
			return sized(local, file, l.Locate(file))
		}
	}

	return l.readStored(ctx, file)
}

// Check reads a file, and returns [ErrDamaged] if it is not what was written.
func (l *Lake) Check(ctx context.Context, file File) error {
	if l.copies == nil || !isWork(file.Path) || !l.copies.shelf.Fits(file.Bytes) {
		return l.Copy(ctx, io.Discard, file)
	}

	local := l.copies.space.Create()
	defer local.Close()

	if err := l.Copy(ctx, local, file); err != nil {
		return err
	}

	l.copies.shelf.Keep(file.Path, local)

	return nil
}

// readChecked checks a file and opens it, and fetches it only once for both.
func (l *Lake) readChecked(ctx context.Context, file File) (Object, error) {
	if l.copies == nil {
		if err := l.Check(ctx, file); err != nil {
			return nil, err
		}

		return l.readStored(ctx, file)
	}

	local := l.copies.space.Create()
	if err := l.Copy(ctx, local, file); err != nil {
		_ = local.Close()

		return nil, err
	}

	return local, nil
}
