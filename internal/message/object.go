package message

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/loose"
)

// Why messages could not be read to their end.
var (
	ErrCut       = errors.New("the JSON is cut off or broken")
	ErrNoMessage = errors.New("it is not a list of messages with roles")
	ErrBatch     = errors.New("it is a batch of several conversations")
	ErrTooDeep   = fmt.Errorf("the JSON is nested more than %d levels deep", jsontext.MaxDepth)
)

// object is the fields of a JSON object, found in one pass. SDKs dump one shape in camelCase or snake_case, and with
// or without its unset fields, so names are in snake_case here and nulls are left out.
type object []field

type field struct {
	name  string
	value gjson.Result
}

// usualFields is room for the fields of most messages and parts.
const usualFields = 6

// index returns the fields of an object, and none for any other value.
func index(value gjson.Result) object { return make(object, 0, usualFields).fill(value) }

func (o object) fill(value gjson.Result) object {
	if !value.IsObject() {
		return o
	}

	if filled, ok := o.fillQuickly(value.Raw); ok {
		return filled
	}

	return o.fillAny(value)
}

func (o object) fillAny(value gjson.Result) object {
	value.ForEach(func(key, member gjson.Result) bool {
		if member.Type != gjson.Null {
			o = append(o, field{snakeCase(key.Str), member})
		}

		return true
	})

	return o
}

// get returns the first of the named fields that the object has.
func (o object) get(names ...string) gjson.Result {
	for _, name := range names {
		for i := range o {
			if o[i].name == name {
				return o[i].value
			}
		}
	}

	return gjson.Result{}
}

func (o object) has(names ...string) bool { return o.get(names...).Type != gjson.Null }

// text returns a field as [loose.Text] does.
func (o object) text(names ...string) string { return loose.Text(o.get(names...)) }

// child returns the fields of a field.
func (o object) child(names ...string) object { return object(nil).fill(o.get(names...)) }

// within returns the fields of the named field if that is an object, and otherwise the object's own.
func (o object) within(names ...string) object {
	if inner := o.get(names...); inner.IsObject() {
		return index(inner)
	}

	return o
}

func snakeCase(name string) string {
	for i := range len(name) {
		if isUpper(name[i]) {
			return lowerWords(name)
		}
	}

	return name
}

func lowerWords(name string) string {
	var out strings.Builder

	out.Grow(len(name) + 4)

	for i := range len(name) {
		c := name[i]

		if isUpper(c) {
			if c += 'a' - 'A'; i > 0 && !isUpper(name[i-1]) && name[i-1] != '_' {
				out.WriteByte('_')
			}
		}

		out.WriteByte(c)
	}

	return out.String()
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// items returns the values of a list. Any other value is a list of one, and null is an empty one.
func items(value gjson.Result) []gjson.Result { return value.Array() }

func isEmptyList(value gjson.Result) bool { return value.IsArray() && !loose.Head(value).Exists() }

// check says why a text is not one JSON value that may be read.
func check(text string) error {
	switch {
	case jsontext.TooDeep(text):
		return ErrTooDeep
	case !jsontext.Valid(text):
		return ErrCut
	default:
		return nil
	}
}

func trimSpace(text string) string { return strings.TrimLeft(text, " \t\r\n") }

// without returns the object's other fields.
func (o object) without(names ...string) object {
	return slices.DeleteFunc(slices.Clone(o), func(f field) bool { return slices.Contains(names, f.name) })
}
