package dag

import (
	"context"
	"time"
)

// SourceFile is a file whose records may have the ids NAME:ROW and NAME:ROW#PART. Such an id names a position, so an
// erased one is dropped only from the same file, as it was or grown at its end. The hashes tell whether it is that.
type SourceFile struct {
	Name    string
	Records int64

	// First is a hash of its first record.
	First uint64

	// Stamp hashes a record, from 1 to Records, and Last is what it gives for the last.
	Stamp func(ctx context.Context, record int64) (uint64, error)
	Last  uint64
}

// Retention says how long a dataset keeps its rows. The zero value keeps them for good.
type Retention struct {
	For time.Duration

	// By, if set, is a column of timestamps or dates that gives each row's age. Otherwise the age counts from the end
	// of the row's window, or else from when it was published.
	By string
}
