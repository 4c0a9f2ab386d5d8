package tape

import "iter"

// Value is a JSON value on a [Tape].
type Value struct {
	tape *Tape
	at   uint32
}

// Kind returns the sort of the value.
func (v Value) Kind() Kind { return v.tape.tokens[v.at].kind }

// Raw returns the value as it was written. It is a part of the parsed text.
func (v Value) Raw() []byte {
	token := &v.tape.tokens[v.at]

	return v.tape.text[token.from:token.to]
}

// Text returns a string's text, which may be a part of the parsed text.
func (v Value) Text() []byte {
	raw := v.Raw()
	if v.tape.escaped(&v.tape.tokens[v.at]) {
		return v.AppendText(make([]byte, 0, len(raw)))
	}

	return raw[1 : len(raw)-1]
}

// AppendText appends a string's text, or any other value as JSON without white space between its parts.
func (v Value) AppendText(out []byte) []byte {
	if token := &v.tape.tokens[v.at]; token.kind == String {
		return v.tape.appendString(out, token)
	}

	return v.appendCompact(out)
}

func (v Value) appendCompact(out []byte) []byte {
	kind, raw := v.Kind(), v.Raw()
	if kind != Array && kind != Object {
		return append(out, raw...)
	}

	out = append(out, raw[0])
	count := 0

	for item := range v.Items() {
		if kind == Object && count%2 == 1 {
			out = append(out, ':')
		} else if count > 0 {
			out = append(out, ',')
		}

		out = item.appendCompact(out)
		count++
	}

	return append(out, raw[len(raw)-1])
}

// Items yields an array's values. For an object it yields keys and values in turn.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		tokens := v.tape.tokens
		for at := v.at + 1; at < tokens[v.at].next && yield(Value{v.tape, at}); {
			at = tokens[at].next
		}
	}
}

// Members yields an object's keys and values as written, repeated keys too.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		tokens := v.tape.tokens
		for at := v.at + 1; at < tokens[v.at].next && yield(Value{v.tape, at}.Text(), Value{v.tape, at + 1}); {
			at = tokens[at+1].next
		}
	}
}

// Member returns the last value that an object has for a key.
func (v Value) Member(name string) (value Value, found bool) {
	for key, member := range v.Members() {
		if string(key) == name {
			value, found = member, true
		}
	}

	return value, found
}
