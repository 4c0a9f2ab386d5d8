package lake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/internal/s3"
	"github.com/rowmill/rowmill/internal/spool"
)

// KMSKeyVariable is the environment variable that names the KMS key for all that is written to a lake on S3.
const KMSKeyVariable = "ROWMILL_S3_KMS_KEY"

// Bucket is a [Store] below a prefix of an S3 bucket.
type Bucket struct {
	bucket *s3.Bucket

	// prefix is empty or ends in a slash.
	prefix string

	copies *copies

	probing sync.Mutex
	probed  bool
}

// ConnectBucket returns the store at s3://bucket/prefix. It sends nothing to the bucket yet.
func ConnectBucket(ctx context.Context, url string) (*Bucket, error) {
	name, prefix, err := s3.Parse(url)
	if err != nil {
		return nil, err
	}

	if prefix = strings.TrimRight(prefix, "/"); prefix != "" {
		// Servers and proxies differ in what they make of such parts.
		if !fs.ValidPath(prefix) || prefix == "." {
			return nil, fmt.Errorf(`no part of the prefix %q may be empty, "." or ".."`, prefix)
		}

		prefix += "/"
	}

	b := &Bucket{prefix: prefix}

	if b.copies, err = newCopies(); err != nil {
		return nil, err
	}

	if b.bucket, err = s3.Connect(ctx, name); err != nil {
		return nil, err
	}

	if key := os.Getenv(KMSKeyVariable); key != "" {
		err = b.bucket.Encrypt(key)
	}

	return b, err
}

// Locate implements [Store].
func (b *Bucket) Locate(name string) string {
	return b.bucket.URL(b.prefix + name)
}

// Open implements [Store].
func (b *Bucket) Open(ctx context.Context, name string) (Object, error) {
	reader, err := b.bucket.Fetch(ctx, b.prefix+name)
	if err != nil {
		return nil, err
	}

	return bucketObject{Reader: reader, url: b.Locate(name)}, nil
}

// openUnseen sends no request, and so leaves it to the first read to find a file missing or of another size.
func (b *Bucket) openUnseen(ctx context.Context, file File) Object {
	reader := b.bucket.Open(ctx, s3.Info{Key: b.prefix + file.Path, Bytes: file.Bytes})

	return bucketObject{Reader: reader, url: b.Locate(file.Path)}
}

func (b *Bucket) readRange(ctx context.Context, file File, p []byte, offset int64) error {
	err := b.bucket.ReadRange(ctx, s3.Info{Key: b.prefix + file.Path, Bytes: file.Bytes}, p, offset)
	if errors.Is(err, s3.ErrChanged) {
		return vanishedError(b.Locate(file.Path))
	}

	return err
}

type bucketObject struct {
	*s3.Reader
	url string
}

// ReadAt can find that the object is gone, which an open file in a folder never does.
func (o bucketObject) ReadAt(p []byte, offset int64) (int, error) {
	n, err := o.Reader.ReadAt(p, offset)
	if errors.Is(err, s3.ErrChanged) {
		err = vanishedError(o.url)
	}

	return n, err
}

// vanishedError is at once what [Store.Open] and [Lake.Read] would have said a moment later.
type vanishedError string

func (e vanishedError) Error() string {
	return string(e) + " was removed or replaced while it was being read"
}

func (vanishedError) Unwrap() []error {
	return []error{fs.ErrNotExist, ErrDamaged}
}

// writable refuses a store that is not safe to write to. Readers never ask, and so need no right to write.
func (b *Bucket) writable(ctx context.Context) error {
	b.probing.Lock()
	defer b.probing.Unlock()

	if b.probed {
		return nil
	}

	if err := b.bucket.Probe(ctx, b.prefix+unfinished+"/"+uniqueName()+".probe"); err != nil {
		return err
	}

	b.probed = true

	return nil
}

// Create implements [Store]. The object waits on the local disk until it is committed, so that one which is given up
// costs no request and leaves nothing.
func (b *Bucket) Create(ctx context.Context, name string) (Upload, error) {
	if err := b.writable(ctx); err != nil {
		return nil, err
	}

	return &bucketUpload{ctx: ctx, store: b, name: name, file: b.copies.space.Create()}, nil
}

type bucketUpload struct {
	ctx   context.Context
	store *Bucket
	name  string

	// file is nil once the upload has ended.
	file *spool.File
}

func (u *bucketUpload) Write(p []byte) (int, error) {
	if u.file == nil {
		return 0, fs.ErrClosed
	}

	return u.file.Write(p)
}

func (u *bucketUpload) Commit() error {
	if u.file == nil {
		return fs.ErrClosed
	}
	defer u.Abort()

	content := io.NewSectionReader(u.file, 0, u.file.Size())
	if err := u.store.bucket.Put(u.ctx, u.store.prefix+u.name, content); err != nil {
		return err
	}

	if isWork(u.name) {
		u.store.copies.keep(u.name, u.file)
	}

	return nil
}

func (u *bucketUpload) Abort() {
	if u.file != nil {
		_ = u.file.Close()
		u.file = nil
	}
}

// PutIfAbsent implements [Store].
func (b *Bucket) PutIfAbsent(ctx context.Context, name string, content []byte) error {
	if err := b.writable(ctx); err != nil {
		return err
	}

	err := b.bucket.PutIfAbsent(ctx, b.prefix+name, content)
	if errors.Is(err, s3.ErrUnsettled) {
		return unsettledError{err}
	}

	return err
}

// unsettledError is [ErrUnsettled] in the store's own words.
type unsettledError struct{ error }

func (e unsettledError) Unwrap() []error {
	return []error{e.error, ErrUnsettled}
}

// List implements [Store].
func (b *Bucket) List(ctx context.Context, folder, after string, limit int) ([]Listed, error) {
	var found []Listed

	for after = b.prefix + after; ; {
		asked := max(0, limit-len(found))

		objects, err := b.bucket.List(ctx, b.prefix+folder+"/", after, asked)
		if err != nil {
			return nil, err
		}

		for _, object := range objects {
			// Consoles make empty objects that stand for folders.
			if after = object.Key; !strings.HasSuffix(after, "/") {
				found = append(found, Listed{Name: after[len(b.prefix):], Bytes: object.Bytes, Modified: object.Modified})
			}
		}

		if limit == 0 || len(objects) < asked || len(found) == limit {
			return found, nil
		}
	}
}

// Delete implements [Store].
func (b *Bucket) Delete(ctx context.Context, name string) error {
	b.copies.forget(name)

	if err := b.writable(ctx); err != nil {
		return err
	}

	return b.bucket.Delete(ctx, b.prefix+name)
}
