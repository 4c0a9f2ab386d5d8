package corpus

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/rowmill/rowmill/internal/redact"
)

const tools = `[` +
	`{"type":"function","function":{"name":"read_file","description":"Returns lines of a file in the repository.",` +
	`"parameters":{"type":"object","properties":{"path":{"type":"string"},"line":{"type":"integer"}},` +
	`"required":["path"]}}},` +
	`{"type":"function","function":{"name":"edit_file","description":"Replaces lines of a file with a text.",` +
	`"parameters":{"type":"object","properties":{"path":{"type":"string"},"line":{"type":"integer"},` +
	`"text":{"type":"string"}},"required":["path","line","text"]}}},` +
	`{"type":"function","function":{"name":"history","description":"Lists the latest commits to a file.",` +
	`"parameters":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}}}]`

// Chat is a conversation in OpenAI's format.
type Chat struct {
	Messages []Message       `json:"messages"`
	Tools    json.RawMessage `json:"tools"`
}

// Message is one message of a [Chat].
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

// ToolCall is a call in an assistant's [Message].
type ToolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type arguments struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
}

// Author makes up a coding agent's conversations from a library's text. No two begin alike.
type Author struct {
	*Library

	random   *rand.Rand
	redactor *redact.Redactor

	// err is the first failure, after which the conversations are of no use.
	err error
}

// NewAuthor returns an author whose conversations depend only on the library and the seed.
func NewAuthor(l *Library, seed uint64) (*Author, error) {
	redactor, err := redact.New(redact.Rules{})

	return &Author{Library: l, random: rand.New(rand.NewPCG(seed, 0)), redactor: redactor}, err
}

// Chat returns a conversation of that many assistant messages, two in three of which call a tool. Size scales what
// the tools return.
func (a *Author) Chat(turns, size int) Chat {
	messages := a.unredacted(func() []Message { return []Message{{Role: "system", Content: a.prose(1)}} })

	for turn := range turns {
		last := turn == turns-1

		messages = append(messages, a.unredacted(func() []Message {
			var made []Message
			if messages[len(messages)-1].Role != "tool" {
				made = append(made, Message{Role: "user", Content: a.prose(2)})
			}

			if last || a.random.IntN(3) == 0 {
				return append(made, Message{Role: "assistant", Content: a.prose(4)})
			}

			return append(made, a.useTool(size)...)
		})...)
	}

	return Chat{Messages: messages, Tools: json.RawMessage(tools)}
}

// Usual returns a conversation of 3 to 20 turns.
func (a *Author) Usual() Chat { return a.Chat(3+a.random.IntN(18), 1) }

// unredacted draws until there is nothing that looks like a secret. Rowmill would remove that, and the two sides of
// the benchmark would then tokenize different text.
func (a *Author) unredacted(draw func() []Message) []Message {
	for {
		drawn, changed := draw(), false

		for _, m := range drawn {
			changed = changed || a.redactor.Text(m.Content) != m.Content
			for _, call := range m.ToolCalls {
				changed = changed || a.redactor.Text(call.Function.Arguments) != call.Function.Arguments
			}
		}

		if !changed {
			return drawn
		}
	}
}

// prose returns from one to that many paragraphs.
func (a *Author) prose(most int) string {
	paragraphs := make([]string, 1+a.random.IntN(most))
	for i := range paragraphs {
		paragraphs[i] = a.paragraphs[a.random.IntN(len(a.paragraphs))]
	}

	return strings.Join(paragraphs, "\n\n")
}

// useTool returns a call and its result.
func (a *Author) useTool(size int) []Message {
	var result string

	call := ToolCall{ID: fmt.Sprintf("call_%016x", a.random.Uint64()), Type: "function"}
	given := arguments{Path: a.files[a.random.IntN(len(a.files))]}

	switch draw := a.random.IntN(4); draw {
	case 0:
		call.Function.Name, result = "history", a.commits(size*(1+a.random.IntN(4)))
	case 1:
		given.Line, given.Text = a.excerpt(given.Path, 3+a.random.IntN(15))
		call.Function.Name, result = "edit_file", "Saved "+given.Path+"."
	default:
		call.Function.Name = "read_file"
		given.Line, result = a.excerpt(given.Path, size*(10+a.random.IntN(60)))
	}

	call.Function.Arguments = a.marshal(given)

	return []Message{
		{Role: "assistant", Content: a.prose(1), ToolCalls: []ToolCall{call}},
		{Role: "tool", Content: result, ToolCallID: call.ID},
	}
}

// excerpt returns up to that many lines of a file, after a line that says where they are from.
func (a *Author) excerpt(path string, count int) (first int, text string) {
	const longest = 200 // of a line; the longer ones are data

	source, err := a.read(path)
	if err != nil && a.err == nil {
		a.err = err
	}

	lines := strings.Split(source, "\n")
	first = 1 + a.random.IntN(max(1, len(lines)-count))
	taken := []string{fmt.Sprintf("// %s:%d", path, first)}

	for _, line := range lines[first-1 : min(first-1+count, len(lines))] {
		if len(line) <= longest {
			taken = append(taken, line)
		}
	}

	return first, strings.Join(taken, "\n")
}

// commits returns JSON with hashes and numbers that occur nowhere else, and so are in no cache.
func (a *Author) commits(count int) string {
	commits := make([]map[string]any, count)

	for i := range commits {
		commits[i] = map[string]any{
			"commit":  fmt.Sprintf("%016x%016x%08x", a.random.Uint64(), a.random.Uint64(), a.random.Uint32()),
			"time":    1_500_000_000 + a.random.IntN(300_000_000),
			"added":   a.random.IntN(400),
			"message": a.prose(1),
		}
	}

	return a.marshal(commits)
}

// marshal writes JSON as most loggers do, without escaping for HTML.
func (a *Author) marshal(value any) string {
	var text strings.Builder

	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)

	if err := encoder.Encode(value); err != nil && a.err == nil {
		a.err = err
	}

	return strings.TrimSuffix(text.String(), "\n")
}

// Write saves conversations as JSONL until the file has at least that size, and returns the size that it has.
func (a *Author) Write(path string, size int64, next func() Chat) (written int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}

	out := bufio.NewWriter(file)

	for written < size && err == nil && a.err == nil {
		var n int

		n, err = fmt.Fprintln(out, a.marshal(next()))
		written += int64(n)
	}

	return written, errors.Join(a.err, err, out.Flush(), file.Sync(), file.Close())
}
