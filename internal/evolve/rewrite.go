package evolve

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/llm"
)

// Rewrite implements [search.World]. It asks for no child that the budget could not score on all tasks.
func (r *run) Rewrite(ctx context.Context, q search.Question) (answer search.Answer, err error) {
	key := keyOf("rewrite", r.rewriter(), q.Text, strconv.FormatInt(q.Seed, 10))
	if found, err := r.recall(ctx, key, &answer); err != nil || found {
		return answer, err
	}

	if !r.purse.covers(1 + r.callsPerCandidate()) {
		return answer, search.ErrSpent
	}

	if answer, err = r.ask(ctx, q); err != nil {
		return answer, err
	}

	entry, err := r.entry(key, answer, q.Tasks...)
	if err != nil {
		return answer, err
	}

	return answer, r.store.Put(ctx, entry)
}

func (r *run) ask(ctx context.Context, q search.Question) (search.Answer, error) {
	reply, err := r.client.Chat(ctx, llm.Chat{
		Messages:    []llm.Message{{Role: llm.System, Content: search.Brief}, {Role: llm.User, Content: q.Text}},
		Temperature: r.Rewriter.Temperature, MaxTokens: r.Rewriter.MaxTokens, Seed: &q.Seed,
	}, nil)

	switch failure, failed := errors.AsType[*llm.Failure](err); {
	case !failed:
		return search.Answer{Content: reply.Content, Model: reply.Model}, err
	case failure.Reason == llm.OverBudget:
		return search.Answer{}, search.ErrSpent
	case failure.Reason == llm.Unanswered:
		return search.Answer{}, fmt.Errorf("the rewriter did not answer (%s); run it again to go on", failure.Detail)
	default:
		return search.Answer{Model: r.Models[r.Rewriter.Role].Model, Failure: failure.Reason + ": " + failure.Detail}, nil
	}
}
