package records

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// What is here keeps the requests for objects few, and keeps a task from waiting for each in turn.

const (
	// smallObject is the size up to which an object is fetched whole, objectsAhead at a time.
	smallObject  = 1 << 20
	objectsAhead = 16

	// tailBytes holds the footer of most tables.
	tailBytes = 128 << 10
)

// Ahead yields some files by position, and meanwhile fetches the small objects among those that come next.
func Ahead(files []File) iter.Seq2[int, File] {
	return func(yield func(int, File) bool) {
		var (
			fetches sync.WaitGroup
			queue   []File
		)

		defer fetches.Wait()

		for i := range files {
			for _, file := range files[i+len(queue) : min(i+objectsAhead, len(files))] {
				if file.object != nil && file.Size <= smallObject {
					open := sync.OnceValues(file.fetch)
					file.Open = open

					fetches.Go(func() { _, _ = open() })
				}

				queue = append(queue, file)
			}

			if !yield(i, queue[0]) {
				return
			}

			queue = slices.Delete(queue, 0, 1)
		}
	}
}

// fetch reads a file into memory.
func (f File) fetch() (Content, error) {
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()

	whole := make([]byte, f.Size)
	_, err = io.ReadFull(io.NewSectionReader(content, 0, f.Size), whole)

	return kept{bytes.NewReader(whole)}, err
}

// span is the place of one read.
type span struct {
	offset int64
	length int
}

// indexed is the content of a table in a bucket. Its reader comes back to the end many times, and each of its pieces
// repeats the reads that open it, which in Arrow are one for every batch. Neither takes another request.
type indexed struct {
	Content

	object *remote
	tail   func() ([]byte, error)
}

func newIndexed(content Content, object *remote) indexed {
	return indexed{content, object, sync.OnceValues(func() ([]byte, error) {
		tail := make([]byte, min(object.Bytes, tailBytes))
		_, err := io.ReadFull(io.NewSectionReader(content, object.Bytes-int64(len(tail)), tailBytes), tail)

		return tail, err
	})}
}

func (c indexed) ReadAt(p []byte, offset int64) (n int, err error) {
	at := span{offset, len(p)}
	if known, found := c.object.index[at]; found {
		return copy(p, known), nil
	}

	if n, err = c.read(p, offset); c.object.indexing && n == len(p) {
		c.object.index[at] = slices.Clone(p)
	}

	return n, err
}

func (c indexed) read(p []byte, offset int64) (int, error) {
	from := max(0, c.object.Bytes-tailBytes)
	if offset < from {
		return c.Content.ReadAt(p, offset)
	}

	tail, err := c.tail()
	if err != nil {
		return 0, err
	}

	return bytes.NewReader(tail).ReadAt(p, offset-from)
}

// openToCut is openTable for a file that is about to be cut, and that nothing else reads yet.
func openToCut(content Content, file File, format Format) (*table, error) {
	if object := file.object; object != nil {
		object.index, object.indexing = map[span][]byte{}, true
		defer func() { object.indexing = false }()
	}

	return openTable(content, file, format)
}

var md5Tag = regexp.MustCompile(`^[0-9a-fA-F]{32}(-\d+)?$`)

// digest returns the store's hash of an object, or "" if it has none. Some stores make up a tag of times or of zeros.
func (f File) digest() string {
	if f.object == nil || !md5Tag.MatchString(f.object.ETag) || strings.HasPrefix(f.object.ETag, "0000000000") {
		return ""
	}

	return f.object.ETag
}

// watched is content that remembers a failed read. A decoder may take one for damage, and a lost connection must never
// turn into a dropped row.
type watched struct {
	Content

	failure atomic.Pointer[error]
}

func (w *watched) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.Content.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) && offset >= 0 {
		w.failure.CompareAndSwap(nil, new(err))
	}

	return n, err
}
