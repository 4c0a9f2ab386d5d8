package shuffle

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
)

// leastMerged is the fewest runs that are merged at once, however large their notes.
const leastMerged = 4

// spilled is a sorted stretch of a sorter's temporary file.
type spilled struct {
	offset, length int64

	// largest is the size of its largest note, which is what reading it takes.
	largest int64
}

// spillRun writes sorted notes to the end of the temporary file.
func (s *Sorter) spillRun(notes *Cursor) (err error) {
	var (
		made    spilled
		lengths []byte
	)

	if s.spill == nil {
		s.spill, err = os.CreateTemp(s.scratch, "sort-*")
	} else {
		made.offset = s.runs[len(s.runs)-1].offset + s.runs[len(s.runs)-1].length
	}

	out := bufio.NewWriterSize(s.spill, runBuffer)

	for err == nil && notes.Next() {
		key, value := notes.Key(), notes.Value()
		lengths = binary.AppendUvarint(binary.AppendUvarint(lengths[:0], uint64(len(key))), uint64(len(value)))

		// After a failure every write reports it.
		_, _ = out.Write(lengths)
		_, _ = out.Write(key)
		_, err = out.Write(value)

		size := int64(len(lengths) + len(key) + len(value))
		made.length, made.largest = made.length+size, max(made.largest, size)
	}

	if err == nil {
		err = out.Flush()
	}

	if err != nil {
		return fmt.Errorf("sorting on disk: %w", err)
	}

	s.runs = append(s.runs, made)

	return notes.Err()
}

// thin merges runs until a note of each fits the budget. That takes notes of megabytes: with smaller ones, a single
// merge can serve any number of runs.
func (s *Sorter) thin() error {
	for {
		fitting, held := 0, int64(0)

		for ; fitting < len(s.runs); fitting++ {
			if held += s.runs[fitting].largest; held > s.budget && fitting >= leastMerged {
				break
			}
		}

		if fitting == len(s.runs) {
			return nil
		}

		if err := s.spillRun(&Cursor{waiting: s.open(s.runs[:fitting])}); err != nil {
			return err
		}

		s.runs = s.runs[fitting:]
	}
}

func (s *Sorter) open(runs []spilled) []run {
	opened := make([]run, len(runs))
	for i, r := range runs {
		opened[i] = newFileRun(s.spill, r)
	}

	return opened
}
