package jsontext

import (
	"bytes"
	"encoding/json"
	"errors"
)

// BrokenLine returns the line, from 1, at which a file stops being JSON, or 0 if it does not.
func BrokenLine(text []byte) int {
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !broken {
		return 0
	}

	return 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
}
