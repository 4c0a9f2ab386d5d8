package dag

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
)

// Indexing says what an [Index] holds for each row of a dataset.
//
// The engine indexes each of the dataset's files once, when it is first needed, and keeps the result for every later
// run, of any spec and any build.
type Indexing struct {
	// Fingerprint stands for all that Enter depends on, apart from the rows and the expressions that were bound to
	// them. It must cover the code too, by a number that is raised whenever the code would make anything else.
	Fingerprint string

	// Reads names the columns that Enter looks at. It is given no others.
	Reads []string

	// Enter calls add for each row that is to be found, in order, with keys to find it by and a note. Keys are
	// hashes, whose bits look random. Add copies both.
	Enter func(ctx context.Context, rows arrow.RecordBatch, add func(keys []uint64, note []byte)) error
}

// Index finds rows of a dataset by their keys, and gives their notes. It works only in a [Round]'s Decide. The run
// is published only if the dataset then still has just these rows, and otherwise starts over.
type Index interface {
	// Find reads all of asks, and calls found for each row that has a key which some place asks for. The calls come
	// one at a time and in no useful order, and may repeat. Very seldom a row is found by a key that is only similar;
	// that too is the same from run to run.
	//
	// Each call reads all of the index's keys, using every thread, so it belongs in a round that is Together.
	Find(ctx context.Context, asks iter.Seq2[uint64, Place], found func(asker Place, row Entry)) error

	// Load calls visit with the note of each row, which is valid during the call. The rows must be ascending.
	Load(ctx context.Context, rows []Entry, visit func(row Entry, note []byte)) error

	// Cumulative reports whether the run appends to the dataset without a window, so that running the same input
	// again finds its own rows in the index.
	Cumulative() bool
}

// Entry is a row of an [Index]. Its bytes can go into a note, and they sort as the dataset's rows do.
type Entry [EntryBytes]byte

// EntryBytes is the size of an entry.
const EntryBytes = 16
