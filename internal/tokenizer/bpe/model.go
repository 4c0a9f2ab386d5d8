// Package bpe turns pieces of text into ids by byte-pair encoding, as the BPE model of the Hugging Face tokenizers
// library does. All text must be valid UTF-8.
package bpe

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/tape"
)

// Config describes a model.
type Config struct {
	Vocab, Merges tape.Value

	ByteLevel    bool    // the tokens spell bytes rather than characters
	Space        string  // what stands for a space in the tokens, if they are not byte-level
	Unknown      *string // the token for a character that has none; without one, the character is dropped
	FuseUnknown  bool    // one such token stands for several characters in a row
	ByteFallback bool    // a character without a token is written as bytes: <0xE2><0x82><0xAC>
	IgnoreMerges bool    // a piece that is a token is taken as it is
}

// Model is a vocabulary and its merges. It is safe for concurrent use.
type Model struct {
	vocabulary vocabulary
	merges     merges
	seams      seams // nil, unless pieces may be cut before they are merged

	// joints is nil unless hasEveryByte is set, which says that the tokens are byte-level and no text can be lost.
	joints       func() *joints
	hasEveryByte bool

	byteLevel, fuseUnknown, ignoreMerges bool

	space    []byte
	unknown  int32
	single   [256]int32 // the token of each byte, or of each ASCII character if tokens are not byte-level
	fallback [256]int32
}

// New builds a model. It keeps nothing of the tape.
func New(config Config) (*Model, error) {
	m := &Model{
		byteLevel: config.ByteLevel, fuseUnknown: config.FuseUnknown, ignoreMerges: config.IgnoreMerges,
		space: []byte(config.Space), unknown: none,
	}
	if err := m.vocabulary.read(config.Vocab); err != nil {
		return nil, err
	}

	if config.Unknown != nil {
		if m.unknown = m.vocabulary.id([]byte(*config.Unknown)); m.unknown == none {
			return nil, fmt.Errorf("the unk_token %q is not in vocab", *config.Unknown)
		}
	}

	for b := range 256 {
		m.single[b], m.fallback[b] = m.vocabulary.id(m.spell(nil, []byte{byte(b)})), none
		if config.ByteFallback {
			m.fallback[b] = m.vocabulary.id(fmt.Appendf(nil, "<0x%02X>", b))
		}
	}

	if m.hasEveryByte = m.byteLevel && !slices.Contains(m.single[:], none); m.hasEveryByte {
		m.joints = sync.OnceValue(m.findJoints)
	}

	rules, err := m.vocabulary.readRules(config.Merges)
	if err != nil {
		return nil, err
	}

	m.merges, m.seams = newMerges(rules), m.findSeams(rules)

	return m, nil
}

// spell appends a text as the vocabulary would spell it.
func (m *Model) spell(dst, text []byte) []byte {
	if m.byteLevel {
		return appendSpelled(dst, text)
	}

	return append(dst, text...)
}

// fallbackByte returns the byte that a token such as <0x0A> stands for, or -1.
func (m *Model) fallbackByte(token []byte, id int32) int {
	if len(token) != len("<0x00>") || token[0] != '<' {
		return -1
	}

	return slices.Index(m.fallback[:], id)
}

// Size returns the number of tokens.
func (m *Model) Size() int { return m.vocabulary.size }

// ID returns the id of a token, spelled as in the vocabulary.
func (m *Model) ID(token string) (id int32, found bool) {
	id = m.vocabulary.id([]byte(token))

	return id, id != none
}

// Decode appends the bytes that an id stands for.
func (m *Model) Decode(dst []byte, id int32) (out []byte, found bool) {
	token, found := m.vocabulary.token(id)
	if m.byteLevel {
		return appendUnspelled(dst, token), found
	}

	if b := m.fallbackByte(token, id); b >= 0 {
		return append(dst, byte(b)), true
	}

	for len(m.space) > 0 {
		before, after, cut := bytes.Cut(token, m.space)
		if !cut {
			break
		}

		dst, token = append(append(dst, before...), ' '), after
	}

	return append(dst, token...), found
}
