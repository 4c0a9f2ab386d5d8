package preference

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/forks"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trainers"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// lines writes lines in TRL's conversational layout. Each is about one reply, whose trial gives it its prompt, its
// tools and its provenance. It has no score, as load_dataset rounds every number in such a line.
type lines struct {
	jx.Encoder

	out    dag.Shards
	calls  intake.Calls
	prompt []*trajectory.Message
}

// lineSchema returns the columns of a line, with a format's own after the prompt.
func lineSchema(provenance []arrow.Field, own ...arrow.Field) *arrow.Schema {
	return arrow.NewSchema(slices.Concat(
		[]arrow.Field{messagesField("prompt")}, own, []arrow.Field{textField("tools"), textField(trajectory.TaskColumn)},
		provenance), nil)
}

// messagesField is JSON, as structs would come back with each other's keys, set to null.
func messagesField(name string) arrow.Field {
	return columns.Field(name, arrow.ListOfField(dag.JSONField("item")))
}

func textField(name string) arrow.Field { return columns.Field(name, arrow.BinaryTypes.String) }

// write writes the line about a reply. own writes the fields of the format.
func (l *lines) write(t *task, subject forks.Reply, origin intake.Row, own func()) error {
	trial, reply := t.trials[subject.Trial], t.reply(subject)
	tools := cmp.Or(reply.Tools, trial.Tools, "[]")

	l.prompt = l.prompt[:0]
	for at := reply.Parent; at != nil; at = trial.Messages[*at].Parent {
		l.prompt = append(l.prompt, &trial.Messages[*at])
	}

	slices.Reverse(l.prompt)

	l.Reset()
	l.ObjStart()
	l.messages("prompt", l.prompt...)
	own()
	l.text("tools", jsontext.Compact(tools))
	l.text(trajectory.TaskColumn, t.id)
	origin.WriteProvenance(&l.Encoder)
	l.ObjEnd()

	origin.CountWithdrawn(l.out)
	l.out.Measure(about.Bytes, int64(len(l.Bytes())))

	return l.out.WriteLine(t.split, l.Bytes())
}

// countCalls notes the calls of a reply that is to be learnt, for the warning about tools without definitions.
func (l *lines) countCalls(t *task, good forks.Reply) {
	l.calls.Count(l.out, trajectory.Sample{
		Messages: []trajectory.Weighted{{Message: t.reply(good), Trained: true}},
		Tools:    cmp.Or(t.reply(good).Tools, t.trials[good.Trial].Tools),
	})
}

func (t *task) reply(r forks.Reply) *trajectory.Message {
	return &t.trials[r.Trial].Messages[r.Message]
}

func (l *lines) messages(name string, all ...*trajectory.Message) {
	l.FieldStart(name)
	l.ArrStart()

	for _, m := range all {
		l.ObjStart()
		message.WriteTemplated(&l.Encoder, m, (*jx.Encoder).RawStr)
		l.ObjEnd()
	}

	l.ArrEnd()
}

func (l *lines) text(name, text string) {
	if l.FieldStart(name); text == "" {
		l.Null()
	} else {
		l.Str(text)
	}
}

// unwritable returns [forks.Trial.Unwritable].
func unwritable(messages []trajectory.Message) (marks []bool) {
	changes := func(c trajectory.Call) bool {
		return !message.IsObject(c.Arguments) || !trainers.LoadsExactly(c.Arguments)
	}

	for i := range messages {
		m := &messages[i]

		misplaced := m.Role != trajectory.Assistant && (m.Generated || len(m.Calls) > 0)
		if misplaced || !message.HasKnownRole(m) || slices.ContainsFunc(m.Calls, changes) {
			if marks == nil {
				marks = make([]bool, len(messages))
			}

			marks[i] = true
		}
	}

	return marks
}

func unwritableDrop() dag.Drop {
	return dag.Drop{Reason: intake.UnsupportedValue, Detail: "its reply or the prompt has a role that templates " +
		"pass over, arguments that are no JSON object, or a number in them that load_dataset would change"}
}
