package lake

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/pagetree"
)

// A checkpoint holds the catalog's index as it was after some entry: the pages that have changed since an earlier
// checkpoint, then the root's reference, then that reference's hash. It says nothing that the log does not.
const (
	// The folder's number must go up whenever a table changes, or the log gains a kind of entry or a key. An older
	// Rowmill then keeps to its own checkpoints, and so meets the entry that it must refuse.
	checkpointsFolder = "checkpoints/1"

	entriesPerCheckpoint = 32
	trailerBytes         = pagetree.RefBytes + 8

	// Names count down from here, so that the newest checkpoint comes first in a listing.
	lastCheckpoint = 999_999_999_999
)

func checkpointPath(entries int) string {
	return checkpointsFolder + "/" + ordinal(lastCheckpoint-entries) + ".pages"
}

// restore returns the catalog of the newest checkpoint, or an empty one.
func (l *Lake) restore(ctx context.Context) (*Catalog, error) {
	for after := ""; ; {
		newest, err := l.store.List(ctx, checkpointsFolder, after, 1)
		if err != nil {
			return nil, fmt.Errorf("reading the lake's checkpoints: %w", err)
		}

		if len(newest) == 0 {
			return l.newCatalog(0, pagetree.Ref{}), nil
		}

		after = newest[0].Name

		left, _ := strconv.Atoi(path.Base(after[:len(after)-len(path.Ext(after))]))
		if entries := lastCheckpoint - left; checkpointPath(entries) == after {
			root, err := l.readRoot(ctx, entries, newest[0].Bytes)

			return l.newCatalog(entries, root), l.explain(err)
		}
	}
}

func (l *Lake) readRoot(ctx context.Context, entries int, size int64) (pagetree.Ref, error) {
	at := pagetree.Ref{File: uint64(entries), Offset: uint64(max(0, size-trailerBytes)), Length: trailerBytes}

	trailer, err := l.readPage(ctx, at)
	if err != nil {
		return pagetree.Ref{}, err
	}

	root := pagetree.ReadRef(trailer)
	if !bytes.Equal(trailer, appendTrailer(nil, root)) {
		return pagetree.Ref{}, &pagetree.DamageError{Ref: at}
	}

	return root, nil
}

func appendTrailer(dst []byte, root pagetree.Ref) []byte {
	return binary.LittleEndian.AppendUint64(root.Append(dst), xxh3.Hash(root.Append(nil)))
}

func (l *Lake) readPage(ctx context.Context, ref pagetree.Ref) ([]byte, error) {
	object, err := l.store.Open(ctx, checkpointPath(int(ref.File)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &pagetree.DamageError{Ref: ref}
	}

	if err != nil {
		return nil, fmt.Errorf("reading the lake's checkpoints: %w", err)
	}
	defer object.Close()

	if ref.Offset+ref.Length > uint64(object.Size()) {
		return nil, &pagetree.DamageError{Ref: ref}
	}

	content := make([]byte, ref.Length)
	if _, err := io.ReadFull(io.NewSectionReader(object, int64(ref.Offset), int64(ref.Length)), content); err != nil {
		return nil, fmt.Errorf("reading the lake's checkpoints: %w", err)
	}

	return content, nil
}

// checkpointError says that a checkpoint is damaged, and how to mend that.
type checkpointError struct {
	lake *Lake
	path string
}

func (e *checkpointError) Unwrap() error { return ErrDamaged }

func (e *checkpointError) Error() string {
	return fmt.Sprintf("%s is damaged or missing. Checkpoints only repeat the log: delete %s whole, and the next run "+
		"makes them again", e.lake.store.Locate(e.path), e.lake.store.Locate(path.Dir(checkpointsFolder)))
}

// explain puts an error of the index into the lake's terms.
func (l *Lake) explain(err error) error {
	if damage, damaged := errors.AsType[*pagetree.DamageError](err); damaged {
		return &checkpointError{lake: l, path: checkpointPath(int(damage.Ref.File))}
	}

	return err
}

// checkpoint is called by the writer of each entry. It falls to every so many of them to write one, or to any of them
// if that one was missed. A failure only leaves the next reader more entries to read, and so is not reported.
func (l *Lake) checkpoint(ctx context.Context, c *Catalog) {
	if c.entries%entriesPerCheckpoint != 0 && c.entries-c.checkpointed < 2*entriesPerCheckpoint {
		return
	}

	pages, root, err := c.index.Flush(ctx, uint64(c.entries))
	if err == nil && l.store.PutIfAbsent(ctx, checkpointPath(c.entries), appendTrailer(pages, root)) == nil {
		c.index, c.checkpointed = pagetree.Open(l.readPage, root), c.entries
	}
}
