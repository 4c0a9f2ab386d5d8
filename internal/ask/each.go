package ask

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

func (m *model) ChatEach(ctx context.Context, shared llm.Chat, texts []llm.Text) ([]llm.Result[llm.Reply], error) {
	if len(shared.Tools) > 0 {
		return nil, errors.New("a chat about several texts cannot have tools")
	}

	schema, err := m.schema(shared.Schema)
	if err != nil {
		return nil, err
	}

	entries, err := m.chatRequest(eachKind, shared).entriesFor(texts)
	if err != nil {
		return nil, err
	}

	e := each{shared: shared, schema: schema, texts: texts}

	estimate := func(missing []int) (input, output int64) {
		chat := newBundle(entries, missing).chat(shared, texts)

		return gateway.Estimate(chat), int64(len(missing) * cmp.Or(shared.MaxTokens, usualReply))
	}

	return obtain(ctx, m, entries, fetcher{fetch: e.fetch, estimate: estimate}, decodeReply)
}

// each is a chat about each of some texts.
type each struct {
	shared llm.Chat
	schema *typed.Schema
	texts  []llm.Text
}

// fetch asks about the texts together. One that gets no usable answer so is asked about alone, as its one repair: that
// also keeps a text which is refused, or too long, from costing its neighbours their answers.
func (e each) fetch(ctx context.Context, c *claim, missing []int) error {
	if i := missing[0]; len(missing) == 1 {
		return c.payFor(ctx, i, func() (llm.Reply, error) { return c.converse(ctx, e.alone(i), e.schema) })
	}

	bundle := newBundle(c.entries, missing)

	err := c.pay(ctx, func() (map[int][]byte, error) {
		reply, err := c.client.Chat(ctx, bundle.chat(e.shared, e.texts), c.observer.Spent)
		if err != nil {
			return nil, err
		}

		return bundle.open(reply, e.schema), nil
	})
	if err != nil && !divisible(err) {
		return c.fail(missing, err)
	}

	group, ctx := errgroup.WithContext(ctx)

	for _, i := range slices.DeleteFunc(slices.Clone(missing), func(i int) bool { return !c.open[i] }) {
		group.Go(func() error {
			return c.payFor(ctx, i, func() (llm.Reply, error) { return c.sendLast(ctx, e.alone(i), e.schema) })
		})
	}

	return group.Wait()
}

func (e each) alone(i int) llm.Chat {
	chat := e.shared
	chat.Messages = slices.Concat(chat.Messages, []llm.Message{{Role: llm.User, Content: e.texts[i].Text}})

	return told(chat)
}
