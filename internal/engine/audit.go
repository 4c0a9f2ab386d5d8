package engine

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/shuffle"
)

// Rows are traced and sampled by their ids, so the user is told if some repeat. They can where a source takes them
// from its data, and where inputs are stacked.
const idsPort = "ids"

// audit adds a stage that counts the repeats among the ids that an earlier stage notes.
func (f *fuser) audit(o *operator, noting *stage) {
	f.add(o, "check ids", &stage{notes: o.port(idsPort), after: []*stage{noting}, run: func(w *work) error {
		cursor, err := w.readNotes()
		if err != nil {
			return err
		}

		in := w.newInbox(cursor)
		for in.NextKey() && in.NextNote() {
			for in.NextNote() {
				w.tally(o).RepeatedIDs++
			}
		}

		return in.err()
	}})
}

// notingIDs returns a pipe that sends each row's id to the operator's audit, and the rows on to next.
func (w *work) notingIDs(o *operator, next pipe) pipe {
	out := &noteWriter{work: w, port: o.port(idsPort)}

	var id []byte

	return func(rows arrow.RecordBatch) error {
		ids := idsOf(rows)

		for row := range ids.Len() {
			id = append(id[:0], ids.Value(row)...)
			if err := out.add(shuffle.BucketOf(id), id, nil); err != nil {
				return err
			}
		}

		return next(rows)
	}
}
