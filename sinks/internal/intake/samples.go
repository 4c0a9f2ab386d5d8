package intake

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The reasons for which any export may leave a trajectory out.
const (
	Unverified      = "unverified"
	ContentWithheld = "content_withheld"
	NothingToTrain  = "nothing_to_train"
	Unreadable      = "unreadable"

	// UnsupportedTurns is for messages that a format cannot hold, and UnsupportedValue for a value that it would change.
	UnsupportedTurns = "unsupported_turns"
	UnsupportedValue = "unsupported_value"
)

// Fault returns the drop of a row whose columns do not hold what they should.
func Fault(detail string) *dag.Drop {
	return &dag.Drop{Reason: Unreadable, Fault: true, Detail: detail}
}

func (r *Rows) unusable(t *trajectory.Trajectory) *dag.Drop {
	if t.Content != "" && t.Content != trajectory.FullContent {
		return &dag.Drop{Reason: ContentWithheld, Detail: "its reader's `content` is below full, so it has no text"}
	}

	if t.Tools != "" && t.Tools != r.soundTools && !jsontext.Valid(t.Tools) {
		return Fault("the tools column does not hold JSON")
	}

	r.soundTools = t.Tools

	if slices.ContainsFunc(t.Messages, func(m trajectory.Message) bool {
		return m.Tools != "" && !jsontext.Valid(m.Tools)
	}) {
		return Fault("the tools of one of its messages are not JSON")
	}

	return nil
}

// Samples returns the trajectory's samples, or why it has none. Either way it counts the generated messages that
// carry no loss.
func (r Row) Samples(loss trajectory.Loss) ([]trajectory.Sample, map[trajectory.Hindrance]int, *dag.Drop) {
	samples, hindered, err := r.Trajectory.Samples(loss)

	switch {
	case err != nil:
		return nil, nil, Fault(err.Error())
	case len(samples) > 0:
		return samples, hindered, nil
	case len(hindered) == 0:
		return nil, nil, &dag.Drop{Reason: NothingToTrain, Detail: "it has no message that the model generated"}
	}

	var counts []string
	for _, why := range slices.Sorted(maps.Keys(hindered)) {
		counts = append(counts, fmt.Sprintf("%d %s", hindered[why], why))
	}

	return nil, hindered, &dag.Drop{
		Reason: NothingToTrain, Detail: "its generated messages: " + strings.Join(counts, ", "),
	}
}

// Advise warns of what any export may lack. It reports whether it has explained an empty one.
func Advise(export dag.Export) (explained bool) {
	adviseOnTools(export)
	adviseOnVerdicts(export)
	adviseOnSplits(export)

	switch {
	case export.Dropped(ContentWithheld) > 0:
		export.Warn("trajectories that were read with `content: structured` or `digest` have no text to train on; " +
			"read them with `content: full`")
	case export.Exported() == 0 && export.Dropped(NothingToTrain) > 0:
		export.Warn("no verified trajectory has a message to train on; their `gaps` and the details in meta.drops say why")
	default:
		return false
	}

	return true
}
