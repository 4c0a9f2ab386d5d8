package typed_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/typed"
)

func compile(t testing.TB, schema string) *typed.Schema {
	t.Helper()

	s, err := typed.Compile(schema)
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}

	return s
}

func TestExtract(t *testing.T) {
	for content, want := range map[string]string{
		" 4\n":                     "4",
		"```json\n{\"a\": 1}\n```": `{"a": 1}`,
		"Here:\r\n```JSON\r\n[1]\r\n```\r\nDone.": "[1]",
		"````\n\"a ``` b\"\n````":                 "\"a ``` b\"",
		"```json{\"a\":1}```":                     `{"a":1}`,
		"<think>{\"a\": 0}?</think>\n{\"a\": 1}":  `{"a": 1}`,
		"<think>```1```</think>```2```":           "2",
		`"<think>a</think>"`:                      `"<think>a</think>"`,

		"": "", "I think about 2": "", `It is {"a": 1}`: "", `{"a": 1} {"a": 2}`: "", `{"a": 1,}`: "", `{'a': 1}`: "",
		"<think>1": "", "```json\n1": "", "```\n1\n```\n```\n2\n```": "", "{\"a\": 1} or ```{\"a\": 2}```": "",
		"```python\n1\n```": "", "NaN": "",
	} {
		if got, ok := typed.Extract(content); got != want || ok != (want != "") {
			t.Errorf("%q gives %q, %v; want %q", content, got, ok, want)
		}
	}
}

func TestTypesAndValues(t *testing.T) {
	const pydantic = `{
		"$defs": {"A/b c": {"type": "object", "properties": {"z": {"type": "integer"}, "a": {"enum": ["x"]}}}},
		"type": "object", "properties": {"one": {"anyOf": [{"$ref": "#/$defs/A~1b%20c"}, {"type": "null"}], "default": null},
		"all": {"type": "array", "items": {"allOf": [{"$ref": "#/$defs/A~1b%20c"}]}}}}`

	for _, c := range []struct{ schema, wantType, answer, want string }{
		{`{"type": "integer"}`, "int64", "4.0", "4"},
		{`{"type": "integer"}`, "int64", "9007199254740993e0", "9007199254740993"},
		{`{"type": ["number", "null"]}`, "float64", "null", "null"},
		{`{"anyOf": [{"type": "integer"}, {"type": "number"}]}`, "float64", "0.1", "0.1"},
		{`{"enum": [1, 2, null]}`, "int64", "2", "2"},
		{`{"oneOf": [{"const": "a"}, {"const": "é"}]}`, "string", `"\u00e9"`, `"é"`},
		{`{"const": true}`, "bool", "true", "true"},
		{`{"type": ["string", "integer"]}`, "string", `"7"`, `"\"7\""`},
		{`{"type": "array"}`, "list<string>", `[1, {"a": 1.0}]`, `["1","{\"a\":1.0}"]`},
		{`{"type": "array", "prefixItems": [{"type": "integer"}]}`, "string", `[1, 2]`, `"[1,2]"`},
		{`{"type": "object"}`, "string", `{"b": 1, "a": 2}`, `"{\"b\":1,\"a\":2}"`},
		{`{"properties": {"a": {"type": "integer"}}}`, "struct<a: int64>", `{"b": 1, "a": 2}`, `{"a":2}`},
		{`{"properties": {"a": {}}, "additionalProperties": true}`, "string", `{"b": 1}`, `"{\"b\":1}"`},
		{`{"properties": {"a": {}}, "allOf": [{"properties": {"b": {}}}]}`, "string", `{"b": 1}`, `"{\"b\":1}"`},
		{`{"properties": {"a": {}, "A": {}}}`, "string", `{"A": 1}`, `"{\"A\":1}"`},
		{`{"properties": {"next": {"$ref": "#"}}}`, "struct<next: string>", `{"next": {}}`, `{"next":"{}"}`},
		{
			`{"$schema": "http://json-schema.org/draft-07/schema#", "type": "array", "items": {"type": "boolean"}}`,
			"list<bool>", "[false]", "[false]",
		},
		{
			pydantic, "struct<one: struct<z: int64, a: string>, all: list<struct<z: int64, a: string>>>",
			`{"all": [{"a": "x", "z": 1}, {}], "one": null}`, `{"all":[{"z":1,"a":"x"},{}]}`,
		},
	} {
		s := compile(t, c.schema)
		if got := columns.TypeName(s.Type()); got != c.wantType {
			t.Errorf("%s has the type %s, want %s", c.schema, got, c.wantType)
		}

		checked, err := s.Check(c.answer)
		builder := array.NewBuilder(memory.DefaultAllocator, s.Type())

		if err = errors.Join(err, s.Append(builder, checked)); err != nil {
			t.Errorf("%s with %s: %v", c.schema, c.answer, err)
		} else if got := string(columns.AppendJSON(nil, builder.NewArray(), 0)); got != c.want {
			t.Errorf("%s makes %s of %s, want %s", c.schema, got, c.answer, c.want)
		}
	}
}

