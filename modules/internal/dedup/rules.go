package dedup

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/modules/internal/rowtext"
	"github.com/rowmill/rowmill/specs"
)

// ruleOptions are the options that both kinds of dedup by text have.
type ruleOptions struct {
	Text specs.Expr `spec:"text" doc:"What is compared. Only trajectories have a default."`

	orderOptions

	Seen string `spec:"seen" doc:"A dataset, NAME or NAME@VERSION, whose rows count as kept."`
}

const rulesDoc = orderDoc + "\n\nOn trajectories, `text` is by default what the user said and the assistant wrote " +
	"and called, without system prompts, tool definitions and tool results." +
	"\n\nWith `seen`, that dataset's rows come first and all count as kept; in a run with a window, only those of " +
	"earlier windows and those without one. It may be the dataset that the spec appends to."

// rules says which rows are compared, by what text, and which of them stay.
type rules struct {
	order

	text rowtext.Texts

	// seen is nil without that option.
	seen *seen
}

func (o ruleOptions) bind(p dag.Planner) rules {
	return rules{text: rowtext.Bind(p, p, "text", o.Text), order: o.orderOptions.bind(p)}
}

// reads is never nil, which would mean every column.
func (r rules) reads() []string {
	return slices.Concat(r.order.reads(), r.text.Reads())
}

// ruledBatch is a batch with the rules worked out for each row.
type ruledBatch struct {
	orderedBatch

	text rowtext.At
}

func (r rules) open(ctx context.Context, in dag.PlacedBatch) (b ruledBatch, err error) {
	if b.text, err = r.text.Open(ctx, in.Rows()); err != nil {
		return b, err
	}

	b.orderedBatch, err = r.order.open(ctx, in)

	return b, err
}
