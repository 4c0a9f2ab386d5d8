package lake

import (
	"context"
	"io"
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

	// Locate returns the path by which other programs can read an object.
	Locate(name string) string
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
