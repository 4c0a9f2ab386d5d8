package chat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// recorded returns the ids that are to be used for a message. A prompt without its reply is of no use.
func (m *Masker) recorded(message *trajectory.Message) trajectory.Recorded {
	if m.model.config.Recorded == Ignore || len(message.Recorded.Completion) == 0 {
		return trajectory.Recorded{}
	}

	return message.Recorded
}

// recordedTurn adds a message's recorded reply to the prompt in the draft. Encoding its text again could give other
// ids than the model sampled.
func (m *Masker) recordedTurn(message trajectory.Weighted) (Turn, *Refusal) {
	recorded := message.Recorded

	if config := &m.model.config; config.Recorded == Check && config.Tokenizer != nil {
		var err error

		if m.spelled, err = config.Tokenizer.Decode(m.spelled[:0], recorded.Completion); err != nil ||
			!spells(m.spelled, message.Message) {
			return Turn{}, refuse(ForeignTokens, message.Position, "this tokenizer does not spell it with its recorded ids")
		}
	}

	turn := Turn{Start: len(m.draft.ids), Remarks: Recorded}
	m.draft.ids = append(m.draft.ids, recorded.Completion...)
	turn.End = len(m.draft.ids)

	if len(recorded.Prompt) > 0 && len(recorded.Logprobs) == len(recorded.Completion) {
		turn.Logprobs = recorded.Logprobs
	}

	return turn, nil
}

// spells reports whether a decoded reply has the first words and the calls of a message. More cannot be asked, as a
// server's parser takes calls and reasoning out of the text. Another tokenizer's ids decode to something else entirely.
func spells(decoded []byte, message *trajectory.Message) bool {
	const enoughWords = 8

	var wanted []string

	for word := range strings.FieldsSeq(message.Content) {
		if wanted = append(wanted, word); len(wanted) == enoughWords {
			break
		}
	}

	for _, call := range message.Calls {
		wanted = append(wanted, call.Name)
	}

	return !slices.ContainsFunc(wanted, func(text string) bool { return !bytes.Contains(decoded, []byte(text)) })
}
