package leak

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// opening passes on the turns of a decoded sample, but for the system prompt that it starts with. It errs towards
// searching: a prompt is left out only if special tokens set it apart, and a user's turn is seen to follow it.
type opening struct {
	visit texts

	// held is what looks like a system prompt so far.
	held []string

	// named says that the text before was the role alone, as in Llama 3's header.
	named, over bool
}

// add is told each text in turn, with the special token before it, in lower case.
func (o *opening) add(token, text string) {
	if !o.over && o.isSystem(token, text) {
		o.held = append(o.held, text)

		return
	}

	if !o.over && opensUserTurn(token, text) {
		o.held = nil
	}

	o.over = true
	o.visit(text)
}

// release passes on what has not proved to be a system prompt alone.
func (o *opening) release() {
	for _, text := range o.held {
		o.visit(text)
	}
}

func (o *opening) isSystem(token, text string) bool {
	named := o.named
	o.named = strings.Contains(token, "start") && text == trajectory.System

	switch {
	case named || o.named:
		return true
	case strings.Contains(token, "start"):
		return strings.HasPrefix(text, trajectory.System+"\n") || strings.HasPrefix(text, "tools\n")
	default:
		return strings.Contains(token, trajectory.System) && !strings.Contains(token, "/") && !strings.Contains(token, "end")
	}
}

func opensUserTurn(token, text string) bool {
	role, _, _ := strings.Cut(text, "\n")

	return slices.Contains([]string{trajectory.User, "developer"}, role) ||
		strings.Contains(token, trajectory.User) || token == "[inst]"
}
