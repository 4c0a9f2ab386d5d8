package enrich

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/llm"
)

// maxRequestBytes bounds the texts that share a request. As a token has a byte or more, it bounds their tokens too.
const maxRequestBytes = 256 << 10

// gatherer asks about the texts of one batch, several at a time.
type gatherer struct {
	out    dag.Questions
	most   int
	answer func(context.Context, []llm.Text) ([]dag.Answer, error)

	rows  []int
	texts []llm.Text
	bytes int
}

func (g *gatherer) add(row int, text llm.Text) error {
	if g.bytes+len(text.Text) > maxRequestBytes {
		if err := g.flush(); err != nil {
			return err
		}
	}

	g.rows, g.texts, g.bytes = append(g.rows, row), append(g.texts, text), g.bytes+len(text.Text)
	if len(g.rows) < g.most {
		return nil
	}

	return g.flush()
}

// flush asks about the texts that are waiting, if any.
func (g *gatherer) flush() error {
	rows, texts, answer := g.rows, g.texts, g.answer
	if rows == nil {
		return nil
	}

	g.rows, g.texts, g.bytes = nil, nil, 0

	return g.out.Ask(rows, func(ctx context.Context) ([]dag.Answer, error) { return answer(ctx, texts) })
}
