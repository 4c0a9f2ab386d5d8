package bpe

import (
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// idSet has one bit for each id.
type idSet []uint64

func (s idSet) has(id int32) bool {
	return uint32(id)/64 < uint32(len(s)) && s[id/64]&(1<<(id%64)) != 0
}

// Encoder encodes pieces for one goroutine, and remembers them.
type Encoder struct {
	model    *Model
	reserved idSet
	cache    cache // holds no piece that lost a character or gave a reserved id
	batch    batch
	merger   merger

	// With takesWhole, a piece that is a token is not merged. With cutsAtJoints, one of wide characters is cut first.
	takesWhole, cutsAtJoints bool

	// ofParts encodes the parts between joints. It has neither of those set, and so needs a cache of its own.
	ofParts *Encoder

	parts   []split.Range
	spelled []byte
}

func (m *Model) newEncoder() *Encoder {
	return &Encoder{model: m, cache: newCache(), merger: merger{merges: &m.merges}}
}

// NewEncoder returns an Encoder that can keep the reserved ids out of its results.
func (m *Model) NewEncoder(reserved []int32) *Encoder {
	e := m.newEncoder()
	e.takesWhole, e.cutsAtJoints = m.ignoreMerges, m.hasEveryByte

	for _, id := range reserved {
		if _, used := m.vocabulary.token(id); !used {
			continue
		}

		if e.reserved == nil {
			e.reserved = make(idSet, len(m.vocabulary.extents)/64+1)
		}

		e.reserved[id/64] |= 1 << (id % 64)
	}

	return e
}

// Append appends the ids of some pieces of a text, none of them empty, and counts the characters that have no token.
// If guarded is set, a piece that would give a reserved id is encoded as if the vocabulary had none of them but the
// unknown token.
func (e *Encoder) Append(ids []int32, text []byte, pieces []split.Range, guarded bool) (out []int32, lost int) {
	if seams := e.model.seams; seams != nil {
		e.parts = e.parts[:0]
		for _, piece := range pieces {
			e.parts = seams.cut(e.parts, text, piece)
		}

		pieces = e.parts
	}

	for pieces := range slices.Chunk(pieces, batchPieces) {
		lookups := e.batch.fetch(&e.cache, text, pieces)

		for at := 0; at < len(pieces); at++ {
			var known, missing int

			if ids, known = e.cache.appendLeading(ids, lookups[at:]); at+known < len(pieces) {
				piece := pieces[at+known]
				ids, missing = e.appendPiece(ids, text[piece.Start:piece.End], guarded)
			}

			at, lost = at+known, lost+missing
		}
	}

	return ids, lost
}

func (e *Encoder) appendPiece(ids []int32, piece []byte, guarded bool) (out []int32, lost int) {
	// A long piece of wide characters seldom comes again, though its parts do.
	wide := e.cutsAtJoints && len(piece) > 3 && piece[len(piece)-3] >= leastWide
	cached := !wide || len(piece) <= longestShort

	if cached {
		if out, found := e.cache.get(ids, piece); found {
			return out, 0
		}
	}

	if wide {
		out = e.appendParts(ids, piece)
	} else {
		out, lost = e.encode(ids, piece, nil)
	}

	switch reserved := e.reserved != nil && slices.ContainsFunc(out[len(ids):], e.reserved.has); {
	case reserved && guarded:
		return e.encode(ids, piece, e.reserved)
	case !reserved && lost == 0 && cached:
		e.cache.put(piece, out[len(ids):])
	}

	return out, lost
}

// appendParts encodes a piece in the parts that its joints leave.
func (e *Encoder) appendParts(ids []int32, piece []byte) []int32 {
	if id := e.wholeToken(piece); id != none {
		return append(ids, id)
	}

	if e.ofParts == nil {
		e.ofParts = e.model.newEncoder()
	}

	e.parts = e.model.joints().cut(e.parts[:0], piece)
	ids, _ = e.ofParts.Append(ids, piece, e.parts, false)

	return ids
}

// wholeToken returns the id of a piece that is to be taken without merging, or none.
func (e *Encoder) wholeToken(piece []byte) int32 {
	if !e.takesWhole {
		return none
	}

	e.spelled = e.model.spell(e.spelled[:0], piece)

	return e.model.vocabulary.id(e.spelled)
}

func (e *Encoder) encode(ids []int32, piece []byte, barred idSet) (out []int32, lost int) {
	if id := e.wholeToken(piece); id != none && !barred.has(id) {
		return append(ids, id), 0
	}

	s := speller{Model: e.model, barred: barred, ids: ids}
	s.addPiece(piece)

	e.merger.barred = barred
	merged := e.merger.apply(s.ids[len(ids):])

	return s.ids[:len(ids)+len(merged)], s.lost
}

// speller gives each byte or character its token, before any merge.
type speller struct {
	*Model

	barred idSet
	ids    []int32
	lost   int

	// The library holds an unknown token back until the next token that is no fallback byte, so it may come after
	// the bytes of later characters.
	owesUnknown bool
}

func (s *speller) addPiece(piece []byte) {
	if s.hasEveryByte && s.barred == nil {
		for _, b := range piece {
			s.ids = append(s.ids, s.single[b])
		}

		return
	}

	for len(piece) > 0 {
		_, size := utf8.DecodeRune(piece)
		if !s.addCharacter(piece[:size]) {
			s.lost++
		}

		piece = piece[size:]
	}

	s.settle()
}

func (s *speller) addCharacter(char []byte) (whole bool) {
	if !s.byteLevel && len(char) > 1 {
		return s.add(s.vocabulary.id(char), char)
	}

	whole = true
	for at, b := range char {
		whole = s.add(s.single[b], char[at:at+1]) && whole
	}

	return whole
}

// add appends the id of a unit of text if it has one, and reports whether it could be written in any way.
func (s *speller) add(id int32, unit []byte) bool {
	if s.usable(id) {
		s.settle()
		s.ids = append(s.ids, id)

		return true
	}

	unit = s.spell(make([]byte, 0, utf8.UTFMax), unit)
	if !slices.ContainsFunc(unit, func(b byte) bool { return !s.usable(s.fallback[b]) }) {
		for _, b := range unit {
			s.ids = append(s.ids, s.fallback[b])
		}

		return true
	}

	if !s.fuseUnknown {
		s.settle()
	}

	s.owesUnknown = s.unknown != none

	return false
}

func (s *speller) usable(id int32) bool { return id != none && !s.barred.has(id) }

func (s *speller) settle() {
	if s.owesUnknown {
		s.ids, s.owesUnknown = append(s.ids, s.unknown), false
	}
}
