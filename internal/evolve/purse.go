package evolve

import (
	"context"
	"fmt"
	"sync"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/experiment/uses"
	"github.com/rowmill/rowmill/llm"
)

// purse is the budget of one search over all its runs. It is a toll.Booth.
//
// A call leaves a mark among the stored answers before it is made, so a run that is killed cannot have made one that
// is not counted. A run that ends puts the sum into the journal, which `gc` leaves alone, and so starts new marks.
type purse struct {
	store  *answers.Cache
	search string
	limit  int64

	// logged counts the search's events in the journal, and before the calls of earlier runs.
	logged int
	before int64

	mutex        sync.Mutex
	spent, marks int64
}

func openPurse(
	ctx context.Context, store *answers.Cache, search string, limit int64, journal []uses.LoggedTuning,
) (*purse, error) {
	p := &purse{store: store, search: search, limit: limit}

	for _, event := range journal {
		if event.Search == search {
			p.logged, p.spent = p.logged+1, event.Calls
		}
	}

	for ; ; p.marks, p.spent = p.marks+1, p.spent+1 {
		if _, found, err := store.Get(ctx, p.nextMark()); err != nil || !found {
			p.before = p.spent

			return p, err
		}
	}
}

func (p *purse) nextMark() answers.Key { return keyOf("call", p.search, fmt.Sprint(p.logged, p.marks)) }

// Pay holds the lock while it writes, so that the marks have no gap.
func (p *purse) Pay(ctx context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	if p.spent >= p.limit {
		return &llm.Failure{Reason: llm.OverBudget, Detail: "the evolution has spent its `max_calls`"}
	}

	if err := p.store.Put(context.WithoutCancel(ctx), answers.Entry{Key: p.nextMark(), Value: []byte("{}")}); err != nil {
		return fmt.Errorf("counting a call: %w", err)
	}

	p.marks++
	p.spent++

	return nil
}

func (p *purse) Refund() {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	p.spent--
}

// total returns the calls of all runs so far, and whether the journal has yet to hear of any.
func (p *purse) total() (calls int64, unlogged bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	return p.spent, p.marks > 0 || p.logged == 0
}

func (p *purse) covers(calls int64) bool {
	spent, _ := p.total()

	return spent+calls <= p.limit
}
