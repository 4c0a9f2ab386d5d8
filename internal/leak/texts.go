package leak

import (
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// texts is called with each text inside a value. Keys are no texts. Whatever has the shape of a chat's message is
// read as a trajectory's is: a system prompt is left out, and so are the role and the ids of any other.
type texts func(string)

// messageShapes has the keys of who speaks and of what is said, in OpenAI's layout and in ShareGPT's.
var messageShapes = [][2]string{{"role", "content"}, {"role", "tool_calls"}, {"from", "value"}}

// isLabel reports whether a text under that key, inside a message, only names something.
func isLabel(key, text string) bool {
	return slices.Contains([]string{"role", "from", "name", "id", "type", "tool_call_id"}, key) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII })
}

func (visit texts) inJSON(value tape.Value, inMessage bool) {
	switch value.Kind() {
	case tape.String:
		visit(string(value.Text()))
	case tape.Array:
		for item := range value.Items() {
			visit.inJSON(item, inMessage)
		}
	case tape.Object:
		visit.inObject(value, inMessage)
	}
}

func (visit texts) inObject(object tape.Value, inMessage bool) {
	for _, shape := range messageShapes {
		speaker, speaks := object.Member(shape[0])
		if _, says := object.Member(shape[1]); speaks && says && speaker.Kind() == tape.String {
			if inMessage = true; string(speaker.Text()) == trajectory.System {
				return
			}
		}
	}

	for key, value := range object.Members() {
		switch {
		case inMessage && value.Kind() == tape.String && isLabel(string(key), string(value.Text())):
		case inMessage && value.Kind() == tape.Object && string(key) == "arguments":
			visit(string(value.Raw())) // as in the formats that have them in a string
		default:
			visit.inJSON(value, inMessage)
		}
	}
}

func (visit texts) inColumn(values arrow.Array, row int, inMessage bool) {
	if values.IsNull(row) {
		return
	}

	switch values := values.(type) {
	case *array.String:
		visit(values.Value(row))
	case *array.Binary:
		visit(values.ValueString(row))
	case *array.FixedSizeBinary:
		visit(string(values.Value(row)))
	case *array.Struct:
		visit.inStruct(values, row, inMessage)
	case *array.Map:
		visit.inItems(values, values.Items(), row, inMessage)
	case array.ListLike:
		visit.inItems(values, values.ListValues(), row, inMessage)
	}
}

func (visit texts) inItems(list array.ListLike, items arrow.Array, row int, inMessage bool) {
	if t := items.DataType().ID(); arrow.IsInteger(t) || arrow.IsFloating(t) {
		return
	}

	for from, to := list.ValueOffsets(row); from < to; from++ {
		visit.inColumn(items, int(from), inMessage)
	}
}

func (visit texts) inStruct(values *array.Struct, row int, inMessage bool) {
	fields := values.DataType().(*arrow.StructType)

	for _, shape := range messageShapes {
		at, speaks := fields.FieldIdx(shape[0])
		if _, says := fields.FieldIdx(shape[1]); !speaks || !says {
			continue
		}

		if speaker, ok := values.Field(at).(*array.String); ok && speaker.IsValid(row) {
			if inMessage = true; speaker.Value(row) == trajectory.System {
				return
			}
		}
	}

	for i := range values.NumField() {
		text, isText := values.Field(i).(*array.String)
		if !inMessage || !isText || !isLabel(fields.Field(i).Name, text.Value(row)) {
			visit.inColumn(values.Field(i), row, inMessage)
		}
	}
}
