// Package tokenizer turns text into the ids that the Hugging Face tokenizers library gives for a tokenizer.json.
//
// Text takes the library's road: it is cut at the added tokens, each run between them is normalized and cut at the
// added tokens that match normalized text, the pre-tokenizer cuts what is left into pieces, and the model merges
// each piece. A file with a component that is not implemented is refused. Truncation, padding and the post-processor
// are ignored, as they are for a chat template's text.
package tokenizer

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/tokenizer/bpe"
)

// Tokenizer is a parsed tokenizer.json. It is safe for concurrent use.
type Tokenizer struct {
	added      []addedToken // by rising id
	raw        trie         // the added tokens that are looked for before normalizing
	normalized trie         // those that are looked for after

	normalizers []normalizer
	stages      []stage
	model       *bpe.Model
}

// Parse reads the text of a tokenizer.json. It neither changes nor keeps it.
func Parse(text []byte) (*Tokenizer, error) {
	text, err := forTape(text)
	if err != nil {
		return nil, err
	}

	// Nearly every value or key follows a comma, a colon or a bracket.
	var parsed tape.Tape
	parsed.Reserve(bytes.Count(text, []byte(",")) + bytes.Count(text, []byte(":")) + bytes.Count(text, []byte("[")) + 64)

	root, err := parsed.Parse(text)
	if err != nil {
		return nil, err
	}

	return read(root)
}

// forTape returns a file's text as UTF-8 without a byte order mark, and as a copy if the tape might write to it.
func forTape(text []byte) ([]byte, error) {
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)

		return text, err
	}

	if bytes.Contains(text, []byte(`\ud`)) || bytes.Contains(text, []byte(`\uD`)) {
		text = bytes.Clone(text)
	}

	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// Added is a token that is matched in the text as a whole, before the model sees the rest.
type Added struct {
	ID      int32
	Text    string
	Special bool
}

// Added returns the added tokens, by rising id.
func (t *Tokenizer) Added() []Added {
	added := make([]Added, len(t.added))
	for i, token := range t.added {
		added[i] = token.Added
	}

	return added
}

// findAdded returns the place of an id among the added tokens.
func (t *Tokenizer) findAdded(id int32) (at int, found bool) {
	return slices.BinarySearchFunc(t.added, id, func(token addedToken, id int32) int { return cmp.Compare(token.ID, id) })
}

// Decode appends the bytes that the ids stand for, special ones too. Each id is decoded by itself: no space is
// stripped, and the result may start or end inside a character.
func (t *Tokenizer) Decode(dst []byte, ids []int32) ([]byte, error) {
	for _, id := range ids {
		var found bool
		if dst, found = t.model.Decode(dst, id); found {
			continue
		}

		at, found := t.findAdded(id)
		if !found {
			return dst, fmt.Errorf("the tokenizer has no id %d", id)
		}

		dst = append(dst, t.added[at].Text...)
	}

	return dst, nil
}
