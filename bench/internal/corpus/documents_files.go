package corpus

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Files are JSONL files of about equal size in one folder. Each line has a text and an id, and the ids count from 0
// through the files in the order of their names.
type Files struct {
	Folder string
	Count  int

	// Bytes is the least that they hold together.
	Bytes int64
}

// numbered is a document or an item, as it is written.
type numbered struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
}

// maker makes the document of an id.
type maker func(id int) (string, Planted)

func (f Files) write(next maker) (*Truth, error) {
	var truth Truth

	full := func(size int64) bool { return size > f.Bytes/int64(f.Count) }

	err := os.MkdirAll(f.Folder, 0o777)
	for i := 0; i < f.Count && err == nil; i++ {
		err = truth.fill(filepath.Join(f.Folder, fmt.Sprintf("%05d.jsonl", i)), full, next)
	}

	return &truth, err
}

// fill writes the next documents to a file until it is full at some size, and takes note of them.
func (t *Truth) fill(path string, full func(size int64) bool, next maker) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}

	var line bytes.Buffer

	out, encoder := bufio.NewWriterSize(file, 64<<10), json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)

	for size := int64(0); !full(size) && err == nil; t.Documents++ {
		text, planted := next(t.Documents)
		if planted.Kind != original {
			t.Planted = append(t.Planted, planted)
		}

		if err = encoder.Encode(numbered{t.Documents, text}); err == nil {
			size += int64(line.Len())
			_, err = line.WriteTo(out)
		}
	}

	return errors.Join(err, out.Flush(), file.Close())
}
