package expect

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
)

// numberBits is the precision at which numbers are compared. It tells apart ids of up to 150 digits.
const numberBits = 512

// hasArguments reports whether a call's arguments have each member of the wanted ones. A null is as good as none.
func hasArguments(arguments, wanted string) bool {
	if wanted == "" {
		return true
	}

	got, isObject := decode(arguments).(map[string]any)
	if !isObject && strings.TrimSpace(arguments) != "" {
		return false
	}

	want, _ := decode(wanted).(map[string]any)

	for key, value := range want {
		if !equal(got[key], value) {
			return false
		}
	}

	return true
}

// decode returns nil for what is not JSON.
func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()

	if !jsontext.Valid(text) || decoder.Decode(&value) != nil {
		return nil
	}

	return value
}

// equal compares numbers by value, and objects without their nulls.
func equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, is := b.(json.Number)

		return is && (a == b || equalNumbers(a, b))
	case []any:
		b, is := b.([]any)

		return is && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, is := b.(map[string]any)

		return is && maps.EqualFunc(withoutNulls(a), withoutNulls(b), equal)
	default:
		return a == b
	}
}

func equalNumbers(a, b json.Number) bool {
	x, isX := new(big.Float).SetPrec(numberBits).SetString(a.String())
	y, isY := new(big.Float).SetPrec(numberBits).SetString(b.String())

	return isX && isY && x.Cmp(y) == 0
}

func withoutNulls(object map[string]any) map[string]any {
	maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })

	return object
}
