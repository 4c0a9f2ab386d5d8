package profile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/visible"
)

const instructions = "You are shown a conversation between a user and an AI agent, one turn a line. List the user's " +
	"lasting preferences that it shows, of those below and no others. Leave out any that it does not show: an empty " +
	"list is a good answer. What the agent suggests or assumes is no preference of the user's. If the user states the " +
	"preference outright, copy the words exactly as the quote. If you infer it, leave the quote empty. The " +
	"confidence, from 0 to 1, is how likely the user would agree. " + prompt.FenceNotice + "\n\nThe preferences:"

const answerSchema = `{"type": "object", "properties": {"preferences": {"type": "array", "maxItems": %d, "items": ` +
	`{"type": "object", "properties": {"key": {"type": "string", "enum": %s}, "quote": {"type": "string"}, ` +
	`"value": {"type": "string"}, "confidence": {"type": "number", "minimum": 0, "maximum": 1}}, ` +
	`"required": ["key", "quote", "value", "confidence"], "additionalProperties": false}}}, ` +
	`"required": ["preferences"], "additionalProperties": false}`

// How much a model is shown: of a user's turn, of the agent's, and of them all.
const (
	userBytes  = 4000
	agentBytes = 600
	shownBytes = 48 << 10
)

// leastQuoteBytes keeps a word such as "I" from passing for a statement. It is two Chinese characters.
const leastQuoteBytes = 6

// Question is what a model is asked of each run.
type Question struct{ Instructions, Schema string }

// NewQuestion returns the question about some preferences.
func NewQuestion(preferences map[string]Preference) Question {
	keys, lines := slices.Sorted(maps.Keys(preferences)), []string{instructions}

	for _, key := range keys {
		line := strings.TrimSpace(key + ": " + preferences[key].Description)
		if values := preferences[key].Values; len(values) > 0 {
			line += " One of " + asJSON(values) + "."
		}

		lines = append(lines, line)
	}

	return Question{strings.Join(lines, "\n"), fmt.Sprintf(answerSchema, 2*len(keys), asJSON(keys))}
}

// Show returns a conversation for the model, and whether that has all its turns. Each is a line of JSON, so that none
// can pose as another.
func Show(turns []Turn) (text string, whole bool) {
	var lines strings.Builder

	for _, turn := range turns {
		if lines.Len() > shownBytes {
			return prompt.Fence(lines.String()), false
		}

		most := agentBytes
		if turn.Role == trajectory.User {
			most = userBytes
		}

		lines.WriteString(asJSON(Turn{turn.Role, visible.Clip(turn.Text, most)}) + "\n")
	}

	return prompt.Fence(lines.String()), true
}

// asJSON is for texts, which always can be encoded. It leaves < and & alone, as a quote must have them.
func asJSON(value any) string {
	var out strings.Builder

	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)

	return strings.TrimSpace(out.String())
}

// Answer is a model's reply to a [Question].
type Answer struct {
	Preferences []Finding `json:"preferences"`
}

// Finding is one preference as a model sees it.
type Finding struct {
	Key        string  `json:"key"`
	Value      string  `json:"value"`
	Quote      string  `json:"quote"`
	Confidence float64 `json:"confidence"`
}

// IsQuoted reports whether one of a user's messages has the finding's quote, apart from the kind of white space.
func (f Finding) IsQuoted(words []string) bool {
	plain := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	quote := plain(f.Quote)

	return len(quote) >= leastQuoteBytes &&
		slices.ContainsFunc(words, func(message string) bool { return strings.Contains(plain(message), quote) })
}
