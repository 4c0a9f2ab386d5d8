package message

import (
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
)

// WithheldTokens stands in a log for recorded tokens that were removed. It has the form of redaction's placeholders.
const WithheldTokens = "[REDACTED:token_ids]"

const withheld = `"` + WithheldTokens + `"`

// SpellsText reports whether a field of that name holds tokens from which text can be read back: ids, or the
// log-probs that name their tokens.
func SpellsText(name string) bool {
	part, found := tokenPart(name)

	return found && part != responseMask
}

// WithholdTokens returns the value of an attribute without recorded tokens. It goes whole if a part of its dotted name
// [SpellsText]. Otherwise JSON loses the lists and objects under such keys, also where it is cut off inside one.
func WithholdTokens(name, value string) string {
	for part := range strings.SplitSeq(name, ".") {
		if SpellsText(part) && value != "true" && value != "false" {
			return WithheldTokens
		}
	}

	if !jsontext.Nested(value) {
		return value
	}

	var out strings.Builder

	for {
		start, end := nextTokens(value)
		if start == end {
			break
		}

		out.WriteString(value[:start])
		out.WriteString(withheld)
		value = value[end:]
	}

	if out.Len() == 0 {
		return value
	}

	return out.String() + value
}

// nextTokens returns the place of the first list or object whose key spells text, or an empty one. The text must not
// start inside a string.
func nextTokens(text string) (start, end int) {
	for rest := text; ; {
		_, opened, found := strings.Cut(rest, `"`)
		if !found {
			return 0, 0
		}

		size := stringSize(opened)
		if size == len(opened) {
			return 0, 0
		}

		rest = opened[size+1:]

		value, isKey := strings.CutPrefix(trimSpace(rest), ":")
		if value = trimSpace(value); !isKey || !SpellsText(opened[:size]) || !jsontext.Nested(value) {
			continue
		}

		start = len(text) - len(value)
		if raw, err := jsontext.Decoder(value).Raw(); err == nil {
			return start, start + len(raw)
		}

		return start, len(text)
	}
}

// stringSize returns the bytes before the quote that closes a JSON string, or all of them if none does.
func stringSize(opened string) int {
	for i := 0; i < len(opened); i++ {
		switch opened[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}

	return len(opened)
}
