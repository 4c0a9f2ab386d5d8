package forks

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// step is a generated message whose context is known.
type step struct {
	Reply

	score float64
	grade grade

	// context covers the tools and the messages before this one, and text the message itself. action covers only
	// its calls, or its content if it has none.
	context, action, text key
}

// grade says what a reply can be used as.
type grade int

const (
	unwritable grade = iota

	// damaged is for a reply that was cut off or redacted.
	damaged

	// whole is enough for a bad example, and a good one must be fit to carry loss.
	whole
	fit
)

// hindrance returns why a step of too low a grade is not used.
func (s *step) hindrance() Reason {
	if s.grade == unwritable {
		return Unwritable
	}

	return Unfit
}

// appendSteps appends those of a trial, in the order of its messages. One that is no tree has none.
func appendSteps(steps []step, at int, t Trial) []step {
	grades := gradesOf(t)
	if grades == nil {
		return steps
	}

	var (
		void   = voidOf(t.Messages)
		paths  = make([]path, len(t.Messages))
		tools  = map[string]key{}
		hashed hasher
	)

	for i := range t.Messages {
		m, before := &t.Messages[i], path{}
		if m.Parent != nil {
			before = paths[*m.Parent]
		}

		text := hashed.message(m, before.calls)
		if paths[i] = (path{hashed.keys(before.key, text), before.calls}); len(m.Calls) > 0 {
			paths[i].calls = m.Calls
		}

		if !m.Generated || m.Parent == nil || void[i] {
			continue
		}

		defined := cmp.Or(m.Tools, t.Tools)
		if _, known := tools[defined]; !known {
			tools[defined] = toolsKey(defined)
		}

		steps = append(steps, step{
			Reply: Reply{at, i}, score: t.Score, grade: grades[i],
			context: hashed.keys(before.key, tools[defined]), action: hashed.action(m), text: text,
		})
	}

	return steps
}

// path is a context, and the latest calls in it.
type path struct {
	key   key
	calls []trajectory.Call
}

func gradesOf(t Trial) []grade {
	grades := slices.Repeat([]grade{damaged}, len(t.Messages))

	for _, earned := range []grade{whole, fit} {
		loss := trajectory.Loss{Sampled: true}
		if earned == fit {
			loss = trajectory.Loss{Passed: t.Passed}
		}

		samples, _, err := t.Samples(loss)
		if err != nil {
			return nil
		}

		for _, sample := range samples {
			for _, m := range sample.Messages {
				if m.Trained && !m.Unfinished {
					grades[m.Position] = earned
				}
			}
		}
	}

	for i, barred := range t.Unwritable {
		if parent := t.Messages[i].Parent; barred || parent != nil && grades[*parent] == unwritable {
			grades[i] = unwritable
		}
	}

	return grades
}

// voidOf marks the messages that a trial's score says nothing of: those whose context is not known whole, and the
// replies that were given up for another after the same context, with all below them.
func voidOf(messages []trajectory.Message) []bool {
	// latest holds the last position at or below each message, and kept the greatest of those among its replies.
	latest, kept := make([]int, len(messages)), make([]int, len(messages))

	for i, m := range slices.Backward(messages) {
		if latest[i] = max(latest[i], i); m.Parent == nil {
			continue
		}

		if latest[*m.Parent] = max(latest[*m.Parent], latest[i]); m.Generated {
			kept[*m.Parent] = max(kept[*m.Parent], latest[i])
		}
	}

	void := make([]bool, len(messages))
	for i, m := range messages {
		void[i] = m.Incomplete || m.Parent != nil && (void[*m.Parent] || m.Generated && latest[i] < kept[*m.Parent])
	}

	return void
}

// key stands for a value that would be slow to compare. It holds no call's id, as those are random.
type key xxh3.Uint128

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.Hi, other.Hi), cmp.Compare(k.Lo, other.Lo))
}

// toolsKey does not depend on the order of the definitions, nor on how their JSON is spelled.
func toolsKey(tools string) (k key) {
	gjson.Parse(tools).ForEach(func(_, tool gjson.Result) bool {
		k.Hi, k.Lo = k.Hi+1, k.Lo+jsontext.Fingerprint(tool.Raw)

		return true
	})

	return k
}

// hasher makes keys of keys, in a buffer that it uses again.
type hasher struct {
	buffer []byte
}

func (h *hasher) keys(parts ...key) key {
	h.buffer = h.buffer[:0]
	for _, part := range parts {
		h.buffer = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(h.buffer, part.Hi), part.Lo)
	}

	return key(xxh3.Hash128(h.buffer))
}

func textKey(text string) key { return key(xxh3.HashString128(text)) }

func (h *hasher) call(c trajectory.Call) key {
	return h.keys(textKey(c.Name), key{Lo: jsontext.Fingerprint(c.Arguments)})
}

// message tells a result by the place of its call among the latest ones, and any speaker but the model by name.
func (h *hasher) message(m *trajectory.Message, latest []trajectory.Call) key {
	var speaker key

	switch m.Role {
	case trajectory.Assistant:
	case trajectory.Tool:
		speaker.Lo = uint64(1 + slices.IndexFunc(latest, func(c trajectory.Call) bool { return c.ID == m.ToolCallID }))
	default:
		speaker = textKey(m.Name)
	}

	sum := h.keys(textKey(m.Role), speaker, textKey(m.Reasoning), textKey(m.Content))
	for _, c := range m.Calls {
		sum = h.keys(sum, h.call(c))
	}

	return sum
}

// action does not depend on the order of calls that were made at once.
func (h *hasher) action(m *trajectory.Message) (sum key) {
	if len(m.Calls) == 0 {
		return textKey(strings.TrimSpace(m.Content))
	}

	for _, c := range m.Calls {
		call := h.call(c)
		sum.Hi, sum.Lo = sum.Hi+call.Hi, sum.Lo+call.Lo
	}

	return sum
}
