package trajectory_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/trajectory"
)

func TestRowsReadBackAsTheyWereWritten(t *testing.T) {
	full := saved(user("q"), calls("a:f:{}"), result("a", ""), assistant("z"))
	full.ID, full.TraceIDs, full.Versions.Skills = "id", []string{"1", "2"}, "3"
	full.StartedAt, full.Reward, full.ToolCalls[0].SideEffect = time.UnixMicro(1e15), new(0.0), new(false)
	full.Messages[1].Recorded = trajectory.Recorded{Prompt: []int32{1}, Completion: []int32{3}, Logprobs: []float64{-1}}
	full.Messages[3].Recorded.Completion = []int32{4, 5}

	builder := array.NewRecordBuilder(memory.DefaultAllocator, trajectory.Schema())
	for _, row := range []*trajectory.Trajectory{full, {}, full} {
		trajectory.Append(builder, row)
	}

	rows := builder.NewRecordBatch().NewSlice(1, 3)

	equal(t, trajectory.NewReader(rows).At(0), &trajectory.Trajectory{})
	equal(t, trajectory.NewReader(rows).At(1), full)
	equal(t, trajectory.NewReader(rows, trajectory.MessagesColumn).At(1), &trajectory.Trajectory{Messages: full.Messages})
}

func TestRowsOfOtherLayoutsAreReadByName(t *testing.T) {
	field := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	text := arrow.BinaryTypes.String
	chat := []arrow.Field{field("content", text), field("mine", text), field("role", text)}
	tree := append(slices.Clone(chat),
		field("generated", arrow.FixedWidthTypes.Boolean), field("parent", arrow.PrimitiveTypes.Int32))

	schemaOf := func(message []arrow.Field) *arrow.Schema {
		return arrow.NewSchema([]arrow.Field{
			field("outcome", arrow.PrimitiveTypes.Int64), field("tools", arrow.Null),
			field("messages", arrow.ListOf(arrow.StructOf(message...))),
		}, nil)
	}

	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schemaOf(tree),
		strings.NewReader(`[{"outcome": 1, "messages": [{"role": "user"}, {"content": "a", "parent": 0}]}]`))
	if err != nil {
		t.Fatal(err)
	}

	equal(t, trajectory.NewReader(rows).At(0).Messages,
		[]trajectory.Message{{Role: "user"}, {Content: "a", Parent: new(0)}})
	equal(t, []bool{trajectory.Is(schemaOf(tree)), trajectory.Is(schemaOf(chat))}, []bool{true, false})
	equal(t, trajectory.Check(rows.Schema(), "tools", "outcome").Error(), `column "outcome" is int64, not string`)
}
