package compat_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rowmill/rowmill/internal/compat"
)

func write(t *testing.T, name, text string) string {
	t.Helper()

	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}

	return file
}

func load(t *testing.T, name, text string) []compat.Tool {
	t.Helper()

	tools, err := compat.Load(write(t, name, text))
	if err != nil {
		t.Fatal(err)
	}

	return tools
}

func report(found []compat.Finding) string {
	var text strings.Builder
	for _, f := range found {
		fmt.Fprintln(&text, map[bool]string{true: "breaking", false: "undecided"}[f.Breaking], f)
	}

	return text.String()
}

func TestChanges(t *testing.T) {
	cases, err := txtar.ParseFile("testdata/changes.txtar")
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range cases.Files {
		t.Run(c.Name, func(t *testing.T) {
			files, want, _ := strings.Cut(string(c.Data), "finds\n")
			before, after, _ := strings.Cut(files, "=>\n")

			if strings.HasPrefix(c.Name, "value") {
				wrap := func(s string) string { return "t:\n properties:\n  v:\n   " + strings.ReplaceAll(s, "\n", "\n   ") }
				before, after = wrap(before), wrap(after)
			}

			got := report(compat.Compare(load(t, "old.yaml", before), load(t, "new.yaml", after)))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestToolsSurviveJSON(t *testing.T) {
	tools := load(t, "tools.yaml", `[{type: search, filter: "a<b"}, {name: t, parameters: {pattern: "<&>"}}]`)

	text, err := json.MarshalIndent(tools, "", " ")
	if err != nil {
		t.Fatal(err)
	}

	var back []compat.Tool
	if err := json.Unmarshal(text, &back); err != nil {
		t.Fatal(err)
	}

	if found := compat.Compare(tools, back); len(found) > 0 {
		t.Error(report(found))
	}
}

func TestTooManyAlternativesAreUndecided(t *testing.T) {
	choices := strings.Repeat(`{"anyOf": [{"minimum": 1}, {"maximum": 2}]},`, 60)
	before := load(t, "t.json", `{"allOf": [`+choices+`{}]}`)
	after := load(t, "t.json", `{"allOf": [`+choices+`{"type": "string"}]}`)

	if found := compat.Compare(before, before); len(found) > 0 {
		t.Errorf("unchanged: %s", report(found))
	}

	const want = "undecided t: the schema changed, and has too many alternatives to compare\n"
	if got := report(compat.Compare(before, after)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// There are 2^40 paths to the definition that changes.
func TestSharedDefinitionsAreComparedOnce(t *testing.T) {
	chain := func(last string) []compat.Tool {
		var defs strings.Builder
		for i := range 40 {
			fmt.Fprintf(&defs, `"%d": {"properties": {"a": {"$ref": "#/$defs/%[2]d"}, "b": {"$ref": "#/$defs/%[2]d"}}},`, i, i+1)
		}

		return load(t, "t.json", `{"$ref": "#/$defs/0", "$defs": {`+defs.String()+`"40": {"type": "`+last+`"}}}`)
	}

	if found := compat.Compare(chain("integer"), chain("number")); len(found) > 0 {
		t.Errorf("widened: %s", report(found))
	}

	if found := compat.Compare(chain("number"), chain("integer")); len(found) == 0 || !found[0].Breaking {
		t.Errorf("narrowed: %s", report(found))
	}
}
