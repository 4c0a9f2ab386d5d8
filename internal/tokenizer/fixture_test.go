package tokenizer_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/tokenizer"
)

const (
	prependSpace = `{"type": "Prepend", "prepend": "▁"}`
	replaceSpace = `{"type": "Replace", "pattern": {"String": " "}, "content": "▁"}`
	legacy       = `{"type": "Sequence", "normalizers": [` + prependSpace + `, ` + replaceSpace + `]}`
	nfc          = `{"type": "NFC"}`
	nfkc         = `{"type": "NFKC"}`

	metaspaceFirst  = `{"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": false}`
	metaspaceAlways = `{"type": "Metaspace", "replacement": "▁"}`
	byteLevel       = `{"type": "ByteLevel", "add_prefix_space": false}`
	spacedByteLevel = `{"type": "ByteLevel", "add_prefix_space": true}`
)

// fixture describes a tokenizer.json whose vocabulary has every byte, in both spellings, and what the merges need.
type fixture struct {
	normalizer, preTokenizer string
	merges                   []string
	added                    []string // each a text, and after a | its flags
}

func (f fixture) text() []byte {
	vocab := map[string]int{}
	add := func(tokens ...string) {
		for _, token := range tokens {
			if _, found := vocab[token]; !found {
				vocab[token] = len(vocab)
			}
		}
	}

	add("▁")

	for code := range rune(324) {
		add(string(code), fmt.Sprintf("<0x%02X>", code%256))
	}

	for _, merge := range f.merges {
		left, right, _ := strings.Cut(merge, " ")
		add(left, right, left+right)
	}

	added := []map[string]any{}

	for _, token := range f.added {
		content, flags, _ := strings.Cut(token, "|")
		added = append(added, map[string]any{"id": 0, "content": content})

		for _, flag := range []string{"special", "normalized", "single_word", "lstrip", "rstrip"} {
			added[len(added)-1][flag] = strings.Contains(flags, flag)
		}
	}

	file := map[string]any{
		"added_tokens": added,
		"model":        map[string]any{"vocab": vocab, "merges": append([]string{}, f.merges...), "byte_fallback": true},
	}

	for key, component := range map[string]string{"normalizer": f.normalizer, "pre_tokenizer": f.preTokenizer} {
		if component != "" {
			file[key] = json.RawMessage(component)
		}
	}

	text, _ := json.Marshal(file)

	return text
}

func (f fixture) parse(t testing.TB) *tokenizer.Tokenizer {
	t.Helper()

	parsed, err := tokenizer.Parse(f.text())
	if err != nil {
		t.Fatal(err)
	}

	return parsed
}

func specials(parsed *tokenizer.Tokenizer) (ids []int32) {
	for _, token := range parsed.Added() {
		if token.Special {
			ids = append(ids, token.ID)
		}
	}

	return ids
}

func encode(t testing.TB, e *tokenizer.Encoder, in tokenizer.Input) tokenizer.Encoding {
	t.Helper()

	encoding, err := e.Encode(in)
	if err != nil {
		t.Fatal(err)
	}

	return encoding
}

// marked returns the input for a text whose plain parts are in braces.
func marked(text string) (in tokenizer.Input) {
	for _, b := range []byte(text) {
		switch b {
		case '{':
			in.Plain = append(in.Plain, tokenizer.Range{Start: len(in.Text)})
		case '}':
			in.Plain[len(in.Plain)-1].End = len(in.Text)
		default:
			in.Text = append(in.Text, b)
		}
	}

	return in
}

// show encodes with the special tokens as control tokens, and returns the text of each id, with | between them.
func (f fixture) show(t testing.TB, in tokenizer.Input) string {
	t.Helper()

	var (
		parsed = f.parse(t)
		tokens []string
	)

	for _, id := range encode(t, parsed.NewEncoder(specials(parsed)), in).IDs {
		token, err := parsed.Decode(nil, []int32{id})
		if err != nil {
			t.Fatal(err)
		}

		tokens = append(tokens, string(token))
	}

	return strings.Join(tokens, "|")
}
