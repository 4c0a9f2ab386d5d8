package rl

import (
	"slices"

	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// rollout is one row of the format tokens: a prompt, and a response in which sampled replies alternate with what tools
// and users gave back.
type rollout struct {
	intake.Row

	task   trials.Task
	reward float64

	// index numbers the row among the count that its trajectory gives.
	index, count int

	// mask and logprobs have an item for each id of the response. logprobs is empty unless every reply has its own.
	prompt, response, mask []int32
	logprobs               []float64

	// turns has the places of the replies in the response.
	turns []chat.Turn

	credited
}

// set fills in what comes from a sample of the trajectory. The row is valid as long as the sample is.
func (r *rollout) set(sample chat.Sample) {
	from := sample.Turns[0].Start

	r.index, r.count = sample.Index, sample.Count
	r.prompt, r.response = sample.IDs[:from], sample.IDs[from:]
	r.mask, r.logprobs, r.turns = zeros(r.mask, len(r.response)), r.logprobs[:0], r.turns[:0]

	scored := !slices.ContainsFunc(sample.Turns, func(turn chat.Turn) bool { return !hasLogprobs(turn) })
	if scored {
		r.logprobs = zeros(r.logprobs, len(r.response))
	}

	for _, turn := range sample.Turns {
		turn.Start, turn.End = turn.Start-from, turn.End-from
		r.turns = append(r.turns, turn)

		for at := turn.Start; at < turn.End; at++ {
			r.mask[at] = 1
		}

		if scored {
			copy(r.logprobs[turn.Start:turn.End], turn.Logprobs)
		}
	}

	if len(r.credit.Turns) > 0 {
		r.spread()
	}
}

func hasLogprobs(turn chat.Turn) bool { return turn.Logprobs != nil }

// zeros returns n zeros, in the buffer if they fit.
func zeros[V any](buffer []V, n int) []V { return append(buffer[:0], make([]V, n)...) }

// rolloutFields has the names of verl's agent loop, but for the log-probs, which have the name of its batch. Its
// trainer computes old_log_probs itself.
var rolloutFields = []layout.Field[rollout]{
	layout.Of("prompt_ids", layout.Int32s(), func(r *rollout) *[]int32 { return &r.prompt }),
	layout.Of("response_ids", layout.Int32s(), func(r *rollout) *[]int32 { return &r.response }),
	layout.Of("response_mask", layout.Int32s(), func(r *rollout) *[]int32 { return &r.mask }),
	layout.Of("rollout_log_probs", layout.Floats(), func(r *rollout) *[]float64 { return &r.logprobs }),
	layout.Of("reward", layout.Float(), func(r *rollout) *float64 { return &r.reward }),
	layout.Of("turns", layout.List(layout.Struct(
		layout.Of("message", layout.Int[int](), func(t *chat.Turn) *int { return &t.Message }),
		layout.Of("start", layout.Int[int](), func(t *chat.Turn) *int { return &t.Start }),
		layout.Of("end", layout.Int[int](), func(t *chat.Turn) *int { return &t.End }),
	)), func(r *rollout) *[]chat.Turn { return &r.turns }),
	layout.Of("sample_index", layout.Int[int](), func(r *rollout) *int { return &r.index }),
	layout.Of("sample_count", layout.Int[int](), func(r *rollout) *int { return &r.count }),
	text(trajectory.TenantColumn, func(r *rollout) string { return r.task.Tenant }),
	text(trajectory.TaskColumn, func(r *rollout) string { return r.task.ID }),
	text("model_version", func(r *rollout) string { return r.ModelVersion }),
}
