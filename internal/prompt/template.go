// Package prompt makes text for a model of rows: by a Jinja template over their columns, as a transcript of their
// messages, or fenced off as data.
package prompt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/suggest"
)

// rowVariable holds the columns by name, for those whose names a template cannot spell. A column of this name hides it.
const rowVariable = "row"

// MissingError is what Render gives for a row whose prompt would show a null, or something that is not there.
type MissingError = jinja.MissingError

// Template is a prompt that is bound to columns. It is safe for many goroutines.
type Template struct {
	jinja *jinja.Template

	// read has the columns that it reads, and wholeRow says that it takes them through [rowVariable] too.
	read     []column
	wholeRow bool
}

type column struct {
	name  string
	value converter
}

// Parse compiles a template, and checks its names against the columns. It reports each mistake as "name:line: cause",
// and joins them.
func Parse(name, source string, schema *arrow.Schema) (*Template, error) {
	compiled, err := jinja.ParseStrict(name, source, fenceFilter(), transcriptFilter())
	if err != nil {
		return nil, err
	}

	t := &Template{jinja: compiled}
	t.wholeRow = slices.Contains(compiled.Inputs(), rowVariable) && !schema.HasField(rowVariable)

	if err := t.check(name, schema); err != nil {
		return nil, err
	}

	for _, field := range schema.Fields() {
		if t.reads(field.Name) {
			t.read = append(t.read, column{field.Name, converterOf(field.Name, field.Type)})
		}
	}

	return t, nil
}

func (t *Template) reads(name string) bool {
	return slices.Contains(t.jinja.Inputs(), name) || t.wholeRow && slices.ContainsFunc(t.jinja.Uses(),
		func(use jinja.Use) bool {
			return use.Path[0] == rowVariable && (len(use.Path) == 1 || use.Path[1] == jinja.AnyItem || use.Path[1] == name)
		})
}

// Reads names the columns that Render reads. It is never nil.
func (t *Template) Reads() []string {
	names := make([]string, len(t.read))
	for i, column := range t.read {
		names[i] = column.name
	}

	return names
}

// Fences reports whether the template uses the filter fence, and so should come with the [FenceNotice].
func (t *Template) Fences() bool { return t.jinja.Mentions(fenceName) }

// Render returns a row's prompt. An error, such as a [*MissingError], is that row's alone and quotes none of its text.
func (t *Template) Render(rows arrow.RecordBatch, row int) (string, error) {
	variables := make([]jinja.Entry, len(t.read), len(t.read)+1)
	for i, column := range t.read {
		variables[i] = jinja.Entry{Key: column.name, Value: column.value(columns.Named(rows, column.name), row)}
	}

	if t.wholeRow {
		variables = append(variables, jinja.Entry{Key: rowVariable, Value: jinja.Dict(variables)})
	}

	output, err := t.jinja.NewRenderer(time.Time{}).Render(variables)

	return string(output.Text), err
}

func (t *Template) check(name string, schema *arrow.Schema) error {
	var (
		mistakes []error
		causes   []string
	)

	for _, use := range t.jinja.Uses() {
		if t.wholeRow && use.Path[0] == rowVariable {
			use.Path = use.Path[1:]
		}

		if cause := mistakeIn(use, schema); cause != "" && !slices.Contains(causes, cause) {
			causes, mistakes = append(causes, cause), append(mistakes, fmt.Errorf("%s:%d: %s", name, use.Line, cause))
		}
	}

	return errors.Join(mistakes...)
}

// mistakeIn says what is wrong with a use in every row, if anything.
func mistakeIn(use jinja.Use, schema *arrow.Schema) string {
	if len(use.Path) == 0 || use.Path[0] == jinja.AnyItem {
		return ""
	}

	at := columns.Index(schema, use.Path[0])
	if at < 0 {
		return unknownName(use.Path, schema)
	}

	path, t := use.Path[0], schema.Field(at).Type

	for _, step := range use.Path[1:] {
		next, mistake := partOf(t, step)
		if mistake != "" {
			return path + " " + mistake
		} else if next == nil {
			return ""
		}

		path, t = below(path, step), next
	}

	if use.Filter == transcriptName && !holdsMessages(t) {
		return fmt.Sprintf("%s is %s, but %s takes a list of messages with a role and content, as `read_chats` makes it",
			path, columns.TypeName(t), transcriptName)
	}

	return ""
}

func unknownName(path []string, schema *arrow.Schema) string {
	switch name, dotted := path[0], strings.Join(path, "."); {
	case slices.Contains([]string{"range", "dict", "namespace", "raise_exception"}, name):
		return ""
	case schema.HasField(dotted):
		return fmt.Sprintf("no column %q; write %s[%q] for a name with dots", name, rowVariable, dotted)
	default:
		return fmt.Sprintf("no column %q%s", name, suggest.Hint(name, columns.Names(schema)))
	}
}

// partOf returns the type that a step leads to, or nil if only the data can tell.
func partOf(t arrow.DataType, step string) (part arrow.DataType, mistake string) {
	switch t := t.(type) {
	case *arrow.NullType:
		return nil, ""
	case *arrow.MapType:
		if step == jinja.AnyItem {
			return nil, ""
		}

		return t.ItemType(), ""
	case *arrow.ListType:
		if step == jinja.AnyItem {
			return t.Elem(), ""
		}
	case *arrow.StructType:
		if field, found := t.FieldByName(step); found {
			return field.Type, ""
		} else if step != jinja.AnyItem && (step != positionField || !isTreeMessage(t)) {
			names := columns.Names(arrow.NewSchema(t.Fields(), nil))

			return nil, fmt.Sprintf("has no field %q%s", step, suggest.Hint(step, names))
		}

		return nil, ""
	}

	if step == jinja.AnyItem {
		return nil, ""
	}

	return nil, fmt.Sprintf("has no field %q, as it is %s", step, columns.TypeName(t))
}

// below returns the path of a part, as messages show it.
func below(path, step string) string {
	if step == jinja.AnyItem {
		return path + step
	}

	return path + "." + step
}
