package message

import (
	"errors"

	"github.com/go-faster/jx"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// ErrNoTools is the error for JSON that holds something other than tool definitions.
var ErrNoTools = errors.New("it is not a list of tool definitions with names")

// ReadTools returns the definitions in a JSON list, or the one that a JSON object is, in OpenAI's layout.
func ReadTools(text string) ([]trajectory.Definition, error) {
	if !jsontext.Valid(text) {
		return nil, ErrCut
	}

	var tools []trajectory.Definition

	for _, item := range gjson.Parse(text).Array() {
		if item.Type == gjson.String && jsontext.Valid(item.Str) {
			item = gjson.Parse(item.Str)
		}

		// Gemini lists its functions inside one tool.
		if declared := first(item, "function_declarations", "functionDeclarations"); declared.IsArray() {
			item = declared
		}

		for _, each := range item.Array() {
			tool, ok := readTool(each)
			if !ok {
				return nil, ErrNoTools
			}

			tools = append(tools, tool)
		}
	}

	return tools, nil
}

func readTool(tool gjson.Result) (trajectory.Definition, bool) {
	if name := tool.Get("function.name").Str; name != "" && tool.Get("type").Exists() {
		return trajectory.Definition{Name: name, JSON: jsontext.Compact(tool.Raw)}, true
	}

	// A tool that the provider runs, such as a web search, has a type of its own and no other layout.
	if kind := tool.Get("type").Str; kind != "" && kind != "function" && !schemaOf(tool).Exists() {
		return trajectory.Definition{Name: kind, JSON: jsontext.Compact(tool.Raw)}, true
	}

	if function := tool.Get("function"); function.IsObject() {
		tool = function
	}

	name := tool.Get("name").Str

	return Define(name, tool.Get("description").Str, Text(schemaOf(tool)), Text(tool.Get("strict"))), name != ""
}

func schemaOf(tool gjson.Result) gjson.Result {
	return first(tool, "parameters", "input_schema", "inputSchema", "parameters_json_schema")
}

// Define returns the definition of a function. Parameters and strict are JSON, and left out if they are not.
func Define(name, description, parameters, strict string) trajectory.Definition {
	var e jx.Encoder

	e.Obj(func(e *jx.Encoder) {
		textField(e, "type", "function")
		e.FieldStart("function")
		e.Obj(func(e *jx.Encoder) {
			textField(e, "name", name)
			textField(e, "description", description)
			jsonField(e, "parameters", parameters)
			jsonField(e, "strict", strict)
		})
	})

	return trajectory.Definition{Name: name, JSON: string(e.Bytes())}
}

func jsonField(e *jx.Encoder, name, text string) {
	if jsontext.Valid(text) {
		e.FieldStart(name)
		e.RawStr(jsontext.Compact(text))
	}
}
