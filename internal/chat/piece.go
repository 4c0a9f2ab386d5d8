package chat

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// piece is one text of a conversation.
type piece struct {
	message int
	part    part

	// It takes trained bytes of it for a trained message to be whole, and context for any other.
	trained, context int

	// shown counts its bytes in the latest output, and inTarget those in the target of its message.
	shown, inTarget int

	// unopened is the length of a reply that closes a reasoning block which it never opened, and else 0.
	unopened int

	// arguments is the text of a call's.
	arguments string
}

// part says what a piece is, in words that fit "the template leaves out …".
type part string

const (
	textPart      part = "its text, or some of it"
	reasoningPart part = "its reasoning"
	callPart      part = "a call"
	argumentsPart part = "the arguments of a call, or some of them"
	labelPart     part = "a name or an id"
)

// The marks around reasoning that a log has left in a message's text.
const (
	reasoningOpens  = "<think>"
	reasoningCloses = "</think>"
)

// contentPiece says how much of a message's text must show. A template may trim it, put its own marks around inline
// reasoning, shorten an earlier reply, and take switches such as /no_think out of a system prompt.
func contentPiece(m *trajectory.Message) piece {
	whole := len(trim(m.Content))
	p := piece{part: textPart, trained: whole, context: whole}

	switch m.Role {
	case trajectory.System:
		p.context = min(whole, 1)
	case trajectory.Assistant:
		p.context = min(whole, 1)

		if before, answer, inline := strings.Cut(m.Content, reasoningCloses); inline {
			reasoning, opened := strings.CutPrefix(trim(before), reasoningOpens)
			p.trained, p.context = len(trim(reasoning))+len(trim(answer)), min(len(trim(answer)), 1)

			if !opened && reasoning != "" {
				p.unopened = whole
			}
		}
	}

	return p
}

// argumentsPiece says how much of a call's arguments is sure to be enough: every byte that might be part of a word.
func argumentsPiece(text string) piece {
	enough := wordBytes(text)

	return piece{part: argumentsPart, trained: enough, context: enough, arguments: text}
}

// lacks reports whether so many bytes are too few, where it takes that many to be sure. Arguments are parsed only if
// they come short, as their text also has escapes and digits that a template need not write.
func (p *piece) lacks(shown, enough int) bool {
	return shown < enough && (!jsontext.Valid(p.arguments) || shown < leastBytes(gjson.Parse(p.arguments)))
}

// leastBytes counts the words of a value's keys and strings, and a digit for each number. Templates have their own for
// true, false and null.
func leastBytes(value gjson.Result) (n int) {
	switch value.Type {
	case gjson.String:
		n = wordBytes(trim(value.Str))
	case gjson.Number:
		n = 1
	case gjson.JSON:
		for key, item := range value.ForEach {
			n += wordBytes(key.Str) + leastBytes(item)
		}
	}

	return n
}

// wordBytes leaves out the spaces and punctuation of ASCII, which a template may replace with escapes of its own.
func wordBytes(text string) (n int) {
	// A bit for each byte, as a branch on them would often be mispredicted.
	inWord := [4]uint64{(1<<10 - 1) << '0', (1<<26 - 1) * (1<<('A'-64) | 1<<('a'-64)), math.MaxUint64, math.MaxUint64}

	for _, b := range []byte(text) {
		n += int(inWord[b/64] >> (b % 64) & 1)
	}

	return n
}

// trim removes what a template's trim would.
func trim(text string) string { return strings.TrimFunc(text, jinja.IsSpace) }
