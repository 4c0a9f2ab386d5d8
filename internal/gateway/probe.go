package gateway

import (
	"cmp"
	"context"
	"os"

	"github.com/rowmill/rowmill/llm"
)

// Probed is what came of trying a role once, outside its limits and without retries.
type Probed struct {
	// Fault is nil if the model worked on the request, even if it did not finish or would not answer.
	Fault *Fault

	// Model is the name that the gateway answered under.
	Model string

	// Format is how a chat's schema was sent in the end, and Content the answer if it is whole.
	Format, Content string

	// Dimensions is the length of a vector.
	Dimensions int
}

// ProbeChat tries a chat, and again in each style that the gateway asks for.
func (c *Client) ProbeChat(ctx context.Context, chat llm.Chat) Probed {
	asked, err := newChatRequest(chat)
	if err != nil {
		return Probed{Fault: &Fault{Kind: Rejection, text: err.Error()}}
	}

	return c.probe(ctx, asked)
}

// ProbeEmbed asks for one vector. Dimensions may be 0, for the model's own.
func (c *Client) ProbeEmbed(ctx context.Context, dimensions int) Probed {
	return c.probe(ctx, embedRequest{dimensions: dimensions}.trivial())
}

func (c *Client) probe(ctx context.Context, asked request) Probed {
	e := c.newErrand(asked, 0, nil)

	o, err := c.attempt(ctx, e)
	for o.restyled {
		o, err = c.attempt(ctx, e)
	}

	probed := Probed{Model: cmp.Or(o.answer.model, c.config.Model), Format: e.narrow(c.dialect.current(e.format)).format}

	switch {
	case err != nil:
		probed.Fault = &Fault{Kind: Rejection, text: err.Error()}
	case o.fault == nil && len(o.answer.vectors) > 0:
		probed.Dimensions = len(o.answer.vectors[0])
	case o.fault == nil:
		probed.Content = o.answer.content
	case !o.fault.isAnswer():
		probed.Fault = o.fault
	}

	return probed
}

// Models returns the names that the gateway lists, or nil if it lists none.
func (c *Client) Models(ctx context.Context) (names []string) {
	r, fault := c.exchange(ctx, "models", nil, replyBytes)
	if fault != nil || r.isError() {
		return nil
	}

	list := r.json
	if !list.IsArray() {
		list = list.Get("data")
	}

	for _, name := range list.Get("#.id").Array() {
		names = append(names, c.quote(name.Str))
	}

	return names
}

// KeyIsPadded reports whether the key's variable holds more than the key.
func (c *Client) KeyIsPadded() bool {
	return c.key != "" && os.Getenv(c.config.KeyVariable) != string(c.key)
}
