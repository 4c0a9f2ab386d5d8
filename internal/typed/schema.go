// Package typed holds a model's answers to a JSON Schema, and turns those that meet it into Arrow values.
package typed

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rowmill/rowmill/internal/tape"
)

// address is the name that a schema is compiled under. Nothing is there.
const address = "rowmill:///schema"

// Rules is a JSON Schema that values are only held to. It is safe for many goroutines.
type Rules struct {
	rules   *jsonschema.Schema
	outline *outline
}

// Schema is a JSON Schema for answers, which become a column. It is safe for many goroutines.
type Schema struct {
	*Rules

	column *column
}

// Compile is [CompileRules] for a schema of answers.
func Compile(schemaJSON string) (*Schema, error) {
	r, err := CompileRules(schemaJSON)
	if err != nil {
		return nil, err
	}

	column, err := (&mapper{outline: r.outline}).columnOf(r.rules)
	if err != nil {
		return nil, err
	}

	return &Schema{Rules: r, column: column}, nil
}

// CompileRules reads a schema, of draft 2020-12 unless it names another. It asserts `format`, and refuses a keyword
// that would have no effect and a $ref to anything outside the schema.
func CompileRules(schemaJSON string) (*Rules, error) {
	root, err := new(tape.Tape).Parse([]byte(schemaJSON))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}

	if root.Kind() != tape.Object {
		return nil, errors.New(`it must be an object, such as {"type": "integer"}`)
	}

	if flaw := soundness(root, nil); flaw != nil {
		return nil, errors.New(flaw.forModel())
	}

	outline, err := outlineOf(root)
	if err != nil {
		return nil, err
	}

	rules, err := compileRules(schemaJSON)
	if err != nil {
		return nil, explain(err)
	}

	return &Rules{rules: rules, outline: outline}, nil
}

// Type returns the type of a column of answers. What has no one type there is a string of JSON.
func (s *Schema) Type() arrow.DataType { return s.column.dataType }

func compileRules(schemaJSON string) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schemaJSON))
	if err != nil {
		return nil, err
	}

	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()

	// The default loader reads files. This one knows no scheme.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})

	if err := compiler.AddResource(address, document); err != nil {
		return nil, err
	}

	return compiler.Compile(address)
}

// explain puts the compiler's error on one line, without the schema's made-up address.
func explain(err error) error {
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("it refers to %q, which is not read; put the definition under `$defs`",
			strings.TrimPrefix(outside.URL, "rowmill:///"))
	}

	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if broken, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return errors.New(flawsOf(broken)[0].forModel())
		}
	}

	return errors.New(strings.ReplaceAll(err.Error(), address, ""))
}
