package specs

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v4"
)

// jsonReader reads a spec that is valid JSON. A YAML parser would do for most, but it refuses the surrogate pairs
// that JSON escapes an emoji with, and folds U+0085 and U+2028 in a string as if they were line ends.
type jsonReader struct {
	text   []byte
	tokens *json.Decoder
	cursor cursor
}

func parseJSON(text []byte) (*yaml.Node, error) {
	r := &jsonReader{text: text, tokens: json.NewDecoder(bytes.NewReader(text)), cursor: newCursor(text)}
	r.tokens.UseNumber()

	return r.value()
}

func (r *jsonReader) value() (*yaml.Node, error) {
	ahead := bytes.TrimLeft(r.text[r.tokens.InputOffset():], " \t\r\n,:")
	r.cursor.advance(len(r.text) - len(ahead))

	y := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: r.cursor.line, Column: r.cursor.column}

	token, err := r.tokens.Token()
	if err != nil {
		return nil, err
	}

	switch token {
	case json.Delim('{'):
		y.Kind, y.Tag = yaml.MappingNode, "!!map"
	case json.Delim('['):
		y.Kind, y.Tag = yaml.SequenceNode, "!!seq"
	case nil:
		y.Tag = "!!null"
		return y, nil
	default:
		y.Value = fmt.Sprint(token)
		if _, quoted := token.(string); quoted {
			y.Style = yaml.DoubleQuotedStyle
		}

		return y, nil
	}

	for r.tokens.More() {
		child, err := r.value()
		if err != nil {
			return nil, err
		}

		y.Content = append(y.Content, child)
	}

	_, err = r.tokens.Token() // the closing bracket

	return y, err
}

// cursor turns rising byte offsets into lines and columns. Columns count characters.
type cursor struct {
	text                 []byte
	offset, line, column int
}

func newCursor(text []byte) cursor {
	return cursor{text: text, line: 1, column: 1}
}

func (c *cursor) advance(to int) {
	for _, r := range string(c.text[c.offset:to]) {
		c.column++
		if r == '\n' {
			c.line, c.column = c.line+1, 1
		}
	}

	c.offset = to
}
