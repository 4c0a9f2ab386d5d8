package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"
)

const (
	// nearby is the number of bytes that it is cheaper to read and throw away than to make a request.
	nearby = 256 << 10

	// headBytes is how much comes with an object's description.
	headBytes = 64 << 10

	// Each request that goes on where another ended asks for growth times as much, up to longestRange.
	growth       = 8
	longestRange = 256 << 20

	// maxStreams is the most answers that a Reader keeps open between reads.
	maxStreams = 64
)

// Reader reads one state of an object, and fails with [ErrChanged] once that is gone. It is safe for use by many
// goroutines.
//
// It asks for more than it needs and keeps the answers open, so reads that follow each other share a request and
// need no buffer, even if they alternate between several places.
type Reader struct {
	ctx    context.Context
	bucket *Bucket
	info   Info

	// head is the start of the object, if that came with its description.
	head []byte

	// exact keeps it from asking for more than it needs.
	exact bool

	mutex sync.Mutex
	idle  []*stream
}

// stream is the unread part of an answer. Its body is nil once that has ended or failed.
type stream struct {
	body    io.ReadCloser
	at, end int64
	asked   int64
}

// Open returns a reader of an object that [Bucket.List] or [Bucket.Stat] described. It sends nothing yet.
func (b *Bucket) Open(ctx context.Context, info Info) *Reader {
	return &Reader{ctx: ctx, bucket: b, info: info}
}

// Fetch is Stat and Open at once. It reads a small object whole, in one request.
func (b *Bucket) Fetch(ctx context.Context, key string) (*Reader, error) {
	start, err := b.start(ctx, key, headBytes)
	if err != nil {
		return nil, err
	}

	r := b.Open(ctx, start.Info)
	r.head = start.content

	return r, nil
}

// ReadRange fills p from an offset, and asks for no more than that. It is for reads that no other will follow.
func (b *Bucket) ReadRange(ctx context.Context, info Info, p []byte, offset int64) error {
	r := &Reader{ctx: ctx, bucket: b, info: info, exact: true}
	defer r.Close()

	_, err := r.ReadAt(p, offset)

	return err
}

// Info describes the state of the object that is read.
func (r *Reader) Info() Info {
	return r.info
}

// Size returns the length of the object.
func (r *Reader) Size() int64 {
	return r.info.Bytes
}

// ReadAt implements [io.ReaderAt].
func (r *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fmt.Errorf("reading %s: %w", r.bucket.URL(r.info.Key), fs.ErrInvalid)
	}

	wanted := p[:max(0, min(int64(len(p)), r.info.Bytes-offset))]
	if offset < int64(len(r.head)) {
		n = copy(wanted, r.head[offset:])
	}

	if n < len(wanted) {
		if err := r.fill(wanted[n:], offset+int64(n)); err != nil {
			return n, err
		}
	}

	if len(wanted) < len(p) {
		return len(wanted), io.EOF
	}

	return len(p), nil
}

func (r *Reader) fill(p []byte, offset int64) error {
	s := r.take(offset)
	defer r.keep(s)

	// The store may have closed an answer that lay idle, which is no fault.
	if n, _ := s.read(p, offset); n > 0 {
		if p, offset = p[n:], offset+int64(n); len(p) == 0 {
			return nil
		}
	}

	return r.bucket.try(r.ctx, "reading", r.info.Key, func(ctx context.Context, c *client) error {
		if err := r.request(ctx, c, s, offset, len(p)); err != nil {
			return err
		}

		n, err := s.read(p, offset)
		if p, offset = p[n:], offset+int64(n); err != nil && n >= nearby {
			return errAdvanced
		}

		return err
	})
}

// take returns the stream that is closest before an offset, or a new one.
func (r *Reader) take(offset int64) *stream {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	best := -1

	for i, s := range r.idle {
		if s.at <= offset && offset-s.at <= nearby && (best < 0 || s.at > r.idle[best].at) {
			best = i
		}
	}

	switch {
	case best < 0 && offset > 0 && offset == int64(len(r.head)):
		// Whoever reads on past the head most likely wants it all.
		return &stream{asked: longestRange}
	case best < 0:
		return &stream{}
	}

	s := r.idle[best]
	r.idle = slices.Delete(r.idle, best, best+1)

	return s
}

