package lake

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/pq"
)

// File names one of the lake's files, and says what it must hold.
type File struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`

	// Hash is sha256:HEX for a file that can be published, and the quicker xxh3:HEX for a work file.
	Hash string `json:"hash"`
}

const bufferBytes = 256 << 10

// digest hashes a file in the way that its path calls for.
type digest struct {
	hash.Hash
	bytes int64
}

func newDigest(path string) *digest {
	if strings.HasPrefix(path, workFolder+"/") {
		return &digest{Hash: xxh3.New()}
	}

	return &digest{Hash: sha256.New()}
}

func (d *digest) Write(p []byte) (int, error) {
	d.bytes += int64(len(p))

	return d.Hash.Write(p)
}

func (d *digest) file(path string) File {
	if quick, ok := d.Hash.(*xxh3.Hasher); ok {
		return File{Path: path, Bytes: d.bytes, Hash: fmt.Sprintf("xxh3:%x", quick.Sum128().Bytes())}
	}

	return File{Path: path, Bytes: d.bytes, Hash: fmt.Sprintf("sha256:%x", d.Sum(nil))}
}

// FileWriter writes one new file.
type FileWriter struct {
	path   string
	upload Upload
	digest *digest
	buffer *bufio.Writer

	// late says that its attempt stores it, and written that it waits for that.
	late, written bool

	done bool
}

// Write implements io.Writer.
func (w *FileWriter) Write(p []byte) (int, error) {
	return w.buffer.Write(p)
}

// Finish stores the file, unless its attempt does; see [Attempt.StoreLate].
func (w *FileWriter) Finish() (File, error) {
	if err := w.buffer.Flush(); err != nil {
		return File{}, err
	}

	if w.written, w.buffer = true, nil; !w.late {
		if err := w.commit(); err != nil {
			return File{}, err
		}
	}

	return w.digest.file(w.path), nil
}

func (w *FileWriter) waiting() bool { return w.late && w.written && !w.done }

func (w *FileWriter) commit() error {
	err := w.upload.Commit()
	w.done = err == nil

	return err
}

func (l *Lake) readStored(ctx context.Context, file File) (Object, error) {
	object, err := l.store.Open(ctx, file.Path)
	if errors.Is(err, fs.ErrNotExist) && isWork(file.Path) {
		return nil, fmt.Errorf("%w: %s is %w: it is missing", ErrStale, l.Locate(file), ErrDamaged)
	}

	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is %w: it is missing", l.Locate(file), ErrDamaged)
	}

	if err != nil {
		return nil, err
	}

	return sized(object, file, l.Locate(file))
}

// sized closes an object that does not have a file's size.
func sized(object Object, file File, location string) (Object, error) {
	if object.Size() != file.Bytes {
		_ = object.Close()

		return nil, fmt.Errorf("%s is %w: it has %d bytes, not %d", location, ErrDamaged, object.Size(), file.Bytes)
	}

	return object, nil
}

// Scan checks a Parquet file, and then reads the named columns of it; nil means all.
func (l *Lake) Scan(ctx context.Context, file File, columns []string, visit func(arrow.RecordBatch) error) error {
	object, err := l.readChecked(ctx, file)
	if err != nil {
		return err
	}
	defer object.Close()

	opened, err := pq.Open(object, object.Size())
	if err != nil {
		return fmt.Errorf("reading %s: %w", l.Locate(file), err)
	}

	return opened.Read(ctx, nil, columns, visit)
}

// Copy copies a file and checks it. If that fails, what it has written must be thrown away.
func (l *Lake) Copy(ctx context.Context, out io.Writer, file File) error {
	if err := ctx.Err(); err != nil {
		return err
	}

	object, err := l.readStored(ctx, file)
	if err != nil {
		return err
	}
	defer object.Close()

	digest := newDigest(file.Path)
	content, buffer := io.NewSectionReader(object, 0, file.Bytes), make([]byte, max(1, min(file.Bytes, bufferBytes)))

	if _, err := io.CopyBuffer(io.MultiWriter(digest, out), content, buffer); err != nil {
		return err
	}

	if digest.file(file.Path) != file {
		return fmt.Errorf("%s is %w: its hash differs from the recorded one", l.Locate(file), ErrDamaged)
	}

	return nil
}
