package sft

import (
	"iter"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// cut says how a sample is made into several lines, for a trainer that has no flag to put on each message. Each line
// has the whole context, and the trainer's loss falls only on its end.
type cut string

const (
	uncut cut = ""

	// atUntrained ends a line before each assistant message that carries no loss, and atTurn after each one that does.
	atUntrained cut = "untrained"
	atTurn      cut = "turn"
)

// describe tells the trainer's settings of the cut. It also keeps lines that need other settings from being appended.
func (c cut) describe(sink *dag.Sink) {
	if c == atTurn {
		sink.About[about.CutAt] = about.EachTurn
	}
}

// pieces yields the starts of the sample that become lines. Each ends on a trained message.
func (c cut) pieces(sample trajectory.Sample) iter.Seq[trajectory.Sample] {
	return func(yield func(trajectory.Sample) bool) {
		for i, m := range sample.Messages {
			if !m.Trained || !c.endsBefore(sample.Messages[i+1:]) {
				continue
			}

			if !yield(trajectory.Sample{Messages: sample.Messages[:i+1], Tools: sample.Tools}) {
				return
			}
		}
	}
}

// endsBefore reports whether a line ends on the trained message that these follow.
func (c cut) endsBefore(rest []trajectory.Weighted) bool {
	for _, m := range rest {
		if m.Role == trajectory.Assistant {
			return c == atTurn || c == atUntrained && !m.Trained
		}
	}

	return true
}

// lossFrom returns the first message of a piece that is trained in its line, as are all assistant messages after it.
func (c cut) lossFrom(piece []trajectory.Weighted) int {
	from := len(piece) - 1

	for i := from; c != atTurn && i >= 0 && !isContextReply(piece[i]); i-- {
		if piece[i].Trained {
			from = i
		}
	}

	return from
}

// isContextReply reports whether a message is an assistant's that carries no loss.
func isContextReply(m trajectory.Weighted) bool { return m.Role == trajectory.Assistant && !m.Trained }
