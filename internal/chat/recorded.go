package chat

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// recorded returns the ids that are to be used for a message. A prompt without its reply is of no use.
func (m *Masker) recorded(message *trajectory.Message) trajectory.Recorded {
	if m.model.config.Recorded == Ignore || len(message.Recorded.Completion) == 0 {
		return trajectory.Recorded{}
	}

	return message.Recorded
}

// checks reports whether recorded ids are held against the tokenizer.
func (m *Masker) checks() bool {
	return m.model.config.Recorded == Check && m.model.config.Tokenizer != nil
}

// recordedPrompt starts the draft of a turn with the ids that the model read.
func (m *Masker) recordedPrompt(message trajectory.Weighted) *Refusal {
	ids := message.Recorded.Prompt
	same := sharedPrefix(m.draft.ids, ids)

	if m.checks() {
		var err error
		if m.decoded, err = m.model.config.Tokenizer.Decode(m.decoded[:0], ids[same:]); err != nil {
			return refuse(ForeignTokens, message.Position, "its recorded prompt has an id that this tokenizer lacks")
		}
	}

	m.draft.replace(ids, same)

	return nil
}

// recordedTurn adds a message's recorded reply to the prompt in the draft. Encoding its text again could give other
// ids than the model sampled.
func (m *Masker) recordedTurn(message trajectory.Weighted) (Turn, *Refusal) {
	recorded := message.Recorded

	if m.checks() {
		var err error

		m.decoded, err = m.model.config.Tokenizer.Decode(m.decoded[:0], recorded.Completion)
		if err != nil || !spells(m.decoded, message.Message) {
			return Turn{}, refuse(ForeignTokens, message.Position, "this tokenizer does not spell it with its recorded ids")
		}
	}

	turn := Turn{Start: len(m.draft.ids), Remarks: Recorded}
	m.draft.ids = append(m.draft.ids, recorded.Completion...)
	turn.End = len(m.draft.ids)

	if last := m.draft.ids[turn.End-1]; m.model.plain != nil && !message.Unfinished {
		turn.Remarks |= when(!m.model.plain.stopsAt(last) && !m.model.withTools.stopsAt(last), NoStop)
	}

	if len(recorded.Prompt) > 0 && len(recorded.Logprobs) == len(recorded.Completion) {
		turn.Logprobs = recorded.Logprobs
	}

	return turn, nil
}

// spells reports whether a decoded reply has a message's words in order, and the names and arguments of its calls.
// It may have more, as a server's parser takes markup and reasoning out of the text.
func spells(decoded []byte, message *trajectory.Message) bool {
	rest := decoded

	for word := range strings.FieldsSeq(message.Content) {
		var found bool
		if _, rest, found = bytes.Cut(rest, []byte(word)); !found {
			return false
		}
	}

	return !slices.ContainsFunc(message.Calls, func(call trajectory.Call) bool {
		return !bytes.Contains(decoded, []byte(call.Name)) ||
			jsontext.Valid(call.Arguments) && !spellsValue(decoded, gjson.Parse(call.Arguments))
	})
}

// spellsValue looks for the whole numbers of a value, and for the ASCII words of its strings. Anything else may have
// been written with other escapes or digits.
func spellsValue(decoded []byte, value gjson.Result) bool {
	text := value.Str
	if value.Type == gjson.Number && !strings.ContainsAny(value.Raw, ".eE") {
		text = value.Raw
	}

	outsideWords := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(text, outsideWords) {
		if !bytes.Contains(decoded, []byte(word)) {
			return false
		}
	}

	for _, item := range value.ForEach {
		if value.Type == gjson.JSON && !spellsValue(decoded, item) {
			return false
		}
	}

	return true
}
