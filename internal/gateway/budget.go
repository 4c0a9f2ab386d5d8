package gateway

import (
	"fmt"
	"math"

	"github.com/rowmill/rowmill/llm"
)

// budget holds a role to its ceilings.
type budget struct {
	config Config

	// calls and taken include what is reserved for the requests in flight.
	calls int64
	taken tokens
}

func (b *budget) refusesCall() *llm.Failure {
	if limit := b.config.MaxCalls; limit != nil && b.calls >= *limit {
		return b.spent("max_calls", *limit)
	}

	return nil
}

func (b *budget) refuses(more tokens) *llm.Failure {
	if limit := b.config.MaxTokens; limit != nil && b.taken.total()+more.total() > *limit {
		return b.spent("max_tokens", *limit)
	}

	cost := b.config.Cost(b.taken.input+more.input, b.taken.cached, b.taken.output+more.output)
	if limit := b.config.MaxCost; limit != nil && cost != nil && *cost > *limit {
		return b.spent("max_cost", *limit)
	}

	return nil
}

func (b *budget) spent(option string, limit any) *llm.Failure {
	return &llm.Failure{
		Reason: llm.OverBudget,
		Detail: fmt.Sprintf("the request would take model %q past its `%s` of %v", b.config.Role, option, limit),
	}
}

func (b *budget) reserve(reserved tokens) {
	b.calls++
	b.settle(tokens{}, reserved)
}

func (b *budget) settle(reserved, used tokens) {
	b.taken.input += used.input - reserved.input
	b.taken.cached += used.cached
	b.taken.output += used.output - reserved.output
}

// After n replies, one without a limit is feared to be doubt/n times longer than the longest, or than a short one.
const doubt, shortReply = 256, 64

// forecast learns from replies how many tokens to reserve for a request. It goes by the worst that it has seen.
type forecast struct {
	// ratio is the most that the input was of its estimate, or 0 before any reply. excess is the most that it was above.
	ratio  float64
	excess int64

	// longest is the output of the longest reply.
	longest int64

	// answers counts what it has learnt from, and replies those of them that were text.
	answers, replies int
}

// evidence returns how many requests of that kind it has learnt from.
func (f *forecast) evidence(s size) int {
	if s.replies {
		return f.replies
	}

	return f.answers
}

func (f *forecast) learn(s size, used tokens) {
	f.ratio = max(f.ratio, float64(max(used.input, 1))/float64(max(s.input, 1)))
	f.excess = max(f.excess, used.input-s.input)
	f.longest = max(f.longest, used.output)
	f.answers++

	if s.replies {
		f.replies++
	}
}

func (f *forecast) guess(s size) tokens {
	guess := tokens{input: max(s.input, 1), output: s.output}

	// A gateway that adds a prompt of its own makes for a ratio that only short requests have.
	if f.ratio > 0 {
		guess.input = min(int64(math.Ceil(float64(guess.input)*f.ratio-1e-9)), 2*guess.input+f.excess)
	}

	if s.replies && s.output == 0 {
		guess.output = max(f.longest, 1)
	}

	return guess
}

// margin returns the output to keep free for each request in flight, beyond its guess. It shrinks with the evidence.
func (f *forecast) margin(s size) int64 {
	if !s.replies || s.output > 0 {
		return 0
	}

	return max(f.longest, shortReply) * doubt / int64(max(f.replies, 1))
}
