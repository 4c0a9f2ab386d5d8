// Package tape checks one JSON text and lays out its values in a flat list, so that they can be looked at in any
// order, and only once the whole text is known to be sound.
package tape

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"
)

// MaxDepth is how deep objects and arrays may nest.
const MaxDepth = 512

// Kind is the sort of a JSON value.
type Kind uint8

// The kinds. An Integer is a number that is written without a fraction or an exponent.
const (
	Null Kind = iota
	Bool
	Integer
	Float
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a number", "a string", "an array", "an object"}[k]
}

// Tape holds one parsed text. Its zero value is ready, and using it again saves allocations.
type Tape struct {
	text   []byte
	tokens []token

	// escapes has the position of every escape, so that a string is searched only once.
	escapes []uint32
}

// token is a value or a key. The tokens inside a container follow its own, and end before next.
type token struct {
	from, to, next uint32
	kind           Kind

	// escape is how many escapes come before a string.
	escape uint32
}

var (
	errNotUTF8 = errors.New("the text is not valid UTF-8")
	errTooDeep = fmt.Errorf("the JSON nests deeper than %d levels", MaxDepth)
	errTorn    = errors.New("the JSON ends in the middle of a value")

	errNotFinite = errors.New("not valid JSON: it has no NaN or Infinity, so write null")
)

// Reserve makes room for that many values and keys, which spares a large text the cost of growing.
func (t *Tape) Reserve(tokens int) {
	t.tokens = slices.Grow(t.tokens[:0], tokens)
}

// Parse returns the value that the text holds, which is valid until the next Parse. The text must be under 4 GiB.
// Escapes of lone surrogates in it are overwritten with that of U+FFFD. An error never quotes a value.
func (t *Tape) Parse(text []byte) (Value, error) {
	t.text, t.tokens, t.escapes = text, t.tokens[:0], t.escapes[:0]

	end, err := t.value(t.skipSpace(0), 0)
	if err != nil {
		return Value{}, err
	}

	if end = t.skipSpace(end); end < len(text) {
		return Value{}, t.expected("the end of the record", end)
	}

	if !utf8.Valid(text) {
		return Value{}, errNotUTF8
	}

	return Value{tape: t}, nil
}

func (t *Tape) expected(what string, at int) error {
	if at >= len(t.text) {
		return errTorn
	}

	return fmt.Errorf("not valid JSON: expected %s at byte %d", what, at+1)
}

// peek returns the byte at a position, or 0 past the end.
func (t *Tape) peek(at int) byte {
	if at < len(t.text) {
		return t.text[at]
	}

	return 0
}

func (t *Tape) skipSpace(at int) int {
	for c := t.peek(at); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = t.peek(at) {
		at++
	}

	return at
}

func (t *Tape) add(kind Kind, from, to, escape int) {
	t.tokens = append(t.tokens, token{uint32(from), uint32(to), uint32(len(t.tokens) + 1), kind, uint32(escape)})
}

// value adds the value that starts at a position, and returns where it ends.
func (t *Tape) value(at, depth int) (int, error) {
	switch t.peek(at) {
	case '"':
		return t.string(at)
	case '{':
		return t.container(Object, '}', at, depth)
	case '[':
		return t.container(Array, ']', at, depth)
	case 't':
		return t.literal(Bool, "true", at)
	case 'f':
		return t.literal(Bool, "false", at)
	case 'n':
		return t.literal(Null, "null", at)
	case 'N', 'I', '-':
		// Python writes these unless it is told not to.
		if word := bytes.TrimPrefix(t.text[at:], []byte("-")); bytes.HasPrefix(word, []byte("NaN")) ||
			bytes.HasPrefix(word, []byte("Infinity")) {
			return 0, fmt.Errorf("%w at byte %d", errNotFinite, at+1)
		}

		return t.number(at)
	default:
		return t.number(at)
	}
}

func (t *Tape) container(kind Kind, closer byte, at, depth int) (_ int, err error) {
	if depth == MaxDepth {
		return 0, errTooDeep
	}

	self := len(t.tokens)
	t.add(kind, at, at, 0)

	for at = t.skipSpace(at + 1); t.peek(at) != closer; at = t.skipSpace(at) {
		if len(t.tokens) > self+1 {
			if t.peek(at) != ',' {
				return 0, t.expected("a comma or "+string(closer), at)
			}

			at = t.skipSpace(at + 1)
		}

		member := at
		if kind == Object {
			if at, err = t.key(at); err != nil {
				return 0, err
			}
		}

		if at, err = t.value(at, depth+1); err != nil {
			return 0, t.inColumn(err, member, kind == Object && depth == 0)
		}
	}

	t.tokens[self].to, t.tokens[self].next = uint32(at+1), uint32(len(t.tokens))

	return at + 1, nil
}

// inColumn adds to the error of a number that is not finite the key at a position, if that is a plain column's name.
func (t *Tape) inColumn(err error, at int, isColumn bool) error {
	const longestName = 40

	if !isColumn || !errors.Is(err, errNotFinite) {
		return err
	}

	name, _, _ := bytes.Cut(t.text[at+1:], []byte(`"`))
	if len(name) > longestName || bytes.ContainsFunc(name, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) }) {
		return err
	}

	return fmt.Errorf("%w, in `%s`", err, name)
}

// key adds a key, and returns where its value starts.
func (t *Tape) key(at int) (int, error) {
	if t.peek(at) != '"' {
		return 0, t.expected("a key in double quotes", at)
	}

	at, err := t.string(at)
	if err != nil {
		return 0, err
	}

	if at = t.skipSpace(at); t.peek(at) != ':' {
		return 0, t.expected("a colon", at)
	}

	return t.skipSpace(at + 1), nil
}

func (t *Tape) literal(kind Kind, word string, at int) (int, error) {
	end := at + len(word)
	if end > len(t.text) || string(t.text[at:end]) != word {
		return 0, t.expected("a value", at)
	}

	t.add(kind, at, end, 0)

	return end, nil
}

func (t *Tape) number(from int) (_ int, err error) {
	kind, at := Integer, from
	if t.peek(at) == '-' {
		at++
	}

	if t.peek(at) == '0' {
		at++
	} else if at, err = t.digits(at, "a value"); err != nil {
		return 0, err
	}

	if t.peek(at) == '.' {
		kind = Float

		if at, err = t.digits(at+1, "a digit"); err != nil {
			return 0, err
		}
	}

	if t.peek(at)|0x20 == 'e' {
		kind = Float

		if at++; t.peek(at) == '+' || t.peek(at) == '-' {
			at++
		}

		if at, err = t.digits(at, "a digit"); err != nil {
			return 0, err
		}
	}

	t.add(kind, from, at, 0)

	return at, nil
}

// digits passes one or more digits.
func (t *Tape) digits(from int, wanted string) (int, error) {
	at := from
	for t.peek(at)-'0' <= 9 {
		at++
	}

	if at == from {
		return 0, t.expected(wanted, at)
	}

	return at, nil
}
