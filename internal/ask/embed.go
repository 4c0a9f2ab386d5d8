package ask

import (
	"context"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/llm"
)

func (m *model) Embed(ctx context.Context, texts []llm.Text, dimensions int) ([]llm.Result[llm.Embedding], error) {
	entries, err := request{Kind: embedKind, Model: m.config.Identity(), Dimensions: dimensions}.entriesFor(texts)
	if err != nil {
		return nil, err
	}

	e := embedding{texts: texts, dimensions: dimensions}

	return obtain(ctx, m, entries, fetcher{fetch: e.fetch, estimate: e.estimate}, decodeEmbedding)
}

// embedding is a request for the vectors of some texts.
type embedding struct {
	texts      []llm.Text
	dimensions int
}

// fetch halves a request that fails, until only the texts that are at fault are left without a vector.
func (e embedding) fetch(ctx context.Context, c *claim, missing []int) error {
	err := c.pay(ctx, func() (map[int][]byte, error) {
		inputs := make([]string, len(missing))
		for n, i := range missing {
			inputs[n] = e.texts[i].Text
		}

		vectors, err := c.client.Embed(ctx, inputs, e.dimensions, c.observer.Spent)

		values := make(map[int][]byte, len(vectors))
		for n, vector := range vectors {
			values[missing[n]] = encodeEmbedding(vector)
		}

		return values, err
	})
	if len(missing) == 1 || !divisible(err) {
		return c.fail(missing, err)
	}

	half := len(missing) / 2
	if err := e.fetch(ctx, c, missing[:half]); err != nil {
		return err
	}

	return e.fetch(ctx, c, missing[half:])
}

func (e embedding) estimate(missing []int) (input, output int64) {
	for _, i := range missing {
		input += gateway.EstimateText(e.texts[i].Text)
	}

	return input, 0
}
