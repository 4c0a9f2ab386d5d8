package tokenizer

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/tape"
)

// object reads one JSON object of a tokenizer.json. It keeps the first mistake in the file, so that the code that
// reads a component can go on as if there were none.
type object struct {
	path    string // as in "pre_tokenizer.pretokenizers[1]"
	members map[string]tape.Value
	err     *error
}

func newObject(value tape.Value, path string, err *error) object {
	o := object{path, map[string]tape.Value{}, err}
	if value.Kind() != tape.Object {
		o.fail("must be an object")

		return o
	}

	for key, member := range value.Members() {
		if member.Kind() != tape.Null {
			o.members[string(key)] = member
		}
	}

	return o
}

func (o object) fail(format string, arguments ...any) {
	if *o.err != nil {
		return
	}

	if *o.err = fmt.Errorf(format, arguments...); o.path != "" {
		*o.err = fmt.Errorf("%s: %w", o.path, *o.err)
	}
}

// only refuses any other member than the given ones, since it may be a newer library's way to other ids.
func (o object) only(keys ...string) {
	var others []string

	for key := range o.members {
		if key != "type" && !slices.Contains(keys, key) {
			others = append(others, key)
		}
	}

	if len(others) > 0 {
		o.fail("the setting %q is not supported", slices.Min(others))
	}
}

func (o object) has(key string) bool {
	_, found := o.members[key]

	return found
}

// need returns a member that must be there and of a kind.
func (o object) need(key string, kind tape.Kind) (value tape.Value, sound bool) {
	value, found := o.members[key]
	if !found {
		o.fail("%s is missing", key)
	} else if value.Kind() != kind {
		o.fail("%s must be of type %s", key, kind)
	}

	return value, found && value.Kind() == kind
}

func (o object) text(key string) string {
	if value, sound := o.need(key, tape.String); sound {
		return string(value.Text())
	}

	return ""
}

func (o object) textOr(key, absent string) string {
	if !o.has(key) {
		return absent
	}

	return o.text(key)
}

func (o object) flag(key string) bool {
	value, sound := o.need(key, tape.Bool)

	return sound && string(value.Raw()) == "true"
}

func (o object) flagOr(key string, absent bool) bool {
	if !o.has(key) {
		return absent
	}

	return o.flag(key)
}

func (o object) pathOf(key string) string {
	if o.path == "" {
		return key
	}

	return o.path + "." + key
}

func (o object) child(key string) object {
	if value, sound := o.need(key, tape.Object); sound {
		return newObject(value, o.pathOf(key), o.err)
	}

	return object{err: o.err}
}

func (o object) children(key string) (children []object) {
	if list, sound := o.need(key, tape.Array); sound {
		for item := range list.Items() {
			children = append(children, newObject(item, fmt.Sprintf("%s[%d]", o.pathOf(key), len(children)), o.err))
		}
	}

	return children
}
