package lake

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"
)

// Store is the storage under a lake. Names are paths with forward slashes. An object never changes once it has
// its name, and is seen whole or not at all. A missing object is fs.ErrNotExist.
//
// Objects below work/ need not survive a loss of power: whoever uses them again checks their hashes first.
type Store interface {
	// Open returns an object for ranged reads.
	Open(ctx context.Context, name string) (Object, error)

	// Create starts an object under a name that nobody else uses.
	Create(ctx context.Context, name string) (Upload, error)

	// PutIfAbsent writes a small object, or returns fs.ErrExist. Of any number of writers, exactly one succeeds.
	// After any other error the object may be there all the same, and after [ErrUnsettled] it may still appear.
	PutIfAbsent(ctx context.Context, name string, content []byte) error

	// List returns the objects below a folder whose names sort after the given one, in order: all of them, or if
	// limit is not 0, the first so many.
	List(ctx context.Context, folder, after string, limit int) ([]Listed, error)

	// Delete removes an object. One that is not there is no error.
	Delete(ctx context.Context, name string) error

	// Locate returns the path or URL by which other programs can read an object.
	Locate(name string) string
}

func storeAt(ctx context.Context, url string) (Store, error) {
	// A URL with one slash too few must not become a folder named s3: on this machine.
	if strings.HasPrefix(strings.ToLower(url), "s3:") {
		return ConnectBucket(ctx, url)
	}

	if scheme, _, found := strings.Cut(url, "://"); found {
		return nil, fmt.Errorf("a lake is a folder or s3://bucket/prefix, and cannot be at a %s:// URL", scheme)
	}

	path, err := filepath.Abs(url)

	return Folder(path), err
}

// Listed is an object in a listing.
type Listed struct {
	Name  string
	Bytes int64

	// Modified is by the store's clock.
	Modified time.Time
}

// Object is a stored object, open for reading.
type Object interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Upload is an object being written. It appears when Commit succeeds. Abort does nothing after that.
type Upload interface {
	io.Writer
	Commit() error
	Abort()
}
