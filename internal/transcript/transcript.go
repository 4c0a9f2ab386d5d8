// Package transcript reads conversations and benchmark runs that were saved whole. A new format is one file here and
// one line in [formats].
package transcript

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Transcript is a record's conversation, before it is built into a trajectory.
type Transcript struct {
	Turns []*trajectory.Turn
	Tools []trajectory.Definition

	// Record holds the record's fields by name.
	Record Record
}

// Record is the fields of a JSON object.
type Record map[string]gjson.Result

// Text returns the first of the named fields that is a string, a number or a boolean, as text. A field of the
// record's `metadata` counts too.
func (r Record) Text(names ...string) string {
	for _, name := range names {
		value := r[name]
		if value.Type == gjson.Null {
			value = r["metadata"].Get(gjson.Escape(name))
		}

		if value.Type != gjson.Null && value.Type != gjson.JSON {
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

// Read reads one JSON record. A bare array is a list of messages. The error quotes nothing.
func Read(text string) (*Transcript, error) {
	if !jsontext.Valid(text) {
		return nil, errors.New("the record is not valid JSON")
	}

	t := &Transcript{Record: Record{}}

	if value := gjson.Parse(text); value.IsArray() {
		t.Record["messages"] = value
	} else {
		t.Record = value.Map()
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

func (t *Transcript) readMessages(field string) (err error) {
	text, _ := t.Record.list(field)

	if t.Turns, err = message.ReadList(text); err != nil {
		return fmt.Errorf("`%s` cannot be read after %d messages: %w", field, len(t.Turns), err)
	}

	return nil
}

func (t *Transcript) readTools(field string) (err error) {
	text, found := t.Record.list(field)
	if !found || len(t.Tools) > 0 {
		return nil
	}

	if t.Tools, err = message.ReadTools(text); err != nil {
		return fmt.Errorf("`%s` cannot be read: %w", field, err)
	}

	return nil
}
