package hub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/internal/jsontext"
)

// decodeText returns a file's text as UTF-8 with no byte order mark.
func decodeText(name string, content []byte) ([]byte, error) {
	var err error

	// A byte order mark is not ASCII, and without one there is no need for a copy.
	text := content
	if len(content) > 0 && content[0] >= utf8.RuneSelf {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}

	switch {
	case err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, fmt.Errorf("%s is not text; save it as UTF-8", name)
	case bytes.HasPrefix(text, []byte("version https://git-lfs")):
		return nil, fmt.Errorf("%s is only a pointer to the file; run 'git lfs pull' in its folder", name)
	default:
		return text, nil
	}
}

// DecodeTemplate returns the text of a template's file as Python reads it, with every line end as "\n".
func DecodeTemplate(name string, content []byte) (string, error) {
	text, err := decodeText(name, content)

	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// config is a JSON file of settings. That of a file that is absent is empty.
type config map[string]any

// stringOrNonNumber finds the words that Python writes for what JSON has no number for, and steps over strings.
var stringOrNonNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

func decodeConfig(name string, content []byte) (config, error) {
	text, err := decodeText(name, content)
	if err != nil {
		return nil, err
	}

	if !json.Valid(text) {
		text = stringOrNonNumber.ReplaceAllFunc(text, func(found []byte) []byte {
			if found[0] == '"' {
				return found
			}

			return []byte("null")
		})
	}

	var settings config

	if err = json.Unmarshal(text, &settings); err == nil && settings != nil {
		return settings, nil
	}

	if line := jsontext.BrokenLine(text); line > 0 {
		return nil, fmt.Errorf("%s:%d: %w", name, line, err)
	}

	return nil, fmt.Errorf("%s must hold a JSON object", name)
}
