package compat_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/compat"
)

func TestEveryFormReadsAlike(t *testing.T) {
	const schema = `{"properties":{"id":{"type":"string"}},"type":"object"}`

	forms := map[string]string{
		"chat.json":      `[{"type": "function", "function": {"name": "get", "parameters": %s}}]`,
		"responses.json": `[{"type": "function", "name": "get", "strict": true, "parameters": %s}]`,
		"request.json":   `{"model": "m", "messages": [], "functions": [{"name": "get", "parameters": %s}]}`,
		"anthropic.json": `[{"name": "get", "cache_control": {"type": "ephemeral"}, "input_schema": %s}]`,
		"mcp.json":       `{"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "get", "inputSchema": %s}]}}`,
		"pages.jsonl":    "{\"tools\": [], \"nextCursor\": \"2\"}\n" + `{"tools": [{"name": "get", "inputSchema": %s}]}`,
		"gemini.json":    `{"tools": [{"functionDeclarations": [{"name": "get", "parameters": %s}]}]}`,
		"bedrock.json":   `{"tools": [{"toolSpec": {"name": "get", "inputSchema": {"json": %s}}}]}`,
		"schemas.json":   `{"get": %s}`,
		"defined.yaml":   "tools:\n  get:\n    description: Gets.\n    parameters: %s\n",
		"twice.jsonl":    "{\"name\": \"get\", \"parameters\": %[1]s}\n\n{\"name\": \"get\", \"parameters\": %[1]s}\n",
		"merged.yml":     "# Tools\n---\n- <<: {parameters: %s}\n  name: get\n---\n",
		"notepad.json":   "\ufeff[\r\n{\"name\": \"get\", \"parameters\": %s}\r\n]\r\n",
		"quoted.json":    `{"name": "get", "parameters": ` + strconv.Quote(schema) + `}%.0s`,
	}

	for name, form := range forms {
		want := []compat.Tool{{Name: "get", Input: []byte(schema)}}
		if diff := cmp.Diff(want, load(t, name, fmt.Sprintf(form, schema))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"t.json", " \n", "t.json: it is empty; write [] for no tools"},
		{"t.json", "[]\n[\n{\"name\": \"a\",\n}]\n\n", "t.json:4: it is not JSON: invalid character '}'"},
		{"t.json", "[\n{\"name\": \"a\"\n", "t.json:2: it is not JSON: unexpected EOF"},
		{"t.yaml", "a: [\n", "t.yaml: it is not YAML"},
		{"t.yaml", "t: {type: number, maximum: .inf}", "a value that JSON has not"},
		{"t.txt", "lookup", `t.txt:1: expected a tool, a list of tools or a schema, not "lookup"`},
		{"t.json", `{"model": "m"}`, `t.json:1: "model" is neither a tool nor a schema`},
		{"t.json", `[{"name": "a"}, {"parameters": {}}]`, "t.json:1: entry 2: the tool has no name"},
		{"t.json", `{"name": "a", "args": {"x": {}}}`, `tool "a" has "args", but no schema under parameters`},
		{"t.json", `{"name": "a", "parameters": {}, "inputSchema": {}}`, "has both parameters and inputSchema"},
		{"t.json", `{"name": "a", "parameters": {"x": {"type": "str"}}}`, `"x" is no keyword; parameters go under`},
		{"t.json", `{"name": "a", "parameters": [{"name": "x"}]}`, `the input schema of "a": expected a JSON Schema`},
		{"t.json", `{"a": {"properties": {"x": {"type": "text"}}}}`, `the input schema of "a": at /properties/x/type`},
		{"t.json", `{"name": "a", "outputSchema": {"pattern": "("}}`, `the output schema of "a": at /pattern`},
		{"t.json", `{"a": {"$ref": "#/$defs/gone"}}`, `"#/$defs/gone" not found`},
		{"t.json", `{"a": {"anyOf": [{"$ref": "#"}]}}`, "# refers to itself without end"},
		{"t.json", `{"a": {"type": "number", "minimum": 1e999999999}}`, "the number 1e999999999 is out of range"},
		{"t.json", `{"tools": [], "nextCursor": "2"}`, "the list goes on after its nextCursor"},
		{"t.jsonl", "{\"name\": \"a\"}\n{\"a\": {\"enum\": [1]}}", `t.jsonl:2: "a" has another definition at`},
	} {
		if _, err := compat.Load(write(t, c.name, c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}
