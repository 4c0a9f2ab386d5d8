package message

import (
	"strconv"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// ReadParsed is [ReadList] for an array that is on a tape, where the ends of its messages and of their texts are
// known already. The turns share the memory of the parsed text, which must never change.
func ReadParsed(list tape.Value) ([]*trajectory.Turn, error) {
	var turns []*trajectory.Turn

	for item := range list.Items() {
		if item.Kind() != tape.Object {
			return turns, ErrNoMessage
		}

		var r reading
		for name, value := range item.Members() {
			r.add(shared(name), Result(value))
		}

		read, ok := r.finish()
		if !ok {
			return turns, ErrNoMessage
		}

		turns = append(turns, read...)
	}

	return turns, nil
}

// Result returns a value of a tape as gjson would give it. It shares the memory of the parsed text, which must never
// change.
func Result(value tape.Value) gjson.Result {
	result := gjson.Result{Raw: shared(value.Raw())}

	switch value.Kind() {
	case tape.Null:
	case tape.String:
		result.Type, result.Str = gjson.String, shared(value.Text())
	case tape.Integer, tape.Float:
		result.Type = gjson.Number
		result.Num, _ = strconv.ParseFloat(result.Raw, 64) // One that is out of range is infinite.
	case tape.Bool:
		result = gjson.Parse(result.Raw)
	case tape.Array, tape.Object:
		result.Type = gjson.JSON
	}

	return result
}

func shared(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
