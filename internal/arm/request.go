package arm

import (
	"bytes"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/jsontext"
)

// Item is one row of the items, with all its columns. An agent is shown only some.
type Item struct {
	Rows arrow.RecordBatch
	Row  int
}

// ID returns the item's item_id as text.
func (it Item) ID() string {
	ids := columns.Named(it.Rows, items.ID)
	if columns.IsNull(ids, it.Row) {
		return ""
	}

	return columns.IDText(ids, it.Row)
}

// value returns a column's value as JSON, which is null if the items lack the column.
func (it Item) value(column string) json.RawMessage {
	values := columns.Named(it.Rows, column)
	if columns.IsNull(values, it.Row) {
		return json.RawMessage("null")
	}

	return bytes.ToValidUTF8(columns.AppendJSON(nil, values, it.Row), []byte("\ufffd"))
}

// opened is like value, but takes text that is a JSON object or array for that, as CSV has no other way to hold one.
func (it Item) opened(column string) json.RawMessage {
	value := it.value(column)
	if text := gjson.ParseBytes(value).Str; jsontext.Nested(text) && jsontext.Valid(text) {
		return json.RawMessage(text)
	}

	return value
}

// Text returns a column's value, as JSON if it is no string. It is empty for null.
func (it Item) Text(column string) string {
	return textOf(gjson.ParseBytes(it.value(column)))
}

func textOf(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}

	return jsontext.Compact(value.Raw)
}

// Request is one trial.
type Request struct {
	Item  Item
	Trial int
	Seed  int64

	// ID names this very attempt, and Dir is its empty folder.
	ID, Dir string

	// Assets are those that the plan gives the arm.
	Assets []adopted.Candidate

	// texts are the arm's own.
	texts map[string]string
}

// Variables returns those in which a command finds the trial, and an evaluator's command after it, as NAME=VALUE.
func (r Request) Variables() []string {
	return []string{"ROWMILL_TRIAL_ID=" + r.ID, "ROWMILL_TRIAL_DIR=" + r.Dir}
}

// line returns what a command or an endpoint is sent: only what is listed here, and the further columns.
func (r Request) line(further []string) []byte {
	sent := struct {
		ItemID       json.RawMessage            `json:"item_id"`
		Input        json.RawMessage            `json:"input"`
		InitialState json.RawMessage            `json:"initial_state"`
		Columns      map[string]json.RawMessage `json:"columns,omitempty"`
		Trial        int                        `json:"trial"`
		Seed         int64                      `json:"seed"`
		ID           string                     `json:"trial_id"`
		Dir          string                     `json:"trial_dir,omitempty"`
		Texts        map[string]string          `json:"texts,omitempty"`
		Assets       []sentAsset                `json:"assets,omitempty"`
	}{
		r.Item.value(items.ID), r.Item.value(items.Input), r.Item.opened(items.InitialState),
		map[string]json.RawMessage{},
		r.Trial, r.Seed, r.ID, r.Dir, r.texts, sentAssets(r.Assets),
	}

	for _, name := range further {
		sent.Columns[name] = r.Item.value(name)
	}

	return lineOf(sent)
}

// lineOf returns a value as a line of JSON, in which <, > and & are as they were.
func lineOf(value any) []byte {
	var line bytes.Buffer

	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // All raw messages here are valid.

	return line.Bytes()
}
