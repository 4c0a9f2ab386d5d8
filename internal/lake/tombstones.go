package lake

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
)

// ErasedReason is the reason recorded for a row that a run drops because it was erased.
const ErasedReason = "erased"

// Salt makes a lake's hashes its own, so that they cannot be looked up in a table or matched with another lake's.
type Salt string

// Token is a salted hash of an id, or of some of a row's values.
type Token [16]byte

// MarshalText implements encoding.TextMarshaler.
func (t Token) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, t[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Token) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(t)) {
		return errors.New("a hash has the wrong length")
	}

	_, err := hex.Decode(t[:], text)

	return err
}

// Mask returns what stands in a record of drops for the id that has this token.
func (t Token) Mask() string { return ErasedReason + ":" + hex.EncodeToString(t[:]) }

// Mask puts masks in place of a record's own id, of the related one, or of both. A detail may say where its row was.
func (d *Drop) Mask(salt Salt, own, related bool) {
	if own {
		d.RowID, d.Detail = salt.ID(d.RowID).Mask(), ""
	}

	if related {
		d.RelatedID = salt.ID(d.RelatedID).Mask()
	}
}

// ID returns the token of an id.
func (s Salt) ID(id string) Token {
	var buffer [128]byte

	return tokenOf(append(append(buffer[:0], s...), id...))
}

// Values returns the token of a row's values in the named columns. It does not change if their types are widened, or
// if a column of numbers becomes one of text.
func (s Salt) Values(rows arrow.RecordBatch, names []string, row int) Token {
	text := []byte(s)
	for _, name := range names {
		values := columns.Named(rows, name)

		if texts, ok := values.(*array.String); ok && texts.IsValid(row) {
			text = append(append(text, 0), texts.Value(row)...)
		} else {
			text = columns.AppendJSON(append(text, 0), values, row)
		}
	}

	return tokenOf(text)
}

func tokenOf(text []byte) Token {
	sum := sha256.Sum256(text)

	return Token(sum[:len(Token{})])
}

// Tombstones is what is kept of erased rows that runs are to know in the same way.
type Tombstones struct {
	// They count where an [Origin] has read the File, or has one of the Scopes, which are sorted. Those of Spans count in
	// every source of spans. With none of these, they only say that the ids were erased.
	File   Stamps  `json:"file,omitempty"`
	Scopes []Scope `json:"scopes,omitempty"`
	Spans  bool    `json:"spans,omitempty"`

	// A row is erased if it has one of the IDs and, where there are Columns, the Values at the same position too.
	// With a Key, the token of those columns stands for a row's id. Without IDs the Values alone tell, among rows that a
	// query has numbered.
	Key     []string `json:"key,omitempty"`
	IDs     []Token  `json:"ids,omitempty"`
	Columns []string `json:"columns,omitempty"`
	Values  []Token  `json:"values,omitempty"`
}

// The columns that tell a span, wherever it is read.
const (
	SpanColumn  = "span_id"
	TraceColumn = "trace_id"
)

// In reports whether the tombstones have one of the scopes.
func (t *Tombstones) In(scopes []Scope) bool {
	return slices.ContainsFunc(scopes, func(scope Scope) bool {
		_, found := slices.BinarySearch(t.Scopes, scope)

		return found
	})
}
