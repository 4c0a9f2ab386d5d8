package scan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
)

type object = map[string]any

func equal(t *testing.T, want, got any) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestColumn(t *testing.T) {
	mill := milltest.New(t)
	run, _ := mill.Through([]object{
		{"k": "1", "code": "x = 1\né = eval(y)\n", "path": "a.py"},
		{"k": "2", "code": "package p\nfunc {", "path": "go"},
		{"k": "3", "code": "see wiki.acme.net", "path": nil},
		{"k": "4", "code": nil, "path": "a.py"},
		{"k": "5", "code": strings.Repeat("x = 1\n", 400_000), "path": "a.py"},
	}, `- {uses: scan, with: {text: code, language: path, internal_hosts: [acme.net], output: s}}`)

	equal(t, []object{
		{"counts": []any{0.0, 0.0, 1.0, 0.0, 0.0}, "parses": true, "absent": false},
		{"counts": []any{0.0, 0.0, 0.0, 0.0, 1.0}, "parses": false, "absent": false},
		{"counts": []any{0.0, 1.0, 0.0, 0.0, 0.0}, "parses": nil, "absent": false},
		{"counts": []any{nil, nil, nil, nil, nil}, "parses": nil, "absent": true},
	}, mill.SQL(`
		SELECT [s.secrets, s.internal_hosts, s.vulnerabilities, s.weakened_tests, s.syntax_errors] AS counts,
			s.parses AS parses, s IS NULL AS absent
		FROM "out" ORDER BY k`))

	equal(t, []object{{
		"kind": "vulnerability", "rule": "eval", "line": 2.0, "column": 5.0, "message": nil, "call": nil,
		"argument": nil, "detail": "text that is not constant is run as code",
	}}, mill.SQL(`SELECT unnest(s.findings[1]) FROM "out" WHERE k = '1'`))

	if drops := mill.Drops(run); len(drops) != 1 || drops[0].Reason != "code_too_large" {
		t.Errorf("got %v", drops)
	}
}

func TestWaysToGiveTheLanguage(t *testing.T) {
	mill := milltest.New(t)
	run, _ := mill.Through([]object{{"k": "1", "text": "ls -l *", "main": object{"py": "shell"}}}, `
		- {uses: scan, with: {text: text, language: python, output: a}}
		- {uses: scan, with: {text: text, language: text, output: b}}
		- {uses: scan, with: {text: text, language: src/app.py, output: c}}
		- {uses: scan, with: {text: text, language: main.py, output: d}}
		- {uses: scan, with: {text: text, language: "'run' || '.sh'", output: e}}
		- {uses: scan, with: {text: text, language: bash, output: f}}
		- {uses: scan, with: {text: text, language: javascript, output: g}}`)

	if warned := fmt.Sprint(run.Warnings); strings.Count(warned, "only searched for patterns") != 1 {
		t.Errorf("got %s", warned)
	}

	equal(t, []object{{"all": []any{false, nil, false, true, true, true, nil}}},
		mill.SQL(`SELECT [a.parses, b.parses, c.parses, d.parses, e.parses, f.parses, g.parses] AS "all" FROM "out"`))
}

func TestTrajectoriesKeepTheSecretsThatTheirReaderRemoved(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3", 12)
	arguments, _ := json.Marshal(object{"path": "a.py", "content": "KEY = '" + key + "'\n"})

	mill := milltest.New(t)
	mill.Run(fmt.Sprintf(`
		- {uses: read_chats, with: {path: %q}}
		- {uses: scan}
		- {uses: dataset, with: {name: out}}`, mill.JSONL([]object{{"messages": []object{
		{"role": "user", "content": "Use " + key},
		{"role": "assistant", "tool_calls": []object{
			{"id": "1", "function": object{"name": "write_file", "arguments": string(arguments)}},
		}},
		{"role": "tool", "tool_call_id": "1", "content": key},
	}}})))

	equal(t, []object{{"n": 1.0, "parses": true, "message": 1.0, "call": 0.0, "argument": "content"}}, mill.SQL(`
		SELECT n, parses, f.message, f.call, f.argument
		FROM (SELECT scan.secrets AS n, scan.parses AS parses, scan.findings[1] AS f FROM "out")`))
}

func TestMistakes(t *testing.T) {
	for with, want := range map[string]string{
		`{}`:                      "text must say what to scan",
		`{text: "[k]"}`:           "a list or a struct",
		`{text: k, output: _id}`:  "other than _id",
		`{text: k, language: pi}`: "pi",
		`{text: k, output: K}`:    "differs only in case",
		`{text: k, internal_hosts: ["https://a.b"]}`: "is no domain",
	} {
		mill := milltest.New(t)

		_, err := mill.Try(mill.Around([]object{{"k": "1"}}, `- {uses: scan, with: `+with+`}`))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", with, err)
		}
	}
}
