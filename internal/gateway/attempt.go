package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/llm"
)

// A reply may have this many bytes, and more for each vector.
const (
	replyBytes  = 32 << 20
	vectorBytes = 256 << 10
)

// request is what is asked: the next message, or vectors.
type request interface {
	path() string
	size() size

	// narrow returns what it uses of a style, and body what it is in that style.
	narrow(style) style
	body(model string, s style) object

	// read takes a reply that is JSON and no error. With a fault it still returns what the model wrote.
	read(reply gjson.Result) (answer, *Fault)

	// trivial returns a request with the same settings, and next to no text.
	trivial() request
}

// size is what is known of a request's tokens before it is sent.
type size struct {
	// input is an estimate, and output a limit or 0.
	input, output int64

	// replies says that the model will write text, and vectors how many of those it will give.
	replies bool
	vectors int
}

// answer is what a reply holds.
type answer struct {
	model   string
	content string
	calls   []llm.Call
	vectors [][]float32
}

// tokens is what a request took. The input includes those that are cached.
type tokens struct {
	input, cached, output int64

	// guessed says that the gateway did not report them.
	guessed bool
}

func (t tokens) total() int64 { return t.input + t.output }

// outcome is what came of sending a request once.
type outcome struct {
	answer answer
	used   tokens
	fault  *Fault

	// restyled says that the fault was a complaint about the style, and that the next attempt will be in another.
	restyled bool
}

// attempt sends a request once, whatever the limits say.
func (c *Client) attempt(ctx context.Context, e *errand) (outcome, error) {
	sent := e.narrow(c.dialect.current(e.format))

	body, err := e.body(c.config.Model, sent).encode()
	if err != nil {
		return outcome{}, fmt.Errorf("a request cannot be written as JSON: %w", err)
	}

	e.attempts++
	o := c.post(ctx, e.request, e.size, body)

	if format, again := c.dialect.learn(sent, o.fault); again {
		e.format, o.restyled = format, true
	}

	return o, nil
}

func (c *Client) post(ctx context.Context, asked request, s size, body []byte) (o outcome) {
	r, fault := c.exchange(ctx, asked.path(), body, replyBytes+int64(s.vectors)*vectorBytes)

	switch {
	case fault != nil:
		o.fault = fault
	case r.isError():
		o.fault = c.classify(r)
	case !r.json.IsObject():
		o.fault = &Fault{Kind: NotJSON}
	default:
		o.answer, o.fault = c.read(asked, r.json)
	}

	// A gateway charges for what a model has worked on, whether or not the answer is usable or is waited for.
	worked := o.fault == nil || o.fault.Kind == timedOut && !c.isLockedOut() ||
		o.answer.model != "" && !o.fault.passes()

	if o.used = readUsage(r.json.Get("usage")); o.used.total() == 0 && worked {
		o.used = tokens{input: s.input, output: estimateReply(o.answer.content, o.answer.calls), guessed: true}
	}

	if o.fault != nil {
		o.fault.Status = r.status
		o.fault.heed(r.header)
		c.explain(o.fault)
	}

	return o
}

// isLockedOut reports whether the run has stopped because the gateway does no work for this key.
func (c *Client) isLockedOut() bool {
	f, is := errors.AsType[*Fault](c.gate.cause())

	return is && (f.Kind == BadKey || f.Kind == NoQuota)
}

// read takes a reply that names no model as from the one that was asked.
func (c *Client) read(asked request, reply gjson.Result) (answer, *Fault) {
	got, fault := asked.read(reply)

	// The copy lets go of the whole reply, which the text is a part of.
	clean := func(text string) string { return strings.Clone(c.key.scrubAnswer(strings.ToValidUTF8(text, "\ufffd"))) }

	got.model = clean(cmp.Or(strings.TrimSpace(reply.Get("model").Str), c.config.Model))
	got.content = clean(got.content)

	for i, call := range got.calls {
		got.calls[i] = llm.Call{ID: clean(call.ID), Name: clean(call.Name), Arguments: clean(call.Arguments)}
	}

	// A gateway with a layout of its own for errors has its say here.
	if fault != nil && fault.passes() {
		fault.said = c.quote(cmp.Or(reply.Get("message").Str, reply.Get("msg").Str))
	}

	if (fault == nil || !fault.passes()) && !c.config.Accepts(got.model) {
		flaw := fmt.Sprintf("a reply from the model %q, where %q was asked for", c.quote(got.model), c.config.Model)

		return got, &Fault{Kind: OtherModel, flaw: flaw}
	}

	return got, fault
}

func readUsage(usage gjson.Result) tokens {
	count := func(paths ...string) (most int64) {
		for _, path := range paths {
			most = max(most, min(usage.Get(path).Int(), 1<<40))
		}

		return most
	}

	input, output := count("prompt_tokens", "input_tokens"), count("completion_tokens", "output_tokens")
	total := count("total_tokens")

	if input == 0 {
		input = max(total-output, 0)
	}

	return tokens{
		input:  input,
		cached: min(count("prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens"), input),

		// Some gateways count reasoning in the total alone.
		output: max(output, total-input),
	}
}

func (c *Client) usage(used tokens, isRetry bool) llm.Usage {
	usage := llm.Usage{
		Calls:        1,
		InputTokens:  used.input,
		OutputTokens: used.output,
		Cost:         c.config.Cost(used.input, used.cached, used.output),
	}

	if isRetry {
		usage.Retries = 1
	}

	if used.guessed {
		usage.EstimatedCalls = 1
	}

	return usage
}
