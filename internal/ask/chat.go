package ask

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

// usualReply is the tokens that an estimate allows for a reply that has no bound.
const usualReply = 200

func (m *model) Chat(ctx context.Context, chat llm.Chat) (llm.Reply, error) {
	schema, err := m.schema(chat.Schema)
	if err != nil {
		return llm.Reply{}, err
	}

	key, err := m.chatRequest(chatKind, chat).key()
	if err != nil {
		return llm.Reply{}, err
	}

	f := fetcher{
		fetch: func(ctx context.Context, c *claim, _ []int) error {
			return c.payFor(ctx, 0, func() (llm.Reply, error) { return m.converse(ctx, told(chat), schema) })
		},
		estimate: func([]int) (input, output int64) {
			return gateway.Estimate(told(chat)), int64(cmp.Or(chat.MaxTokens, usualReply))
		},
	}

	if m.mode == Estimating && len(chat.Tools) > 0 {
		return llm.Reply{}, m.estimateTurn(ctx, key, f)
	}

	results, err := obtain(ctx, m, []answers.Entry{{Key: key, Rows: chat.Rows}}, f, decodeReply)

	switch {
	case err != nil:
		return llm.Reply{}, err
	case results[0].Failure != nil:
		return llm.Reply{}, results[0].Failure
	default:
		return results[0].Value, nil
	}
}

// estimateTurn counts a turn of a loop, and ends the loop, whose tools must not run. Equal turns count each time, as
// their tools' results will set the next ones apart.
func (m *model) estimateTurn(ctx context.Context, key answers.Key, f fetcher) error {
	_, found, err := m.memory.Get(ctx, key)
	if err != nil {
		return err
	}

	if found {
		m.observer.Spent(llm.Usage{Cached: 1})
	} else {
		m.count(f.estimate(nil))
	}

	return &llm.Failure{Reason: llm.NotCached, Detail: "an estimate runs no tool"}
}

// count takes a request as spent.
func (m *model) count(input, output int64) {
	m.observer.Spent(llm.Usage{Calls: 1, InputTokens: input, OutputTokens: output, Cost: m.config.Cost(input, 0, output)})
}

// payFor keeps the one reply that send returns, or fails its flight.
func (c *claim) payFor(ctx context.Context, i int, send func() (llm.Reply, error)) error {
	return c.fail([]int{i}, c.pay(ctx, func() (map[int][]byte, error) {
		reply, err := send()

		return map[int][]byte{i: encodeReply(reply)}, err
	}))
}

// told returns a chat that tells the model of its schema. A gateway may ignore response_format, or use it only to
// constrain the tokens, so that the model never sees the descriptions in it.
func told(chat llm.Chat) llm.Chat {
	switch {
	case chat.Schema == "":
		return chat
	case len(chat.Tools) > 0:
		return instructed(chat, "Your final answer must be one JSON value and nothing else. Its JSON Schema:\n"+chat.Schema)
	default:
		return instructed(chat, "Answer with one JSON value and nothing else. Its JSON Schema:\n"+chat.Schema)
	}
}

// instructed adds to the system prompt, of which many chat templates take only one.
func instructed(chat llm.Chat, instruction string) llm.Chat {
	if len(chat.Messages) == 0 || chat.Messages[0].Role != llm.System {
		chat.Messages = slices.Concat([]llm.Message{{Role: llm.System, Content: instruction}}, chat.Messages)

		return chat
	}

	chat.Messages = slices.Clone(chat.Messages)
	chat.Messages[0].Content += "\n\n" + instruction

	return chat
}

// converse returns a usable reply, and gives the model one chance to repair one that its schema does not accept.
func (m *model) converse(ctx context.Context, chat llm.Chat, schema *typed.Schema) (llm.Reply, error) {
	reply, err := m.send(ctx, chat, schema)

	mismatch, repairable := errors.AsType[*typed.Mismatch](err)

	switch {
	case err == nil && chat.NoCalls && len(reply.Calls) > 0:
		return reply, &llm.Failure{Reason: llm.OutOfTurns, Detail: "the model called a tool when it had to answer"}
	case !repairable:
		return reply, err
	}

	chat.NoCalls = len(chat.Tools) > 0
	chat.Messages = slices.Concat(chat.Messages, []llm.Message{
		{Role: llm.Assistant, Content: reply.Content},
		{Role: llm.User, Content: "That answer cannot be used: " + mismatch.ForModel +
			"\nAnswer again, with only the JSON value that the schema describes."},
	})

	return m.sendLast(ctx, chat, schema)
}

// sendLast is send for a request that gets no repair.
func (m *model) sendLast(ctx context.Context, chat llm.Chat, schema *typed.Schema) (llm.Reply, error) {
	reply, err := m.send(ctx, chat, schema)
	if mismatch, ok := errors.AsType[*typed.Mismatch](err); ok {
		return reply, &llm.Failure{Reason: llm.BadAnswer, Detail: "also at the second attempt, " + mismatch.ForLog}
	}

	return reply, err
}

// writtenCall matches a reply that starts or ends as a call does in the common chat templates. One that only quotes a
// call in its midst is an answer.
var writtenCall = regexp.MustCompile(
	`^\s*(<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>)|</(tool_call|function)>\s*$`)

// send makes one request. With a *typed.Mismatch, it returns the reply as it came.
func (m *model) send(ctx context.Context, chat llm.Chat, schema *typed.Schema) (llm.Reply, error) {
	reply, err := m.client.Chat(ctx, chat, m.observer.Spent)

	switch {
	case err != nil || len(reply.Calls) > 0 && len(chat.Tools) > 0:
		return reply, err
	case len(reply.Calls) > 0:
		return reply, &llm.Failure{Reason: llm.BadAnswer, Detail: "the model called a tool, although it was offered none"}
	case len(chat.Tools) > 0 && !chat.NoCalls && writtenCall.MatchString(reply.Content):
		return reply, &llm.Failure{
			Reason: llm.BadAnswer,
			Detail: "the model wrote a tool call as text, so the server does not parse tool calls; turn its parser on",
		}
	case len(chat.Tools) > 0 && schema == nil && writtenCall.MatchString(reply.Content):
		return reply, &llm.Failure{Reason: llm.OutOfTurns, Detail: "the model wrote a tool call when it had to answer"}
	case schema == nil && strings.TrimSpace(reply.Content) == "":
		return reply, &llm.Failure{Reason: llm.BadAnswer, Detail: "the answer is blank"}
	case schema == nil:
		return reply, nil
	}

	checked, err := schema.Check(reply.Content)
	if err == nil {
		reply.Content = checked
	}

	return reply, err
}
