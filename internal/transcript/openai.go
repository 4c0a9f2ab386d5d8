package transcript

import (
	"cmp"
	"errors"
	"slices"

	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// openAI is a chat request or a fine-tuning example: `messages`, and perhaps `tools`.
func openAI() format {
	return format{
		name: "OpenAI chat (messages)",
		matches: func(r Record) bool {
			_, found := r.list("messages")

			return found
		},
		read: readOpenAI,
	}
}

func readOpenAI(t *Transcript) error {
	if err := cmp.Or(t.readMessages("messages"), t.readTools("tools"), t.readTools("functions")); err != nil {
		return err
	}

	if len(t.Turns) == 0 {
		return errors.New("`messages` is empty")
	}

	// A log of requests has the reply last, and its finish reason beside the messages.
	last := t.Turns[len(t.Turns)-1]
	last.Stopped = cmp.Or(last.Stopped, message.Stopped(t.Record.Text("finish_reason", "stop_reason")))

	// Several APIs keep the system prompt beside the messages.
	system := message.Draft{Turn: trajectory.Turn{Role: trajectory.System}}
	system.AddContent(t.Record["system"])

	if turns := system.Turns(); turns[0].Content != "" && t.Turns[0].Role != trajectory.System {
		t.Turns = slices.Concat(turns, t.Turns)
	}

	return nil
}
