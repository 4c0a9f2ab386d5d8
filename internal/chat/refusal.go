package chat

import "fmt"

// Refusal says why a trajectory gives no samples. It quotes nothing of it.
type Refusal struct {
	Reason, Detail string
}

// The reasons of a [Refusal].
const (
	// TemplateError is for a conversation on which the template fails.
	TemplateError = "template_error"

	// ContentLost is for text or a call that the template leaves out.
	ContentLost = "content_lost"

	// TemplateMismatch is for a turn that the template does not write as the sequel of its own prompt.
	TemplateMismatch = "template_mismatch"

	// HistoryRewritten is for a conversation that needs several samples, under [Refuse].
	HistoryRewritten = "history_rewritten"

	// TooLong is for a trajectory of which no trained turn fits.
	TooLong = "too_long"

	// NoContext is for a trajectory whose only trained messages have no message before them, or no token.
	NoContext = "no_context"

	// Unencodable is for a character that the tokenizer has no token for.
	Unencodable = "unencodable"

	// ForeignTokens is for recorded ids that are not this tokenizer's.
	ForeignTokens = "foreign_tokens"

	// NotRecorded is for a turn without recorded ids, where there is no tokenizer.
	NotRecorded = "tokens_not_recorded"
)

// refuse returns a refusal that names a message by its position in the trajectory.
func refuse(reason string, position int, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Detail: fmt.Sprintf("message %d: ", position) + fmt.Sprintf(format, args...)}
}
