package compat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

// document is one value of a file: all of it, a line of JSON Lines, or a document of YAML.
type document struct {
	place string // file:line
	value any    // numbers are json.Number
}

func decode(file string, text []byte) ([]document, error) {
	extension := strings.ToLower(filepath.Ext(file))
	start := bytes.TrimSpace(text)

	if extension != ".yaml" && extension != ".yml" && len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		return decodeJSON(file, text)
	}

	return decodeYAML(file, text)
}

func decodeJSON(file string, text []byte) ([]document, error) {
	var documents []document

	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()

	for line, counted := 1, 0; ; {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
		if start == len(text) {
			return documents, nil
		}

		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start

		var value any
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("%s:%d: it is not JSON: %w", file, line+linesBeforeFault(text[start:]), err)
		}

		documents = append(documents, document{fmt.Sprintf("%s:%d", file, line), value})
	}
}

// linesBeforeFault counts the line ends that a broken value has before it breaks.
func linesBeforeFault(text []byte) int {
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(any))); ok {
		text = bytes.TrimSpace(text[:min(int(fault.Offset), len(text))])
	}

	return bytes.Count(text, []byte("\n"))
}

func decodeYAML(file string, text []byte) ([]document, error) {
	var documents []document

	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node

		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: it is not YAML: %w", file, err)
		}

		value, err := asJSON(&root)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}

		if value != nil {
			documents = append(documents, document{fmt.Sprintf("%s:%d", file, root.Content[0].Line), value})
		}
	}
}

func asJSON(root *yaml.Node) (any, error) {
	keepAsText(root)

	var value any
	if err := root.Decode(&value); err != nil {
		return nil, err
	}

	text, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("it holds a value that JSON has not: %w", err)
	}

	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

// keepAsText makes strings of dates and of keys, as they are in JSON.
func keepAsText(node *yaml.Node) {
	for i, child := range node.Content {
		key := node.Kind == yaml.MappingNode && i%2 == 0 && child.ShortTag() != "!!merge"
		if child.Kind == yaml.ScalarNode && (key || child.ShortTag() == "!!timestamp") {
			child.Tag = "!!str"
		}

		keepAsText(child)
	}
}

// encode writes a decoded value as JSON, with its keys in order.
func encode(value any) json.RawMessage {
	var text bytes.Buffer

	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what came from JSON goes back

	return bytes.TrimSpace(text.Bytes())
}
