package specs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parseTree returns the tree of a spec file, or nil and the reason why there is none.
func parseTree(file string, raw []byte) (*node, Problems) {
	start := Pos{File: file, Line: 1, Column: 1}

	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, broken(start, "%v", err).problems
	}

	if offset := firstNonText(text); offset >= 0 {
		c := newCursor(text)
		c.advance(offset)

		at := Pos{File: file, Line: c.line, Column: c.column}

		return nil, broken(at, "byte 0x%02x is not text; save the file as UTF-8", text[offset]).problems
	}

	documents, err := parseDocuments(text)

	switch {
	case err != nil:
		return nil, Problems{explainSyntax(file, string(text), err)}
	case len(documents) == 0:
		return nil, broken(start, "the file is empty").problems
	case len(documents) > 1:
		at := Pos{File: file, Line: documents[1].Line, Column: documents[1].Column}
		return nil, broken(at, "a second document starts here; a file holds only one").problems
	}

	return buildTree(file, documents[0])
}

// firstNonText returns the offset of the first byte that is not UTF-8 or is a control character, or -1.
func firstNonText(text []byte) int {
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 || r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return offset
		}

		offset += size
	}

	return -1
}

// parseDocuments returns the root of each document that has content.
func parseDocuments(text []byte) ([]*yaml.Node, error) {
	if json.Valid(text) {
		root, err := parseJSON(text)
		return []*yaml.Node{root}, err
	}

	var roots []*yaml.Node

	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node

		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}

		for _, root := range document.Content {
			if root.ShortTag() != "!!null" {
				roots = append(roots, root)
			}
		}
	}
}
