package rollouts

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Besides the step's number and the kept columns, an expression about a message sees these.
const (
	historyColumn = "history"
	messageColumn = "message"
)

// framer makes the rows that the user's expressions about generated messages are evaluated on.
type framer struct {
	// The schema is the kept columns and more. message is what it has of a message.
	schema, kept *arrow.Schema
	message      *arrow.StructType

	// withHistory is false if no expression reads the history, which is then left empty.
	withHistory bool
}

func newFramer(input, kept *arrow.Schema) *framer {
	whole := input.Field(columns.Index(input, trajectory.MessagesColumn)).Type.(*arrow.ListType).Elem()
	message := arrow.StructOf(slices.DeleteFunc(whole.(*arrow.StructType).Fields(), func(field arrow.Field) bool {
		return !slices.Contains([]string{"role", "content", "tool_calls", "generated"}, field.Name)
	})...)

	return &framer{kept: kept, message: message, schema: columns.Extend(kept,
		columns.Field(policy.StepColumn, arrow.PrimitiveTypes.Int64),
		columns.Field(historyColumn, columns.ListOf(message)),
		columns.Field(messageColumn, message),
	)}
}

// historyBytes returns about how much room the history of one step takes in a frame. A nil framer makes none.
func (f *framer) historyBytes(e *episode) (bytes int) {
	if f == nil || !f.withHistory {
		return 0
	}

	for i := range e.messages {
		bytes += len(e.messages[i].Content)
	}

	return bytes / 2
}

// frame returns a row for each observed step of some episodes. Origins has the trajectory's row for each.
func (f *framer) frame(rows arrow.RecordBatch, episodes []*episode, origins []int) arrow.RecordBatch {
	var (
		messages        = columns.Named(rows, trajectory.MessagesColumn).(*array.List)
		numbers         = array.NewInt64Builder(memory.DefaultAllocator)
		written, before []int
		offsets         = []int32{0}
	)

	for _, e := range episodes {
		first, _ := messages.ValueOffsets(e.row)

		for i, s := range e.observed() {
			if f.withHistory {
				for _, at := range pathTo(e.messages, s.before) {
					before = append(before, int(first)+at)
				}
			}

			numbers.Append(int64(i))
			written, offsets = append(written, int(first)+s.message), append(offsets, int32(len(before)))
		}
	}

	history := array.NewData(columns.ListOf(f.message), len(origins),
		[]*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))},
		[]arrow.ArrayData{f.take(messages, before).Data()}, 0, 0)

	return columns.Assemble(f.schema, columns.Take(columns.Assemble(f.kept, rows, nil), origins), map[string]arrow.Array{
		policy.StepColumn: numbers.NewArray(), historyColumn: array.NewListData(history),
		messageColumn: f.take(messages, written),
	})
}

// take returns the messages at some positions among all of a batch.
func (f *framer) take(messages *array.List, positions []int) arrow.Array {
	all := array.RecordFromStructArray(messages.ListValues().(*array.Struct), nil)
	shown := columns.Assemble(arrow.NewSchema(f.message.Fields(), nil), all, nil)

	return array.RecordToStructArray(columns.Take(shown, positions))
}
