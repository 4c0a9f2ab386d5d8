package tokenizer

import (
	"bytes"

	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// position says what comes before the text of some pieces.
type position uint8

const (
	afterToken   position = iota // an added token, or something that was removed
	atStart                      // nothing
	continuation                 // text that was encoded apart
)

// pieces is a text on its way through the pre-tokenizer.
type pieces struct {
	text     []byte
	ranges   []Range // none is empty
	position position

	own []byte // memory for a text that differs from that of the stage before
}

// stage is one step of the pre-tokenizer.
type stage interface {
	// apply fills out, which comes with the text and position of in and with no ranges.
	apply(out, in *pieces) error
}

// cutter cuts each piece into smaller ones.
type cutter struct{ split.Splitter }

func (c *cutter) apply(out, in *pieces) (err error) {
	for _, piece := range in.ranges {
		if out.ranges, err = c.Append(out.ranges, in.text, piece); err != nil {
			return err
		}
	}

	return nil
}

// scheme says which pieces get a space before them.
type scheme uint8

const (
	never scheme = iota
	first
	always
)

// spacer writes each space as the vocabulary does, and puts one before the pieces that have none.
type spacer struct {
	space  []byte
	scheme scheme
}

func (s *spacer) apply(out, in *pieces) error {
	if len(in.ranges) > 0 && in.ranges[0].Start > 0 {
		out.position = afterToken
	}

	text, position := out.own[:0], out.position

	for _, piece := range in.ranges {
		start, rest := len(text), in.text[piece.Start:piece.End]

		wanted := s.scheme == always && position != continuation || s.scheme == first && position == atStart
		if wanted && rest[0] != ' ' && !bytes.HasPrefix(rest, s.space) {
			text = append(text, s.space...)
		}

		for at := bytes.IndexByte(rest, ' '); at >= 0; at = bytes.IndexByte(rest, ' ') {
			text, rest = append(append(text, rest[:at]...), s.space...), rest[at+1:]
		}

		text = append(text, rest...)
		out.ranges, position = append(out.ranges, Range{Start: start, End: len(text)}), afterToken
	}

	out.text, out.own = text, text

	return nil
}
