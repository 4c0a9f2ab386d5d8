package corpus

import (
	"encoding/json"
	"fmt"
	"strings"
)

// The sizes of what the conversations of one agent share. τ-bench's retail agent has 6 KB of prompt and 11 KB of tools.
const (
	promptBytes = 6_000
	toolsBytes  = 8_000
)

// Sharing returns a source of conversations like those of [Author.Usual], which all have one long system prompt and the
// same long list of tools.
func (a *Author) Sharing() func() Chat {
	var prompt string
	for len(prompt) < promptBytes {
		prompt += a.harmless() + "\n\n"
	}

	list := strings.TrimSuffix(tools, "]")
	for number := 1; len(list) < toolsBytes; number++ {
		list += "," + a.definition(fmt.Sprint("check_", number))
	}

	return func() Chat {
		chat := a.Usual()
		chat.Messages[0].Content, chat.Tools = prompt, json.RawMessage(list+"]")

		return chat
	}
}

// harmless returns a paragraph that redaction leaves as it is.
func (a *Author) harmless() string {
	return a.unredacted(func() []Message { return []Message{{Content: a.prose(1)}} })[0].Content
}

// definition describes a tool that is never called.
func (a *Author) definition(name string) string {
	const shape = `{"type":"function","function":{"name":%q,"description":%s,"parameters":{"type":"object","properties":` +
		`{"path":{"type":"string","description":%s},"depth":{"type":"integer"}},"required":["path"]}}}`

	return fmt.Sprintf(shape, name, a.marshal(a.harmless()), a.marshal(a.harmless()))
}
