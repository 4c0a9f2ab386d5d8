// Package label marks the columns that a model wrote, so that none is taken for what was observed.
//
// Beside such a column X stands X_by, which says who wrote it and in answer to what. The mark is in the rows, so it
// goes wherever they go.
package label

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const suffix = "_by"

// By returns the name of the column that marks the given one.
func By(column string) string { return column + suffix }

// Trail returns the name of the column that says how an agent came to the given one.
func Trail(column string) string { return column + "_trail" }

// Field returns the column that marks the given one.
func Field(column string) arrow.Field { return columns.Field(By(column), markType()) }

func markType() *arrow.StructType {
	text := arrow.BinaryTypes.String

	return arrow.StructOf(
		columns.Field("source", text), columns.Field("model", text), columns.Field("prompt_sha256", text),
	)
}

// Is reports whether a model wrote the column.
func Is(schema *arrow.Schema, column string) bool {
	at := columns.Index(schema, By(column))

	return at >= 0 && schema.HasField(column) && isMark(schema.Field(at).Type)
}

// isMark goes by names alone, as a trip through JSON may change the order of fields.
func isMark(t arrow.DataType) bool {
	mark, ok := t.(*arrow.StructType)

	return ok && !slices.ContainsFunc(markType().Fields(), func(field arrow.Field) bool {
		_, found := mark.FieldIdx(field.Name)

		return !found
	})
}

// Columns names those that a model wrote.
func Columns(schema *arrow.Schema) []string {
	return slices.DeleteFunc(columns.Names(schema), func(name string) bool { return !Is(schema, name) })
}

// Origins returns, for each column that a model wrote, for its mark and for an agent's trail, the name of the first.
func Origins(schema *arrow.Schema) map[string]string {
	origins := map[string]string{}
	for _, column := range Columns(schema) {
		origins[column], origins[By(column)], origins[Trail(column)] = column, column, column
	}

	// The mark of a verdict stands for all that `evaluate` adds with it.
	if verdict, marked := origins["verdict"]; marked && schema.HasField("evaluations") {
		origins["evaluations"], origins["violations"] = verdict, verdict
	}

	return origins
}

// Planner is what the engine's planner also is. It follows columns from step to step.
type Planner interface {
	// Computes says which columns an option makes, and of which columns of the input. It is a mistake in the spec if
	// a [Reserved] one comes of a model's words.
	Computes(option string, sources map[string][]string)

	// Behind returns a model-labelled column that one of these columns of the input comes of, or nothing.
	Behind(columns []string) string
}

// Reserved reports whether a column says how a run really ended, which is never a model's to say.
func Reserved(column string) bool {
	return strings.EqualFold(column, trajectory.OutcomeColumn) || strings.EqualFold(column, trajectory.OutcomeSourceColumn)
}

// Check returns an error unless a model may write a column of that name, and its mark, into rows of that schema. It may
// replace only what a model wrote under the same name.
func Check(schema *arrow.Schema, column string) error {
	switch {
	case strings.TrimSpace(column) == "":
		return errors.New("the column needs a name")
	case Reserved(column):
		return fmt.Errorf("a model may not write %q, which says how a run really ended and decides what is trained on; "+
			"use another name, such as \"verdict\"", column)
	case strings.EqualFold(column, "_id"):
		return fmt.Errorf("a model may not write %q, which identifies the row; use another name", column)
	case Is(schema, column):
		return nil
	}

	// SQL does not tell names apart by their case.
	for _, name := range columns.Names(schema) {
		if strings.EqualFold(name, column) || strings.EqualFold(name, By(column)) {
			return fmt.Errorf("the rows have a column %q, which would be lost; use another name, or remove it with `project`",
				name)
		}
	}

	return nil
}

// Hash returns the prompt_sha256 of all that defines a question, and is the same for every row.
func Hash(parts ...string) string {
	var all []byte
	for _, part := range parts {
		all = append(binary.BigEndian.AppendUint64(all, uint64(len(part))), part...)
	}

	sum := sha256.Sum256(all)

	return hex.EncodeToString(sum[:])
}

// Builder builds the values of a [Field].
type Builder struct {
	marks *array.StructBuilder
	hash  string
}

// NewBuilder returns a builder of marks for the question of that [Hash].
func NewBuilder(hash string) Builder {
	return Builder{marks: array.NewStructBuilder(memory.DefaultAllocator, markType()), hash: hash}
}

// Append adds the mark of a value, given the name that the gateway answered under.
func (b Builder) Append(model string) {
	b.marks.Append(true)

	for i, text := range []string{trajectory.ByModel, model, b.hash} {
		b.marks.FieldBuilder(i).(*array.StringBuilder).Append(text)
	}
}

// AppendNull adds that of a row which no model was asked about.
func (b Builder) AppendNull() { b.marks.AppendNull() }

// NewArray returns the marks, and empties the builder.
func (b Builder) NewArray() arrow.Array { return b.marks.NewArray() }
