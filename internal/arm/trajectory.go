package arm

import (
	"cmp"
	"fmt"

	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/llm"
)

// Trajectory returns the reply to an item as the run of a task, with the reply's own figures in place of its
// transcript's. A reply without a transcript is the item's input and the output.
func (r *Reply) Trajectory(id string, item Item) (*trajectory.Trajectory, error) {
	t, err := r.conversation(id, item)
	if err != nil {
		return nil, err
	}

	if r.Output != nil {
		t.Output = *r.Output
	}

	// How the run ended is for evaluators to say.
	t.Outcome, t.OutcomeSource, t.Reward = "", "", nil

	t.ID, t.ModelVersion = id, cmp.Or(r.Model, t.ModelVersion)
	t.DurationMS = new(float64(r.Took.Microseconds()) / 1000)
	t.Cost = cmp.Or(r.Cost, t.Cost)
	t.InputTokens, t.OutputTokens = cmp.Or(r.InputTokens, t.InputTokens), cmp.Or(r.OutputTokens, t.OutputTokens)

	return t, nil
}

func (r *Reply) conversation(id string, item Item) (*trajectory.Trajectory, error) {
	if r.Transcript == "" {
		return r.exchange(item), nil
	}

	first, others, err := readTranscript(r.Transcript)
	if err != nil {
		return nil, err
	}

	t := first.Trajectory(id, privacy.New(nil, trajectory.FullContent))
	if others > 0 {
		t.AddGap(trajectory.MissingMessages, fmt.Sprintf("%d further transcripts of the reply are left out", others))
	}

	return t, nil
}

// exchange is all that is known of a run that was not recorded.
func (r *Reply) exchange(item Item) *trajectory.Trajectory {
	turns := []*trajectory.Turn{{Role: trajectory.User, Content: item.Text(items.Input)}}
	if r.Output != nil {
		turns = append(turns, &trajectory.Turn{Role: trajectory.Assistant, Content: *r.Output})
	}

	t := &trajectory.Trajectory{Content: trajectory.FullContent}
	t.FromTranscript(&trajectory.Transcript{Turns: turns})
	t.ModelCalls = nil

	return t
}

// recordOf returns the transcript of some messages.
func recordOf(messages []llm.Message) string {
	return string(lineOf(map[string]any{"messages": messages}))
}
