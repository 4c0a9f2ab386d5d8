package leak

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/tokenizer"
)

// vocabulary turns the ids of a sample back into the texts of its turns.
type vocabulary struct {
	tokenizer *tokenizer.Tokenizer

	// special has the text of each special token, in lower case. No message holds one, so text can be cut at them.
	special map[int32]string

	// lack, if set, says why no ids can be read.
	lack error
}

func attachedVocabulary(ctx context.Context, from *lake.Lake, version *lake.Version) (*vocabulary, error) {
	if _, attached := version.Attachments[about.Tokenizer]; !attached {
		return &vocabulary{lack: errors.New("it has token ids, but its dataset has no tokenizer")}, nil
	}

	text, err := from.Attachment(ctx, version, about.Tokenizer)
	if err != nil {
		return nil, err
	}

	parsed, err := tokenizer.Parse(text)
	if err != nil {
		return &vocabulary{lack: fmt.Errorf("its tokenizer cannot be used: %w", err)}, nil
	}

	v := &vocabulary{tokenizer: parsed, special: map[int32]string{}}

	for _, added := range parsed.Added() {
		if added.Special {
			v.special[added.ID] = strings.ToLower(added.Text)
		}
	}

	return v, nil
}

func (v *vocabulary) open(rows arrow.RecordBatch, names []string, scan texts) scanRow {
	if v.lack != nil {
		return func(int) error { return v.lack }
	}

	var ids []int32

	return func(row int) error {
		ids = ids[:0]

		for _, name := range names {
			lists := columns.Named(rows, name).(*array.List)

			values, ok := lists.ListValues().(*array.Int32)
			if !ok {
				return errors.New("its ids are not 32-bit integers")
			}

			from, to := lists.ValueOffsets(row)
			ids = append(ids, values.Values()[from:to]...)
		}

		return v.turns(ids, scan)
	}
}

// turns visits the text between special tokens, but for a system prompt that the sample opens with.
func (v *vocabulary) turns(ids []int32, visit texts) error {
	var (
		text    []byte
		err     error
		before  string
		opening = opening{visit: visit}
	)
	defer opening.release()

	for len(ids) > 0 {
		n := 0
		for n < len(ids) && v.special[ids[n]] == "" {
			n++
		}

		if text, err = v.tokenizer.Decode(text[:0], ids[:n]); err != nil {
			return errors.New("it has an id that the attached tokenizer lacks")
		}

		if turn := string(text); strings.TrimSpace(turn) != "" {
			opening.add(before, turn)
		}

		if n < len(ids) {
			before, n = v.special[ids[n]], n+1
		}

		ids = ids[n:]
	}

	return nil
}
