package source

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/transcript"
)

// ReadChats returns the module that reads transcripts as trajectories.
func ReadChats() dag.Module {
	return dag.Module{
		Name:    "read_chats",
		Summary: "Reads transcripts and benchmark runs as trajectories, with credentials removed.",
		Doc: "Reads records of OpenAI `messages` and of tau-bench runs, one trajectory for each. Every assistant " +
			"message counts as generated unless its `weight` is 0. A `reward` of 1 or `true` is `accepted` and one " +
			"of 0 is `failed`, both by `verifier`. A record that cannot be read is dropped as `unreadable`, which " +
			"makes the run partial.\n\n" +
			"`redact` and `content` work as in `read_traces`. [Trajectories](trajectories.md) has the columns and " +
			"the details.",
		Example: "path: chats.jsonl\nid_column: conversation_id",
		Inputs:  dag.None,
		Options: func() dag.Options { return &readChatsOptions{logOptions: defaultLogOptions()} },
	}
}

type readChatsOptions struct {
	logOptions

	IDColumn string `spec:"id_column" doc:"The field that identifies a record; FILE:ROW without it."`
}

func (o *readChatsOptions) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	source, err := o.plan(ctx, p, trajectory.Schema(), func(filter *privacy.Filter) recordReader {
		var chats transcript.Reader

		return func(r *logReader, id string, text []byte) error {
			chat, err := chats.Read(text)
			if err != nil {
				return r.drop(id, err)
			}

			return o.addChat(r, filter, id, chat, len(text))
		}
	})
	if source != nil {
		source.GivenIDs = o.IDColumn != ""
	}

	return source, err
}

func (o *readChatsOptions) addChat(
	r *logReader, filter *privacy.Filter, id string, chat *transcript.Transcript, size int,
) error {
	if o.IDColumn != "" {
		switch own := chat.Record.Text(o.IDColumn); {
		case own == "":
			r.out.Warn(fmt.Sprintf("some records have no %q, so their ids are FILE:ROW", o.IDColumn))
		case filter.Field(o.IDColumn, own) != own:
			r.out.Warn(fmt.Sprintf("some values of %q had to be redacted, so those ids are FILE:ROW", o.IDColumn))
		default:
			id = own
		}
	}

	t := chat.Trajectory(id, filter)
	if detail, found := t.FirstGap(trajectory.UnknownOutcome); found {
		r.out.Warn("in some records, " + detail)
	}

	trajectory.Append(r.rows, t)

	return r.appended(size)
}
