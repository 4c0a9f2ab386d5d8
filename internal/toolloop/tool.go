package toolloop

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

// toolName matches the names that every gateway takes.
var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Tool is something that a model can call.
type Tool struct {
	llm.Tool

	schema *typed.Schema

	// run is given arguments that the schema accepts. A *callError from it goes to the model, and any other error ends
	// the loop.
	run func(ctx context.Context, s *session, arguments string) (string, error)

	// verbatim says that the tool does its own paging and fencing.
	verbatim bool

	// opening, if set, returns what is added to the question. It saves the turn that every loop would start with.
	opening func(s *session) string

	// instructions go into the system message, and facts into the fingerprint.
	instructions string
	facts        any
}

// callError is what is wrong with a call, in words for the model.
type callError struct{ text string }

func (e *callError) Error() string { return e.text }

func wrongf(format string, args ...any) error {
	return &callError{text: fmt.Sprintf(format, args...)}
}

// parameter is one of a built-in tool's.
type parameter struct {
	Type        string `json:"type"`
	Description string `json:"description"`
	Minimum     *int   `json:"minimum,omitempty"`
	MinLength   int    `json:"minLength,omitempty"`

	optional bool
}

func text(description string) parameter {
	return parameter{Type: "string", Description: description, MinLength: 1}
}

func number(least int, description string) parameter {
	return parameter{Type: "integer", Description: description, Minimum: &least}
}

func optional(p parameter) parameter {
	p.optional, p.MinLength = true, 0

	return p
}

// parameters are a tool's, by name.
type parameters map[string]parameter

// schema returns them as a JSON Schema.
func (ps parameters) schema() string {
	required := []string{}

	for _, name := range slices.Sorted(maps.Keys(ps)) {
		if !ps[name].optional {
			required = append(required, name)
		}
	}

	return fmt.Sprintf(`{"type":"object","properties":%s,"required":%s,"additionalProperties":false}`,
		jsonOf(ps), jsonOf(required))
}

// builtin returns a tool whose arguments are decoded into an A.
func builtin[A any](name, about string, ps parameters, run func(context.Context, *session, A) (string, error)) *Tool {
	tool := &Tool{Tool: llm.Tool{Name: name, Description: about, Parameters: ps.schema()}}

	var err error
	if tool.schema, err = typed.Compile(tool.Parameters); err != nil {
		panic(err)
	}

	tool.run = func(ctx context.Context, s *session, arguments string) (string, error) {
		var (
			plain   any
			decoded A
		)

		// The detour turns 3.0, which is an integer to a schema, into 3.
		if json.Unmarshal([]byte(arguments), &plain) != nil || json.Unmarshal([]byte(jsonOf(plain)), &decoded) != nil {
			return "", wrongf("a number is too large")
		}

		return run(ctx, s, decoded)
	}

	return tool
}

// check returns the arguments of a call as JSON that the tool's schema accepts. Models often write nothing for no
// arguments, and null for one that they leave out.
func (t *Tool) check(arguments string) (string, error) {
	if strings.TrimSpace(arguments) == "" {
		arguments = "{}"
	}

	if !jsontext.Valid(arguments) {
		return "", wrongf("the arguments must be one JSON object, and these are not: %s", arguments)
	}

	checked, err := t.schema.Check(arguments)
	if err != nil {
		checked, err = t.schema.Check(withoutNulls(arguments))
	}

	if mismatch, ok := errors.AsType[*typed.Mismatch](err); ok {
		return "", wrongf("the arguments do not fit the tool's parameters: %s", mismatch.ForModel)
	}

	return checked, err
}

// jsonOf encodes plain data, which JSON always can.
func jsonOf(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}

	return jsontext.Compact(string(encoded))
}

func hashOf(value any) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(jsonOf(value))))
}
