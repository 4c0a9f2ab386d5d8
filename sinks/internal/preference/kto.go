package preference

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/forks"
)

// kto is a prompt with one reply, and a label that says whether the reply is good.
type kto struct {
	threshold float64
	lastOnly  bool
}

// goodRows has the value 1 for each good row, and 0 for each bad one.
const goodRows = "good_rows"

func (*kto) schema(provenance []arrow.Field) *arrow.Schema {
	return lineSchema(provenance, messagesField("completion"), columns.Field("label", arrow.FixedWidthTypes.Boolean))
}

func (k *kto) write(t *task, out *lines) ([]forks.Miss, error) {
	examples, missed := forks.Examples(t.trials, k.threshold, k.lastOnly)

	for _, example := range examples {
		if example.Good {
			out.countCalls(t, example.Reply)
			out.out.Measure(goodRows, 1)
		} else {
			out.out.Measure(goodRows, 0)
		}

		err := out.write(t, example.Reply, t.origins[example.Trial], func() {
			out.messages("completion", t.reply(example.Reply))
			out.FieldStart("label")
			out.Bool(example.Good)
		})
		if err != nil {
			return nil, err
		}
	}

	return missed, nil
}

func (*kto) explain(why forks.Reason) dag.Drop {
	switch why {
	case forks.Contradicted:
		return dag.Drop{Reason: contradicted, Detail: "a trial of the other label did the same after the same prompt"}
	case forks.Unwritable:
		return unwritableDrop()
	case forks.Duplicate:
		return dag.Drop{Reason: duplicateReply, Detail: "an earlier trial has the same reply to the same prompt"}
	default:
		return dag.Drop{Reason: unfitReply, Detail: "its reply has no known prompt, was cut off or redacted, or stands " +
			"in a good trial but can carry no loss"}
	}
}

func (k *kto) advise(export dag.Export) {
	// Below this share of the rows, a label is rare.
	const rare = 0.1

	rows := export.Measured(goodRows)
	fewer, label, weight := rows.Sum, "good", "desirable_weight"

	if bad := rows.Count - rows.Sum; bad < fewer {
		fewer, label, weight = bad, "bad", "undesirable_weight"
	}

	switch {
	case rows.Count == 0:
	case fewer == 0:
		export.Warn(fmt.Sprintf("no row is labelled %s, and KTO needs both labels. A trial is good from a score of %v up; "+
			"`threshold` sets another", label, k.threshold))
	case float64(fewer) < rare*float64(rows.Count):
		export.Warn(fmt.Sprintf("few rows are labelled %s (%d of %d). Make up for it with KTO's `%s: %.1f`, or set "+
			"another `threshold`", label, fewer, rows.Count, weight, float64(rows.Count-fewer)/float64(fewer)))
	}
}