func (r *Reader) keep(s *stream) {
	var oldest *stream

	r.mutex.Lock()
	if r.idle = append(r.idle, s); len(r.idle) > maxStreams {
		oldest, r.idle = r.idle[0], r.idle[1:]
	}
	r.mutex.Unlock()

	if oldest != nil {
		oldest.close()
	}
}

// request gives a stream a new answer, which starts at an offset and has at least so many bytes.
func (r *Reader) request(ctx context.Context, c *client, s *stream, offset int64, least int) error {
	asked := max(int64(least), nearby, min(s.asked*growth, longestRange))
	if r.exact {
		asked = int64(least)
	}

	end := min(offset+asked, r.info.Bytes)

	var options minio.GetObjectOptions

	options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, end-1))

	if r.info.ETag != "" {
		options.Set("If-Match", `"`+r.info.ETag+`"`)
	}

	body, object, header, err := c.GetObject(ctx, r.bucket.name, r.info.Key, options)
	if answer := minio.ToErrorResponse(err); answer.Code == minio.NoSuchKey ||
		answer.StatusCode == http.StatusPreconditionFailed || answer.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return ErrChanged
	}

	if err != nil {
		return err
	}

	// A store may ignore either header.
	switch first, size := rangeOf(object, header); {
	case size != r.info.Bytes || r.info.ETag != "" && object.ETag != r.info.ETag:
		return errors.Join(ErrChanged, body.Close())
	case first != offset:
		return errors.Join(errNoRanges, body.Close())
	}

	*s = stream{body: body, at: offset, end: end, asked: asked}

	return nil
}

// rangeOf returns where an answer starts, and the length of the whole object.
func rangeOf(object minio.ObjectInfo, header http.Header) (first, size int64) {
	var last int64
	if _, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size); err != nil {
		return 0, object.Size
	}

	return first, size
}

// read fills p from an offset that is not before the stream's, as far as the answer goes.
func (s *stream) read(p []byte, offset int64) (n int, err error) {
	if s.body == nil || offset >= s.end {
		s.close()

		return 0, nil
	}

	if _, err = io.CopyN(io.Discard, s.body, offset-s.at); err == nil {
		n, err = io.ReadFull(s.body, p[:min(int64(len(p)), s.end-offset)])
	}

	if s.at = offset + int64(n); err != nil || s.at == s.end {
		_ = s.body.Close()
		s.body = nil
	}

	return n, err
}

// close reads what little is left, so that the connection can be used again.
func (s *stream) close() {
	if s.body == nil {
		return
	}

	if s.end-s.at <= nearby {
		_, _ = io.CopyN(io.Discard, s.body, s.end-s.at)
	}

	_ = s.body.Close()
	s.body = nil
}

// Close ends the open answers. No read may be going on.
func (r *Reader) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	for _, s := range r.idle {
		s.close()
	}

	r.idle = nil

	return nil
}

// beginning is an object's description and its first bytes.
type beginning struct {
	Info
	content []byte
	header  http.Header
}

func (b *Bucket) start(ctx context.Context, key string, most int64) (found beginning, err error) {
	err = b.try(ctx, "reading", key, func(ctx context.Context, c *client) error {
		var options minio.GetObjectOptions

		options.Set("Range", fmt.Sprintf("bytes=0-%d", most-1))

		// An empty object has no first byte.
		body, object, header, err := c.GetObject(ctx, b.name, key, options)
		if minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
			body, object, header, err = c.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
		}

		if err != nil {
			return err
		}
		defer body.Close()

		first, size := rangeOf(object, header)
		if first != 0 || size < 0 {
			return errNoRanges
		}

		found = beginning{Info: infoOf(object), content: make([]byte, min(size, most)), header: header}
		found.Bytes = size
		_, err = io.ReadFull(body, found.content)

		return err
	})

	return found, err
}
