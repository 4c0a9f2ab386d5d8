package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/corpus"
	"github.com/rowmill/rowmill/internal/recall"
)

// desk makes up the runs of a support agent. Its topics recur by Zipf's law, and no two users word one alike.
type desk struct {
	*language

	topics  []topic
	popular *rand.Zipf
}

// topic has the words that its users draw from, and the calls that solve it.
type topic struct{ words, path []string }

// ticket is one run.
type ticket struct {
	topic, text string
	calls       []recall.Step
	solved      bool
}

const deskTools = 40

func newDesk(seed uint64) *desk {
	const topics = 20_000

	random := rand.New(rand.NewPCG(seed, 0))
	d := &desk{language: newLanguage(random), popular: rand.NewZipf(random, 1.05, 20, topics-1)}

	for range topics {
		var t topic

		for range 10 + random.IntN(20) {
			t.words = append(t.words, d.word())
		}

		for range 2 + random.IntN(10) {
			t.path = append(t.path, d.tool())
		}

		d.topics = append(d.topics, t)
	}

	return d
}

func (d *desk) word() string { return d.words[d.zipf.Uint64()] }

func (d *desk) tool() string {
	return fmt.Sprint("tool_", min(d.random.IntN(deskTools), d.random.IntN(deskTools)))
}

// ticket keeps about two thirds of a topic's words, and adds an order's number and 5 to 60 words of its own. A run that
// strays from the topic's path is solved less often.
func (d *desk) ticket() ticket {
	number := d.popular.Uint64()
	of, t := d.topics[number], ticket{topic: fmt.Sprint(number)}

	var text strings.Builder

	for _, word := range of.words {
		if d.random.IntN(3) > 0 {
			text.WriteString(word + " ")
		}
	}

	fmt.Fprintf(&text, "#%07d. ", d.random.IntN(10_000_000))
	d.sentence(&text, 5+d.random.IntN(56))

	chance := 0.85

	for _, tool := range of.path {
		if d.random.IntN(8) == 0 {
			tool, chance = d.tool(), chance/2
		}

		t.calls = append(t.calls, recall.Step{Action: tool})
	}

	t.text, t.solved = text.String(), d.random.Float64() < chance

	return t
}

// write saves some runs as chats.
func (d *desk) write(path string, runs int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)

	for i := 0; i < runs && err == nil; i++ {
		t, outcome := d.ticket(), "failed"
		if t.solved {
			outcome = "accepted"
		}

		err = encoder.Encode(map[string]any{
			"task_id": t.topic, "outcome": outcome, "outcome_source": "verifier", "messages": t.messages(),
		})
	}

	return errors.Join(err, out.Flush(), file.Close())
}

func (t ticket) messages() []corpus.Message {
	turns := []corpus.Message{{Role: "user", Content: t.text}}

	for i, step := range t.calls {
		call := corpus.ToolCall{ID: fmt.Sprint("call_", i), Type: "function"}
		call.Function.Name, call.Function.Arguments = step.Action, "{}"

		turns = append(turns,
			corpus.Message{Role: "assistant", ToolCalls: []corpus.ToolCall{call}},
			corpus.Message{Role: "tool", Content: "ok", ToolCallID: call.ID})
	}

	return append(turns, corpus.Message{Role: "assistant", Content: "Done."})
}
