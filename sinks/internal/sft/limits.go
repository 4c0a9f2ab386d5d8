package sft

import (
	"fmt"
	"regexp"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// unsupportedMask is the reason for a trajectory whose loss a dialect cannot express.
const unsupportedMask = "unsupported_mask"

// limit returns why a trainer would get a sample wrong, or nil.
type limit func(trajectory.Sample) *dag.Drop

// refuse returns a drop that names the message, what is wrong with it, and what would export it.
func refuse(reason string, m trajectory.Weighted, cause, remedy string) *dag.Drop {
	return &dag.Drop{Reason: reason, Detail: fmt.Sprintf("message %d %s; %s", m.Position, cause, remedy)}
}

// The remedies that several limits share.
const (
	useTokens  = "`format: tokens` can export it"
	useAxolotl = "the formats `tokens` and `axolotl` can export it"
	useOpenAI  = "`format: openai` can export it"
)

func adviseOnLimits(export dag.Export) {
	for _, advice := range []struct{ reason, text string }{
		{unsupportedMask, "has no flag for an assistant message without loss. `cut_at` exports them in several lines, " +
			"and the formats `tokens`, `axolotl` and `swift` have exact masks"},
		{intake.UnsupportedTurns, "cannot hold their order of messages. The details in meta.drops say which formats can"},
		{intake.UnsupportedValue, "would reach the model with a value changed. The details in meta.drops say which " +
			"formats keep it"},
	} {
		if n := export.Dropped(advice.reason); n > 0 {
			export.Warn(fmt.Sprintf("trajectories were dropped as %s (%d), since this format %s", advice.reason, n, advice.text))
		}
	}
}

// knownRoles is a limit of every trainer, whose templates pass over other roles. One that has nothing before its
// first trained message cannot tell where that starts.
func knownRoles(sample trajectory.Sample) *dag.Drop {
	if first := sample.Messages[0]; first.Trained {
		return refuse(intake.UnsupportedTurns, first, "is a reply to nothing", useOpenAI)
	}

	for _, m := range sample.Messages {
		if !message.HasKnownRole(m.Message) {
			return refuse(intake.UnsupportedTurns, m, "has a role other than system, user, assistant and tool", useOpenAI)
		}

		if m.Role != trajectory.Assistant && (m.Trained || len(m.Calls) > 0) {
			return refuse(intake.UnsupportedTurns, m, "is trained or makes calls, but is not the assistant's", useOpenAI)
		}
	}

	return nil
}

// objectArguments is a limit of every trainer, as all of them parse a call and write it again.
func objectArguments(sample trajectory.Sample) *dag.Drop {
	for _, m := range sample.Messages {
		for _, call := range m.Calls {
			if !message.IsObject(call.Arguments) {
				return refuse(intake.UnsupportedValue, m, "has a call whose arguments are no JSON object", useOpenAI)
			}
		}
	}

	return nil
}

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ]\d\d[\d:.+Z-]*)?$`)

// notOnlyDates is a limit where the content is a column of text. If load_dataset finds nothing but dates in a stretch
// of such a column, it parses and respells them, whatever type is declared. One other text in each line prevents it.
func notOnlyDates(sample trajectory.Sample) *dag.Drop {
	for _, m := range sample.Messages {
		if !isoDate.MatchString(m.Content) {
			break
		}

		if m.Trained {
			return refuse(intake.UnsupportedValue, m,
				"and all before it are bare dates, which load_dataset would respell", useTokens)
		}
	}

	return nil
}
