package message

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/borrow"
	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// ReadParsed is [ReadList] for an array that is on a tape, where the ends of its messages and of their texts are
// known already. The turns share the memory of the parsed text, which must never change.
func ReadParsed(list tape.Value) ([]*trajectory.Turn, error) {
	var s sequence

	o := make(object, 0, usualFields)

	for item := range list.Items() {
		var err error

		if item.Kind() == tape.Object {
			o = o[:0]

			for name, value := range item.Members() {
				if value.Kind() != tape.Null {
					o = append(o, field{snakeCase(borrow.String(name)), Result(value)})
				}
			}

			err = s.addObject(o)
		} else {
			err = s.addValue(Result(item))
		}

		if err != nil {
			return s.joined(), err
		}
	}

	return s.joined(), nil
}

// Result returns a value of a tape as gjson would give it. It shares the memory of the parsed text, which must never
// change.
func Result(value tape.Value) gjson.Result {
	result := gjson.Result{Raw: borrow.String(value.Raw())}

	switch value.Kind() {
	case tape.Null:
	case tape.String:
		result.Type, result.Str = gjson.String, borrow.String(value.Text())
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
