// Package textfile reads a text file as an editor may have saved it.
package textfile

import (
	"bytes"
	"fmt"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file in UTF-8, or in UTF-16 with a byte order mark, as UTF-8 without a mark.
func Read(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}

	if err != nil {
		return nil, err
	}

	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("cannot use %s:%d: the text is not UTF-8; save the file as UTF-8", path, i+1)
		}
	}

	return text, nil
}
