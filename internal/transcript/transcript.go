// Package transcript reads conversations and benchmark runs that were saved whole. A new format is one file here and
// one line in [formats].
package transcript

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Transcript is a record's conversation, before it is built into a trajectory.
type Transcript struct {
	Turns []*trajectory.Turn
	Tools []trajectory.Definition

	// Record holds the record's fields by name.
	Record Record

	// listed is the JSON of the record's messages.
	listed string

	// parsed has the fields too, and reader is what made it. They serve only while the record is being read.
	parsed map[string]tape.Value
	reader *Reader
}

// Record is the fields of a JSON object.
type Record map[string]gjson.Result

// Fields returns those of a record that may not be valid JSON, without reading its messages.
func Fields(text []byte) Record {
	r := Record{}

	gjson.ParseBytes(text).ForEach(func(name, value gjson.Result) bool {
		if _, found := r[name.Str]; !found {
			r[name.Str] = value
		}

		return true
	})

	return r
}

// Value returns a field of the record, or else of its `metadata`.
func (r Record) Value(name string) gjson.Result {
	if value := r[name]; value.Type != gjson.Null {
		return value
	}

	return r["metadata"].Get(gjson.Escape(name))
}

// Text returns the first [Record.Value] of those names that is a string, a number or a boolean, as text.
func (r Record) Text(names ...string) string {
	for _, name := range names {
		if value := r.Value(name); value.Type != gjson.Null && value.Type != gjson.JSON {
			return message.Text(value)
		}
	}

	return ""
}

// list returns the JSON of a field that is an array, or a string that holds one as datasets' tables often have it.
func (r Record) list(name string) (string, bool) {
	value := r[name]
	if value.Type == gjson.String {
		return value.Str, jsontext.Nested(value.Str)
	}

	return value.Raw, value.IsArray()
}

// format is one layout of a record.
type format struct {
	name    string
	matches func(Record) bool
	read    func(*Transcript) error
}

func formats() []format {
	return []format{
		tauBench(),
		openAI(),
	}
}

// Reader reads one record after another. Its zero value is ready.
type Reader struct {
	tape tape.Tape

	// tools were read from toolsText. They are often most of a record, and the same in the next.
	tools     []trajectory.Definition
	toolsText string
}

// Read reads one JSON record. A bare array is a list of messages. The error quotes nothing.
func (r *Reader) Read(text []byte) (*Transcript, error) {
	record, err := r.tape.Parse(bytes.Clone(text))
	if err != nil {
		return nil, err
	}

	t := &Transcript{Record: Record{}, parsed: map[string]tape.Value{}, reader: r}

	switch record.Kind() {
	case tape.Array:
		t.addField("messages", record)
	case tape.Object:
		for name, value := range record.Members() {
			t.addField(string(name), value)
		}
	default:
	}

	var tried []string

	for _, format := range formats() {
		if format.matches(t.Record) {
			return t, format.read(t)
		}

		tried = append(tried, format.name)
	}

	return nil, fmt.Errorf("the record is in no known transcript format; tried %s", strings.Join(tried, "; "))
}

// addField keeps the first field of each name.
func (t *Transcript) addField(name string, value tape.Value) {
	if _, found := t.parsed[name]; !found {
		t.Record[name], t.parsed[name] = message.Result(value), value
	}
}

func (t *Transcript) readMessages(field string) (err error) {
	if list := t.Record[field]; list.IsArray() {
		t.listed = list.Raw
		t.Turns, err = message.ReadParsed(t.parsed[field])
	} else {
		t.listed = list.Str
		t.Turns, err = message.ReadList(list.Str)
	}

	if err != nil {
		return fmt.Errorf("`%s` cannot be read after %d messages: %w", field, len(t.Turns), err)
	}

	return nil
}

func (t *Transcript) readTools(field string) error {
	text, found := t.Record.list(field)
	if !found || len(t.Tools) > 0 {
		return nil
	}

	if text != t.reader.toolsText {
		tools, err := message.ReadTools(text)
		if err != nil {
			return fmt.Errorf("`%s` cannot be read: %w", field, err)
		}

		t.reader.tools, t.reader.toolsText = tools, text
	}

	t.Tools = slices.Clone(t.reader.tools)

	return nil
}
