package dag

import (
	"context"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
)

// Select decides about each row in the light of all the others, without moving the rows.
//
// The rows stay on disk, and small notes about them travel instead. Summarize writes the first notes. Each round
// reads the notes of the one before and writes more. Apply sees the rows again, each with the note that was last
// addressed to it. The engine sorts, spills and spreads the notes, so a module holds only what it is looking at.
type Select struct {
	// Schema, Reads and Prepare are as in [Map]. The last two cover all the functions here.
	Schema  *arrow.Schema
	Reads   []string
	Prepare func(ctx context.Context) error

	// Summarize sees every row once. It must not drop any.
	Summarize func(ctx context.Context, in PlacedBatch, out Outbox) error

	Rounds []Round

	// Apply is as in [Map], and is where rows are dropped. It may see a row several times in one run, and must do
	// the same with it each time.
	Apply func(ctx context.Context, in PlacedBatch) (arrow.RecordBatch, error)
}

// Round is one pass of a [Select]. It has either Decide or Revisit.
type Round struct {
	// Name says what the round does, in a word or two, for plans and progress.
	Name string

	// Decide reads notes that the pass just before it sent. It is called once for each task, with some of the
	// keys and every note of those keys. What it writes must not depend on which keys share a task.
	Decide func(ctx context.Context, in Inbox, out Outbox) error

	// Together gives all keys to one call of Decide.
	Together bool

	// Revisit sees the rows that were told something since they were last seen, and no others. It must not drop any.
	Revisit func(ctx context.Context, in PlacedBatch, out Outbox) error
}

// Place is where a row stands in a step's input: an earlier row has a smaller Place. Places are not consecutive,
// and nothing but their order is the same from run to run.
type Place uint64

// PlaceBytes is the size of a place in a note.
const PlaceBytes = 8

// Append appends the place to a note, as bytes that sort as places do.
func (p Place) Append(note []byte) []byte {
	return binary.BigEndian.AppendUint64(note, uint64(p))
}

// ReadPlace returns the place at the start of a note.
func ReadPlace(note []byte) Place {
	return Place(binary.BigEndian.Uint64(note))
}

// PlacedBatch is a batch whose rows can be addressed by notes.
type PlacedBatch interface {
	Batch

	// Place returns a row's address.
	Place(row int) Place

	// Note returns what the row was told since it was last seen, or nil. An empty note is not nil.
	Note(row int) []byte
}

// Outbox takes the notes of a pass. It copies them, so the caller may use its buffers again. A failure to store a
// note fails the task once the pass returns.
type Outbox interface {
	// Send addresses a note to a key, for the next round, which must have Decide.
	Send(key, note []byte)

	// Tell addresses a note to a row, for the next Revisit or else for Apply. A row can be told one thing.
	Tell(row Place, note []byte)
}

// Inbox is a cursor over notes, key by key. Keys come in no useful order. The notes of one key come in byte order,
// so a note should start with whatever it is to be sorted by. A failure to read ends the cursor and fails the task.
type Inbox interface {
	// NextKey moves to the next key, past any unread notes of this one. Key is valid until it is called again.
	NextKey() bool
	Key() []byte

	// NextNote moves to the key's next note, the first one after NextKey. Note is valid until the cursor moves.
	NextNote() bool
	Note() []byte
}
