package rollouts

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/trials"
)

// noTask is the reason for which a row is lost if there is no text to make its observation of.
const noTask = "no_task"

// source finds the steps of each row's episode.
type source interface {
	reads() []string
	open(ctx context.Context, rows arrow.RecordBatch) (episodeAt, error)
}

// episodeAt returns a row's episode, or why it has none.
type episodeAt func(row int) (*episode, *dag.Drop)

// byMessage finds a step in each generated message.
type byMessage struct {
	// truncated is nil if no run was cut short.
	truncated dag.Expr
}

func (b byMessage) reads() []string {
	return append(trials.ColumnsOf(b.truncated), trajectory.MessagesColumn)
}

func (b byMessage) open(ctx context.Context, rows arrow.RecordBatch) (episodeAt, error) {
	values, err := evalAll(ctx, rows, b.truncated)
	if err != nil {
		return nil, err
	}

	reader := trajectory.NewReader(rows, trajectory.MessagesColumn)
	cutShort, _ := values[0].(*array.Boolean)

	return func(row int) (*episode, *dag.Drop) {
		e, why := episodeOf(reader.At(row).Messages)
		if why == nil && cutShort != nil && cutShort.IsValid(row) && cutShort.Value(row) {
			e.truncate()
		}

		return e, why
	}, nil
}

// byTask finds one step in each row: the choice that was made when only the task was known.
type byTask struct {
	// text is nil where the observation is the user's own.
	text dag.Expr
}

func (b byTask) reads() []string { return trials.ColumnsOf(b.text) }

func (b byTask) open(ctx context.Context, rows arrow.RecordBatch) (episodeAt, error) {
	values, err := evalAll(ctx, rows, b.text)
	if err != nil {
		return nil, err
	}

	return func(row int) (*episode, *dag.Drop) {
		switch tasks, _ := values[0].(*array.String); {
		case tasks == nil:
			return choiceAbout(""), nil
		case tasks.IsNull(row):
			return nil, lost(noTask, "the text of the task is null")
		default:
			return choiceAbout(tasks.Value(row)), nil
		}
	}, nil
}

// levelReads names the column that [warnOfHashes] looks at, if the rows have it.
func levelReads(schema *arrow.Schema) []string {
	if !schema.HasField(trajectory.ContentLevelColumn) {
		return nil
	}

	return []string{trajectory.ContentLevelColumn}
}

// warnOfHashes tells the user if a reader has replaced the words that a ready-made observation is made of.
func warnOfHashes(in dag.Batch) {
	levels, _ := columns.Named(in.Rows(), trajectory.ContentLevelColumn).(*array.String)

	for row := 0; levels != nil && row < in.Len(); row++ {
		if levels.IsValid(row) && levels.Value(row) != trajectory.FullContent {
			in.Warn("some trajectories were read without their text, so `obs` says nothing of their tasks")

			return
		}
	}
}
