package preference

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/forks"
)

// dpo is a prompt with a chosen and a rejected reply. Each is one message, as TRL trains on all that follows the
// prompt, the results of tools too.
type dpo struct {
	margin   float64
	maxPairs int
}

func (*dpo) schema(provenance []arrow.Field) *arrow.Schema {
	return lineSchema(provenance, messagesField("chosen"), messagesField("rejected"), textField("rejected_trajectory_id"))
}

func (d *dpo) write(t *task, out *lines) ([]forks.Miss, error) {
	pairs, missed := forks.Pairs(t.trials, d.margin, d.maxPairs)

	for _, pair := range pairs {
		out.countCalls(t, pair.Chosen)

		err := out.write(t, pair.Chosen, t.origins[pair.Chosen.Trial].PairedWith(t.origins[pair.Rejected.Trial]), func() {
			out.messages("chosen", t.reply(pair.Chosen))
			out.messages("rejected", t.reply(pair.Rejected))
			out.text("rejected_trajectory_id", t.trials[pair.Rejected.Trial].ID)
		})
		if err != nil {
			return nil, err
		}
	}

	return missed, nil
}

func (*dpo) explain(why forks.Reason) dag.Drop {
	switch why {
	case forks.NoRival:
		return dag.Drop{Reason: noRival, Detail: "no trial of its task and split has a score that differs by the margin"}
	case forks.NoSharedPrefix:
		return dag.Drop{Reason: noSharedPrefix, Detail: "it parts from better and worse trials elsewhere than at a reply"}
	case forks.SameAction:
		return dag.Drop{Reason: sameAction, Detail: "where it parts from a better or worse trial, both do the same"}
	case forks.Contradicted:
		return dag.Drop{Reason: contradicted, Detail: "over all trials, its action is no better or worse than another"}
	case forks.Unwritable:
		return unwritableDrop()
	case forks.Duplicate:
		return dag.Drop{Reason: duplicateReply, Detail: "another trial stands for its action"}
	case forks.OverMaxPairs:
		return dag.Drop{Reason: overMaxPairs}
	default:
		return dag.Drop{Reason: unfitReply, Detail: "where it parts, the better reply can carry no loss, or one of the " +
			"two was cut off, was redacted or cannot be written"}
	}
}

func (*dpo) advise(export dag.Export) {
	if n := export.Dropped(noTask); n > 0 {
		export.Warn(fmt.Sprintf("some trials belong to no task (dropped as %s: %d). `group` names the task, and "+
			"`group: input` compares the trials that start with the same request", noTask, n))
	}

	var unpaired int64
	for _, reason := range []string{noTask, noRival, noSharedPrefix, sameAction, contradicted, unfitReply} {
		unpaired += export.Dropped(reason)
	}

	if export.Exported() == 0 && unpaired > 0 {
		export.Warn("no pair was found: it takes a better and a worse trial of one task that share all messages up to " +
			"a reply, and act differently there. `format: kto` needs no pairs, and can use these trials")
	}
}
