package answers

import (
	"bufio"
	"io"
	"slices"
)

const bufferBytes = 64 << 10

// scanner reads the sound records of a segment in order. It needs no index, and finds its way past any damage.
type scanner struct {
	in          *bufio.Reader
	offset, end int64

	// record ends at offset, and is valid until the next call.
	record record

	damaged bool
	err     error
}

// newScanner reads so many bytes.
func newScanner(in io.Reader, end int64) *scanner {
	return &scanner{in: bufio.NewReaderSize(in, int(min(end+headerBytes, bufferBytes))), end: end}
}

// next reports whether there is another record. If not, err says whether that is for a failure to read.
func (s *scanner) next() bool {
	for s.err == nil && s.end-s.offset >= headerBytes {
		header, err := s.in.Peek(headerBytes)
		if s.err = err; err != nil {
			break
		}

		length := measure(header)
		if length == 0 || int64(length) > s.end-s.offset {
			_, s.err = s.in.Discard(1)
			s.offset, s.damaged = s.offset+1, true

			continue
		}

		s.record = slices.Grow(s.record[:0], length)[:length]
		_, s.err = io.ReadFull(s.in, s.record)
		s.offset += int64(length)

		if s.err == nil && s.record.intact() {
			return true
		}

		s.damaged = true
	}

	s.damaged = s.err == nil && (s.damaged || s.offset < s.end)

	return false
}

// search is the like for a block in memory, where it checks only the record that it returns. That is nil if there is
// none with the label.
func search(block []byte, wanted label) (found record, damaged bool) {
	for len(block) >= headerBytes {
		length := measure(block)
		if length == 0 || length > len(block) {
			block, damaged = block[1:], true

			continue
		}

		if r := record(block[:length]); r.label() == wanted {
			if r.intact() {
				return r, damaged
			}

			damaged = true
		}

		block = block[length:]
	}

	return nil, damaged || len(block) > 0
}