func TestAMismatchKeepsTheAnswerOutOfTheLog(t *testing.T) {
	s := compile(t, `{"type": "object", "additionalProperties": false, "required": ["n"], "properties": {
		"n": {"type": "integer", "minimum": 0}, "f": {"type": "number"}, "day": {"type": "string", "format": "date"},
		"e": {"enum": ["a"]}, "c": {"const": "a"}, "map": {"additionalProperties": {"pattern": "^a$"}}}}`)

	for _, c := range []struct{ answer, forModel, forLog string }{
		{`secret`, "exactly one valid JSON value", "not one JSON value"},
		{`{}`, "missing property 'n'", "missing property 'n'"},
		{`{"n": "secret"}`, "at /n: got string, want integer", "at /n: got string, want integer"},
		{`{"n": -777}`, "-777", "at /n: the value breaks `minimum`"},
		{`{"n": 1, "secret": 1, "b": 1, "d": 1}`, "'b', 'd', 'secret'", "`additionalProperties`"},
		{`{"n": 1, "secret": 1, "secret": 1}`, `"secret" is given twice`, "given twice"},
		{`{"n": 1, "day": "secret"}`, "secret", "at /day: the value breaks `format`"},
		{`{"n": 1, "e": "secret", "c": "secret"}`, "at /c: value must be 'a'; at /e:", "at /c: value must be 'a'"},
		{`{"n": 1, "map": {"secret": "secret"}}`, "/map/secret", "at /map/*: the value breaks `pattern`"},
		{`{"n": 9223372036854775808}`, "64 bits", "at /n"},
		{`{"n": 1e7777777777}`, "64-bit float", "at /n"},
		{`{"n": 0e7777777777}`, "64-bit float", "at /n"},
		{`{"n": 1, "f": 1e-999}`, "64-bit float", "at /f"},
		{`{"n": 1, "f": 9007199254740993}`, "more digits", "at /f"},
	} {
		_, err := s.Check(c.answer)

		m, ok := errors.AsType[*typed.Mismatch](err)
		if !ok || !strings.Contains(m.ForModel, c.forModel) || !strings.Contains(m.ForLog, c.forLog) ||
			strings.Contains(m.ForLog, "secret") || strings.Contains(m.ForLog, "777") {
			t.Errorf("%s gives %#v; want %q and %q", c.answer, err, c.forModel, c.forLog)
		}
	}
}

func TestOnlyAnObjectMeetsASchemaOfProperties(t *testing.T) {
	const object = `{"properties": {"a": {}}, "required": ["a"]}`

	for _, answer := range []string{"null", "5", "[]"} {
		if _, err := compile(t, object).Check(answer); err == nil {
			t.Errorf("%s is accepted", answer)
		}
	}

	if _, err := compile(t, `{"anyOf": [`+object+`, {"type": "null"}]}`).Check("null"); err != nil {
		t.Error(err)
	}
}

func TestMistakesInASchema(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{"type": "integer"}`), 0o600); err != nil {
		t.Fatal(err)
	}

	levels := []string{`"d0": {"type": "integer"}`}
	for i := range 40 {
		levels = append(levels,
			fmt.Sprintf(`"d%d": {"properties": {"a": {"$ref": "#/$defs/d%d"}, "b": {"$ref": "#/$defs/d%[2]d"}}}`, i+1, i))
	}

	doubling := strings.Join(levels, ",")

	for schema, want := range map[string]string{
		`{`:                                    "not JSON",
		`true`:                                 "must be an object",
		`{"type": "int"}`:                      `at /type: there is no type "int"`,
		`{"type": ["string", null]}`:           "in quotes",
		`{"properties": {"a": "string"}}`:      "at /properties/a: a type is written as in {type: string}",
		`{"type": "string", "type": "number"}`: "given twice",
		`{"score": "integer"}`:                 "fields go under `properties`",
		`{"items": {"maximun": 1}}`:            `at /items: "maximun" is no keyword of JSON Schema; did you mean "maximum"?`,
		`{"pattern": "("}`:                     "at /pattern",
		`{"$ref": "#/$defs/none"}`:             "#/$defs/none",
		`{"$ref": "other.json"}`:               `refers to "other.json"`,
		`{"$ref": "file://` + filepath.ToSlash(file) + `"}`:    "which is not read",
		`{"properties": {"score": {}}, "required": ["scroe"]}`: `did you mean "score"?`,
		`{"$defs": {` + doubling + `}, "$ref": "#/$defs/d40"}`: "more than 10000 fields",
	} {
		if _, err := typed.Compile(schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gives %v; want %q", schema, err, want)
		}
	}
}

func FuzzWhatIsCheckedCanBeAppended(f *testing.F) {
	s := compile(f, `{"properties": {"n": {"type": "integer", "multipleOf": 2}, "l": {"type": "array", "uniqueItems": true,
		"items": {"type": "number"}}, "s": {"type": "string"}, "any": {}}}`)

	f.Add(`{"n": 2e1, "l": [-0, 1.5], "s": "\ud800", "any": [{}]}`)
	f.Add("<think></think>```json\n[]\n```")

	f.Fuzz(func(t *testing.T, content string) {
		if checked, err := s.Check(content); err == nil {
			if err := s.Append(array.NewBuilder(memory.DefaultAllocator, s.Type()), checked); err != nil {
				t.Fatal(err)
			}
		}
	})
}
