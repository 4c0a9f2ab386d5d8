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
	"github.com/rowmill/rowmill/internal/trajectory"
)

// vocabulary turns the ids of a sample back into the texts of its turns.
type vocabulary struct {
	tokenizer *tokenizer.Tokenizer

	// special has the text of each special token, in lower case. No message holds one, so text can be cut at them.
	special map[int32]string
}

func attachedVocabulary(ctx context.Context, from *lake.Lake, version *lake.Version) (*vocabulary, error) {
	if _, attached := version.Attachments[about.Tokenizer]; !attached || version.Format != lake.Parquet {
		return nil, fmt.Errorf("%w: it has token ids, and no tokenizer; export it with `tokenizer`", ErrUnreadable)
	}

	text, err := from.Attachment(ctx, version, about.Tokenizer)
	if err != nil {
		return nil, err
	}

	parsed, err := tokenizer.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w: its tokenizer: %w", ErrUnreadable, err)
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
		opening opening
		before  string
	)

	for len(ids) > 0 {
		n := 0
		for n < len(ids) && v.special[ids[n]] == "" {
			n++
		}

		if text, err = v.tokenizer.Decode(text[:0], ids[:n]); err != nil {
			return errors.New("it has an id that the attached tokenizer lacks")
		}

		if turn := string(text); strings.TrimSpace(turn) != "" && !opening.isSystem(before, turn) {
			visit(turn)
		}

		if n < len(ids) {
			before, n = v.special[ids[n]], n+1
		}

		ids = ids[n:]
	}

	return nil
}

// opening follows the first turns of a sample. It errs towards searching: a system prompt that a template does not
// set apart by special tokens is not recognized.
type opening struct {
	// named says that the text before was the role alone, as in Llama 3's header.
	named, over bool
}

// isSystem is told each text in turn, with the special token before it.
func (o *opening) isSystem(before, text string) bool {
	switch opens := strings.Contains(before, "start"); {
	case o.over:
		return false
	case o.named:
		o.named = false
	case opens && text == trajectory.System:
		o.named = true
	case opens && (strings.HasPrefix(text, trajectory.System+"\n") || strings.HasPrefix(text, "tools\n")):
	case strings.Contains(before, trajectory.System) && !strings.Contains(before, "/") && !strings.Contains(before, "end"):
	default:
		o.over = true
	}

	return !o.over
}
