package specs_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/specs"
)

// The values follow from the YAML specification. The parser that reads them can be replaced only by one as exact.
func TestTextIsReadExactly(t *testing.T) {
	for written, want := range map[string]string{
		"007":                            "007",
		"no":                             "no",
		"1.10":                           "1.10",
		"2024-01-02":                     "2024-01-02",
		"<<":                             "<<",
		`"null"`:                         "null",
		"!!str null":                     "null",
		"~":                              "",
		"x#y #z":                         "x#y",
		"x\ty":                           "x\ty",
		"x\n  y\n\n  z":                  "x y\nz",
		"select a\n  - b":                "select a - b",
		"'it''s\n  \\d'":                 `it's \d`,
		"\"x\\\n   y\"":                  "xy",
		`"\x41\u00e9\U0001F600\/\t"`:     "Aé😀/\t",
		"|\n  # kept\n  x\n# not":        "# kept\nx\n",
		"|\r\n  x\r\n  y\r\n":            "x\ny\n",
		"|-\n  x  \n  y  \n":             "x  \ny  ",
		"|+\n  x\n\n":                    "x\n\n",
		"|2\n    x\n  y\n":               "  x\ny\n",
		">\n  x\n  y\n\n  z\n    w\n  q": "x y\nz\n  w\nq",
	} {
		if got := parse(t, "name: a\nsteps: [{uses: m}]\nowner: "+written).Owner; got != want {
			t.Errorf("%q was read as %q, want %q", written, got, want)
		}
	}
}

func TestJSON(t *testing.T) {
	spec := parse(t, strings.Join([]string{
		`{`,
		`	"name": "a", "version": 2, "description": null,`,
		`	"owner": "\ud83d\ude00 \u00e9 \\ud83d \/ ` + "\u0085 \u2028" + ` null",`,
		`	"params": {"seed": 9007199254740993, "on": true, "e": "é"}, "steps": [{"uses": "m"}]`,
		`}`,
	}, "\r\n"))

	if want := "😀 é \\ud83d / \u0085 \u2028 null"; spec.Owner != want {
		t.Errorf("owner %q, want %q", spec.Owner, want)
	}

	if spec.Params["seed"] != "9007199254740993" || spec.Params["on"] != "true" || spec.Version != 2 {
		t.Errorf("params %v, version %d", spec.Params, spec.Version)
	}

	if got, want := spec.Steps[0].UsesAt, at(4, 81); got != want {
		t.Errorf("uses is at %v, want %v", got, want)
	}
}

var syntaxCases = map[string]string{
	"":                        "1:1: the file is empty",
	"# only a comment\n":      "1:1: the file is empty",
	"- uses: m":               "1:1: a spec is a map with a name and steps, not a list",
	"a: b\n---\nc: d":         "3:1: a second document starts here",
	"a: b\né: caf\xe9":        "2:7: byte 0xe9 is not text",
	"a\x00:\x00":              "1:2: byte 0x00 is not text",
	"a: {b: ${x}}":            `1:9: inside {…}, put a value that has ${…} in quotes`,
	"é: [x, ./${x}/y]":        `1:11: inside […], put a value that has ${…} in quotes`,
	"a: {b: c[1]}":            `1:9: unexpected "["`,
	"a: {b: c\nd: e":          `2:2: the "}" that closes the "{" on line 1`,
	`{"a": 1 "b": 2}`:         `1:12: expected "," or "}"`,
	"a:\n\tb: c":              "2:1: indented with a tab",
	"a:\r  b: c\r\td: e":      "3:1: indented with a tab",
	"a:\n  - b\n c: d":        "3:2: check its indentation",
	"a:\n  - b: 1\n  c: d":    "3:3: check its indentation",
	"a: x\n  b: y":            "2:4: check the line's indentation",
	"a: x: y":                 `1:5: a value that has ": " in quotes`,
	`a: "x" = 1`:              "1:8: put the whole value in quotes",
	"a: b\nc:d\n":             "2:1: a colon needs a space after it",
	"a: \"b\nc: d\n":          "1:4: this quote is never closed",
	`a: "C:\data"`:            `1:7: write \\, or use single quotes`,
	`a: "C:\Users"`:           `1:9: write \\, or use single quotes`,
	`a: "\ud83d\ude00"`:       "1:7: write the character itself",
	"a: *.jsonl":              "1:4: put a value that starts with * in quotes",
	"a:\u00a0b\nc: d":         "1:3: a no-break space",
	"```yaml\na: b\n```":      "1:1: a Markdown fence",
	"a: @x":                   `1:4: cannot start with "@"`,
	"a: - b":                  `1:4: cannot start with "-"`,
	"a: > 3":                  "1:4: start a block of text on the next line",
	"%YAML 1.2\n---\na: b":    "1:1: takes no %YAML line",
	"%TAG\n---\na: b":         "1:5: not valid YAML: ",
	"a: b\n---\nc: [d\ne: f:": `4:2: closes the "[" on line 3`,
}

func TestSyntaxErrorsSayWhatToChange(t *testing.T) {
	for text, want := range syntaxCases {
		t.Run(text, func(t *testing.T) {
			spec, problems := specs.Parse("s.yaml", []byte(text), specs.Values{})
			wantProblems(t, problems, want)

			if spec != nil {
				t.Error("got a spec")
			}
		})
	}
}

// FuzzParse checks that no text makes the package panic, or refuse a spec without saying where and why.
func FuzzParse(f *testing.F) {
	f.Add(whole)
	f.Add(stepWith(everyOption))

	for text := range syntaxCases {
		f.Add(text)
	}

	for _, c := range structureCases {
		f.Add(c.text)
	}

	f.Fuzz(func(t *testing.T, text string) {
		spec, problems := specs.Parse("s.yaml", []byte(text), specs.Values{})
		if spec == nil {
			if len(problems) == 0 {
				t.Fatal("neither a spec nor a problem")
			}

			spec = &specs.Spec{}
		}

		for _, step := range spec.Steps {
			_, found := step.Decode(&kitchen{})
			problems = append(problems, found...)

			if at := step.Locate("rules.0.fraction"); at.Line < 1 || len(step.Fingerprint()) != 64 {
				t.Errorf("step %q: option at %v, fingerprint %q", step.ID, at, step.Fingerprint())
			}
		}

		for _, p := range problems {
			if p.File != "s.yaml" || p.Line < 1 || p.Column < 1 || p.Message == "" {
				t.Errorf("incomplete problem: %#v", p)
			}
		}
	})
}
