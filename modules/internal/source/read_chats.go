package source

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/carried"
	"github.com/rowmill/rowmill/internal/prices"
	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/pricing"
)

// ReadChats returns the module that reads transcripts as trajectories.
func ReadChats() dag.Module {
	return dag.Module{
		Name:    "read_chats",
		Summary: "Reads transcripts and benchmark runs as trajectories, with credentials removed.",
		Doc: "Reads chats, instruction and preference data, gateway logs and the runs of benchmarks and coding agents, " +
			"and finds the format of each record by itself. With `path` it reads JSON, CSV, Parquet and Arrow files. " +
			"Without, it reads the rows of the step above, or of `from`, which keep their `_id`.\n\n" +
			"A record gives one trajectory, or several with the ids `ID#PART`. Its other fields come along as columns, " +
			"with `source_` before a name that a trajectory has. [Chats](chats.md) says which replies count as " +
			"generated. A `reward` of 1 or `true` is `accepted` and one of 0 is `failed`, both by `verifier`. " +
			"A record that cannot be read is dropped as `unreadable`, which makes the run partial.\n\n" +
			"`redact` and `content` work as in `read_traces`, and `prices` as in `assemble`. [Inputs](inputs.md) has the " +
			"formats, and [Trajectories](trajectories.md) the columns.",
		Example:      "path: chats.jsonl\nid_column: conversation_id",
		SourceOption: "path",
		Options:      func() dag.Options { return &readChatsOptions{textOptions: defaultLogOptions().textOptions} },
	}
}

type readChatsOptions struct {
	Path     []string `spec:"path" doc:"A file, folder or glob, or a list of them. Without it, the step's input is read."`
	IDColumn string   `spec:"id_column" doc:"The field that identifies a file's record; FILE:ROW without it."`

	textOptions
	pricing.Options
}

func (o *readChatsOptions) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	if o.Path == nil {
		return o.planRows(p), nil
	}

	return o.planFiles(ctx, p)
}

// chats is what all the tasks of a read_chats step share.
type chats struct {
	idColumn string
	filter   *privacy.Filter
	prices   *prices.Table
	own      *carried.Columns
	schema   *arrow.Schema

	// latest is the trajectories of any task's latest batch, by whose size the next is given room.
	latest atomic.Pointer[arrow.RecordBatch]
}

func (o *readChatsOptions) newChats(p dag.Planner, filter *privacy.Filter, own *carried.Columns) *chats {
	for _, warning := range own.Warnings {
		p.Warn(warning)
	}

	// One file's values can change the type that another's are read as.
	p.DependsOn(own.Fingerprint())

	schema := arrow.NewSchema(slices.Concat(trajectory.Schema().Fields(), own.Fields()), nil)

	return &chats{idColumn: o.IDColumn, filter: filter, prices: o.Table(), own: own, schema: schema}
}
