// Package rowtext binds a `text` option: the text that stands for a row where rows are compared.
package rowtext

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Separator joins the pieces of a trajectory's text. It is neither a word nor white space, so it keeps texts that are
// cut differently from being equal.
const Separator = "\x1f"

// Texts is a `text` option, bound to its rows.
type Texts struct {
	// expr is nil for the default on trajectories.
	expr dag.Expr

	reads []string
}

// At returns a row's text, or false if it has none.
type At func(row int) (string, bool)

// Bind binds the option of that name. Only trajectories can do without it.
func Bind(p dag.Planner, rows dag.Scope, option string, text specs.Expr) Texts {
	if text.Given() {
		expr := rows.Text(text)

		return Texts{expr: expr, reads: expr.Columns()}
	}

	if !trajectory.Is(rows.Schema()) {
		p.Errorf(option, "`text` must say what to compare, as these rows are not trajectories; %s", listText(rows.Schema()))
	}

	if rows.Schema().HasField(trajectory.ContentLevelColumn) {
		return Texts{reads: []string{trajectory.MessagesColumn, trajectory.ContentLevelColumn}}
	}

	return Texts{reads: []string{trajectory.MessagesColumn}}
}

// Reads names the columns that the texts are made of.
func (t Texts) Reads() []string { return t.reads }

// OfMessages reports whether the texts are the default: those of a trajectory's messages.
func (t Texts) OfMessages() bool { return t.expr == nil }

func listText(schema *arrow.Schema) string {
	var names []string

	for _, field := range schema.Fields() {
		if field.Type.ID() == arrow.STRING && field.Name != dag.ID {
			names = append(names, field.Name)
		}
	}

	if names == nil {
		return "they have no text column, but any column or expression will do"
	}

	return "their text columns are " + strings.Join(names, ", ")
}

// Abridged returns a test for rows whose text a reader replaced with hashes. Those still show which texts are
// equal, but not what words they had.
func (t Texts) Abridged(rows arrow.RecordBatch) func(row int) bool {
	levels, ok := columns.Named(rows, trajectory.ContentLevelColumn).(*array.String)

	return func(row int) bool {
		return t.expr == nil && ok && levels.IsValid(row) && levels.Value(row) != trajectory.FullContent
	}
}

// Open returns the texts of a batch.
func (t Texts) Open(ctx context.Context, rows arrow.RecordBatch) (At, error) {
	if t.expr == nil {
		reader := trajectory.NewReader(rows, trajectory.MessagesColumn)

		return func(row int) (string, bool) { return conversation(reader.At(row).Messages) }, nil
	}

	values, err := t.expr.Eval(ctx, rows)
	if err != nil {
		return nil, err
	}

	text := values.(*array.String)

	return func(row int) (string, bool) { return text.Value(row), text.IsValid(row) }, nil
}

// conversation joins what the user said and the assistant wrote and called. It reports false if no such text was
// captured: the names of tools alone do not show that two runs are the same.
func conversation(messages []trajectory.Message) (string, bool) {
	var (
		pieces   []string
		captured bool
	)

	add := func(text string) {
		if text = strings.TrimSpace(text); text != "" {
			pieces, captured = append(pieces, text), true
		}
	}

	for i := range messages {
		if message := &messages[i]; spoken(message) {
			add(message.Reasoning)
			add(message.Content)

			for _, call := range message.Calls {
				pieces = append(pieces, call.Name)
				add(call.Arguments)
			}
		}
	}

	return strings.Join(pieces, Separator), captured
}

// spoken is true for roles that a file spells its own way too, as those are people or agents.
func spoken(message *trajectory.Message) bool {
	return message.Role != trajectory.System && message.Role != trajectory.Tool
}
