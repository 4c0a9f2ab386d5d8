// Package split cuts text into pieces at the matches of a pattern, as the Split pre-tokenizer of the Hugging Face
// tokenizers library does. All text must be valid UTF-8.
package split

import (
	"bytes"
	"fmt"
	"slices"
)

// Range is the bytes of a text from Start up to End.
type Range struct{ Start, End int }

// Pattern appends its matches in text[from:] to dst, in order. It takes no notice of the text before from.
type Pattern func(dst []Range, text []byte, from int) ([]Range, error)

// Literal returns the pattern that matches a string, which must not be empty.
func Literal(literal string) Pattern {
	wanted := []byte(literal)

	return func(dst []Range, text []byte, from int) ([]Range, error) {
		for {
			ahead := bytes.Index(text[from:], wanted)
			if ahead < 0 {
				return dst, nil
			}

			dst = append(dst, Range{from + ahead, from + ahead + len(wanted)})
			from += ahead + len(wanted)
		}
	}
}

// Behavior says what becomes of a match.
type Behavior uint8

// The behaviors, under the library's names.
const (
	Isolated           Behavior = iota // it is a piece
	Removed                            // it is left out
	MergedWithPrevious                 // it ends the piece before it, unless that is a match
	MergedWithNext                     // it starts the piece after it, unless that is a match
	Contiguous                         // it is one piece with the matches next to it
)

// ParseBehavior returns the behavior that has a name.
func ParseBehavior(name string) (Behavior, error) {
	at := slices.Index([]string{"Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"}, name)
	if at < 0 {
		return 0, fmt.Errorf("the behavior %q is not supported", name)
	}

	return Behavior(at), nil
}

// Splitter cuts text. It is safe for concurrent use.
type Splitter struct {
	Pattern  Pattern
	Behavior Behavior
	Invert   bool // what lies between the matches counts as the matches
}

// Append cuts a part of a text, and appends the pieces to dst. No piece is empty.
func (s *Splitter) Append(dst []Range, text []byte, part Range) ([]Range, error) {
	first := len(dst)

	dst, err := s.Pattern(dst, text[:part.End], part.Start)
	if err != nil || s.Behavior == Isolated && tiles(dst[first:], part) {
		return dst, err
	}

	// The pieces are gathered behind the matches, and then take their place.
	last := len(dst)
	g := gatherer{Splitter: s, pieces: dst, open: Range{part.Start, part.Start}}

	for _, match := range dst[first:last] {
		if g.open.End < match.Start {
			g.add(match.Start, s.Invert)
		}

		g.add(match.End, !s.Invert)
	}

	if g.open.End < part.End {
		g.add(part.End, s.Invert)
	}

	g.cut()

	return append(g.pieces[:first], g.pieces[last:]...), nil
}

// tiles reports whether the matches cover the part, and none is empty.
func tiles(matches []Range, part Range) bool {
	at := part.Start

	for _, match := range matches {
		if match.Start != at || match.End == at {
			return false
		}

		at = match.End
	}

	return at == part.End
}

// gatherer makes pieces of the matches and the stretches between them.
type gatherer struct {
	*Splitter

	pieces     []Range
	open       Range // the piece that may still grow
	afterMatch bool
}

// add takes the text up to end.
func (g *gatherer) add(end int, match bool) {
	joins := g.Behavior == Contiguous && match == g.afterMatch ||
		g.Behavior == MergedWithPrevious && match && !g.afterMatch ||
		g.Behavior == MergedWithNext && !match && g.afterMatch
	if !joins {
		g.cut()
	}

	g.open.End, g.afterMatch = end, match
	if match && g.Behavior == Removed {
		g.open.Start = end
	}
}

func (g *gatherer) cut() {
	if g.open.Start < g.open.End {
		g.pieces = append(g.pieces, g.open)
	}

	g.open.Start = g.open.End
}
