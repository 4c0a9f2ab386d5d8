package evaluator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/evaluator"
)

const (
	code  = "name: e\nversion: 1\nkind: code\n"
	judge = "name: e\nversion: 1\nkind: llm\nrole: r\nmodel: m\n"
	human = "name: e\nversion: 1\nkind: human\n"
)

// load reads an evaluator in a new folder, which has the other files, given as names and contents in turn.
func load(t *testing.T, text string, files ...string) (*evaluator.Evaluator, error) {
	t.Helper()

	dir := t.TempDir()
	files = append(files, "e.yaml", text)

	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}

	return evaluator.Load(filepath.Join(dir, "e.yaml"))
}

func TestMistakesHaveTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"- a":                                  "1:1: an evaluator is a map",
		"name: e\nversion: 1\nkind: rule":      "3:7: an evaluator needs a `kind`",
		"name: e\nkind: human":                 `1:1: a human evaluator needs the key "version"`,
		code:                                   `1:1: a code evaluator needs the key "checks"`,
		code + "checks: [{expr: a}]\nrole: r":  `5:1: a code evaluator has no key "role"`,
		code + "checks: [{name: a}]":           "4:10: a check needs `expr`",
		code + "checks: [{expr: a, of: b}]":    "4:24: `of` is for a schema or patterns",
		code + "checks: [{expr: a, env: B}]":   "4:10: `files`, `env`",
		code + "checks: [{must_match: '('}]":   "4:23: the pattern is not RE2",
		code + "checks: [{must_match: ['']}]":  "4:24: the pattern is empty",
		code + "checks: [{calls: {}}]":         "4:11: `calls` needs",
		code + "checks: [{schema: {typ: a}}]":  "4:11: cannot use the schema",
		code + "checks: [{schema_file: none}]": "4:24: open ",
		judge + "prompt_file: blank.txt":       "6:14: blank.txt is empty",
		judge + "max_turns: 3":                 `6:1: an llm evaluator has no key "max_turns"`,
		judge + "layer: review":                "6:8: the layer review is for human evaluators",
		judge + "allow_gaps: [missing_reslt]":  `6:14: no kind of gap "missing_reslt"; did you mean "missing_result"?`,
		judge + "request_args: {model: other}": `6:1: the field "model"`,
		human + "safety: true":                 "4:9: a safety rule must see every row",
		human + "rates: {medium: 10}":          "4:17: ",

		code + "checks: [{expr: a, command: b}]":                  "4:17: a check cannot have both `command` and `expr`",
		code + "checks: [{command: a, files: none}]":              "4:30: open ",
		code + "safety: true\nchecks: {expr: a, partial: true}":   "5:28: a safety rule is kept or broken",
		code + "checks: [{calls: {forbidden: a, ordered: true}}]": "4:42: `ordered` needs",
	} {
		if _, err := load(t, text, "blank.txt", " \n"); err == nil || !strings.Contains(err.Error(), "e.yaml:"+want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}

func TestTheHashCoversWhatDecidesVerdicts(t *testing.T) {
	hash := func(text string, files ...string) string {
		e, err := load(t, text, files...)
		if err != nil {
			t.Fatal(err)
		}

		return e.SHA256
	}

	const (
		prompted = judge + "prompt_file: p.txt"
		command  = code + "checks: [{command: [sh, check.sh, state.db], files: lib.txt}]"
		schema   = code + "checks: [{schema_file: s.json}]"
	)

	ran := func(script, state, library string) string {
		return hash(command, "check.sh", script, "state.db", state, "lib.txt", library)
	}

	for name, test := range map[string]struct {
		a, b string
		same bool
	}{
		"layout":  {hash(human), hash("\ufeff# why\r\n{kind: human, version: 1, name: 'e'}\r\n"), true},
		"editor":  {hash(prompted, "p.txt", "a\nb"), hash(prompted, "p.txt", "\ufeffa\r\nb\r\n"), true},
		"windows": {ran("a\n", "b", "c\n"), ran("a\r\n", "b", "c\r\n"), true},
		"state":   {ran("a", "b", "c"), ran("a", "x", "c"), true},
		"script":  {ran("a", "b", "c"), ran("x", "b", "c"), false},
		"library": {ran("a", "b", "c"), ran("a", "b", "x"), false},
		"prompt":  {hash(prompted, "p.txt", "a"), hash(prompted, "p.txt", "b"), false},
		"schema":  {hash(schema, "s.json", `{"type":"object"}`), hash(schema, "s.json", `{"type":"array"}`), false},
		"model":   {hash(judge), hash(strings.Replace(judge, "model: m", "model: n", 1)), false},
	} {
		if (test.a == test.b) != test.same {
			t.Errorf("%s: the hashes are %s and %s", name, test.a, test.b)
		}
	}
}

func TestUsualLayers(t *testing.T) {
	for text, want := range map[string]string{
		code + "checks: [{expr: a}]": "rules", judge: "quality", judge + "safety: true": "rules", human: "review",
	} {
		if e, err := load(t, text); err != nil || e.Layer != want {
			t.Errorf("%s\ngives %+v, %v", text, e, err)
		}
	}
}

// results are written as LAYER:VERDICT. The layer "safety" stands for a safety rule.
func results(text string) (all []evaluator.Result) {
	for word := range strings.FieldsSeq(text) {
		layer, verdict, _ := strings.Cut(word, ":")
		all = append(all, evaluator.Result{
			Layer: strings.Replace(layer, "safety", "rules", 1), Verdict: verdict, Safety: layer == "safety",
		})
	}

	return all
}

func TestLayersDecide(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "undeterminable",
		"rules:pass quality:pass":                "pass",
		"quality:pass quality:pass quality:fail": "fail",
		"rules:partial quality:pass":             "partial",
		"quality:partial quality:undeterminable": "undeterminable",
		"rules:undeterminable quality:fail":      "fail",
		"rules:fail review:pass":                 "fail",
		"rules:undeterminable review:pass":       "undeterminable",
		"rules:pass quality:fail review:pass":    "pass",
		"quality:pass review:pass review:fail":   "fail",
		"quality:pass review:undeterminable":     "undeterminable",
		"quality:fail review:undeterminable":     "fail",
	} {
		if got := evaluator.Decide(results(text)); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestViolationsAreCountedOrUnknown(t *testing.T) {
	const unknown = -1

	for text, want := range map[string]int64{
		"rules:fail safety:pass":            0,
		"safety:fail safety:fail":           2,
		"safety:fail safety:undeterminable": 1,
		"safety:pass safety:undeterminable": unknown,
		"rules:pass quality:pass":           unknown,
		"safety:partial":                    unknown,
	} {
		if got := evaluator.Violations(results(text)); (got == nil) != (want == unknown) || got != nil && *got != want {
			t.Errorf("%s gives %v, want %d", text, got, want)
		}
	}
}
