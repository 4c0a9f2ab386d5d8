package privacy

import (
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/span"
)

// A model call's messages are mostly those of the call before it. The redactor goes through JSON value by value, and
// what it finds in an object within a list depends only on that object and on the text that opens the list. So the
// objects that a list has gained are redacted by themselves, behind the same opening, and so is what follows them.

// field is an attribute as it was and as it became.
type field struct {
	key             string // as it became
	value, redacted string

	// opening is the text before the first object of a list, or empty if the value has none. The last object ends at
	// end in the value, and at redactedEnd in what that became.
	opening          string
	end, redactedEnd int
}

// redactField is [Filter.Field], given the same attribute of an earlier span if there is one.
func (f *Filter) redactField(a span.Attribute, earlier *field) field {
	const worthResuming, enoughAlike = 1024, 256

	if earlier == nil {
		earlier = &field{key: strings.Clone(f.text(a.Key))}
	} else if a.Value == earlier.value {
		return earlier.movedTo(a.Value)
	}

	from := *earlier

	switch {
	case from.opening != "" && strings.HasPrefix(a.Value, from.value[:from.end]):
	case len(a.Value) < worthResuming || !strings.HasPrefix(a.Value, from.value[:min(len(from.value), enoughAlike)]):
		from.opening = ""
	default:
		opening := f.openingOf(a)
		from = field{key: from.key, value: opening, redacted: opening, opening: opening}
		from.end, from.redactedEnd = len(opening), len(opening)
	}

	if next, ok := f.resume(from, a.Value); ok {
		return next
	}

	return field{key: from.key, value: a.Value, redacted: f.Field(a.Key, a.Value)}
}

// movedTo returns the field with another copy of its value, so that it keeps no older record from being collected.
func (e field) movedTo(value string) field {
	if e.redacted == e.value {
		e.redacted = value
	}

	e.value, e.opening = value, value[:len(e.opening)]

	return e
}

// openingOf returns the text before the first object, if the value is a list of them or soon has one as a member.
func (f *Filter) openingOf(a span.Attribute) string {
	const longest = 200

	opening := a.Value[:strings.IndexByte(a.Value[:min(len(a.Value), longest)], '[')+1]

	if !strings.HasPrefix(a.Value[len(opening):], `{"`) ||
		opening != "[" && (!strings.HasPrefix(opening, `{"`) || !jsontext.Valid(opening+"]}")) ||
		f.redactor.Label(redact.Label{}, a.Key) != (redact.Label{}) {
		return ""
	}

	return opening
}

// resume redacts a value that is the same as an earlier one up to the end of that one's objects. It reports false
// unless the rest is sound JSON.
func (f *Filter) resume(from field, value string) (_ field, ok bool) {
	if from.opening == "" {
		return from, false
	}

	// The stub stands for the objects that are known. The first object of all has no comma before it.
	stub, first := from.opening+`{"":null}`, from.end == len(from.opening)
	if first {
		stub += ","
	}

	end, closes := jsontext.Objects(value, from.end, func(string) {})
	if !closes {
		return from, false
	}

	objects, objectsOK := strings.CutPrefix(f.text(stub+value[from.end:end]), stub)

	tail, tailOK := from.redacted[from.redactedEnd:], true
	if first || value[end:] != from.value[from.end:] {
		stub = strings.TrimSuffix(stub, ",")
		whole := stub + value[end:]
		tail, tailOK = strings.CutPrefix(f.text(whole), stub)
		tailOK = tailOK && jsontext.Valid(whole)
	}

	next, known := from, from.redacted[:from.redactedEnd]
	next.value, next.redacted, next.end, next.redactedEnd = value, value, end, len(known)+len(objects)

	if known != from.value[:from.end] || objects != value[from.end:end] || tail != value[end:] {
		next.redacted = known + objects + tail
	}

	return next, objectsOK && tailOK
}
