package specs_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/specs"
)

type templated struct {
	Args specs.JSON `spec:"template_args"`
	Date string     `spec:"date"`
}

func TestJSONKeepsOrderAndTypes(t *testing.T) {
	for with, want := range map[string]string{
		`null`:                      ``,
		`{}`:                        `{}`,
		`{z: true, a: False, n: ~}`: `{"z":true,"a":false,"n":null}`,

		`{a: [1, 1.0, -.5, +2., 1e3, 10_000, 007]}`: `{"a":[1,1.0,-0.5,2.0,1000.0,10000,7]}`,
		`{a: 123456789012345678901234567890}`:       `{"a":123456789012345678901234567890}`,
		`{a: ["1", 'true', "null", "no", !!str 2]}`: `{"a":["1","true","null","no","2"]}`,
		`{1: 2026-01-31, b: "<é>\n", c: ""}`:        `{"1":"2026-01-31","b":"<é>\n","c":""}`,
		`{a: &m {y: 1, x: [null]}, b: {<<: *m}}`:    `{"a":{"y":1,"x":[null]},"b":{"y":1,"x":[null]}}`,

		`{a: "${n}", b: !!str "${n}", c: "${n}0", d: "$${n}"}`: `{"a":8,"b":"8","c":"80","d":"${n}"}`,
	} {
		var options templated

		_, problems := parse(t, stepWith("{template_args: "+with+"}")).Steps[0].Decode(&options)
		wantProblems(t, problems)

		if options.Args.Text != want || options.Args.Given() != (want != "") {
			t.Errorf("%s: got %s, want %s", with, options.Args.Text, want)
		}
	}
}

func TestJSONInASpecThatIsJSON(t *testing.T) {
	const args = `{"b":false,"a":"false","c":1.0,"d":"1","e":null}`

	var options templated

	spec := parse(t, `{"name": "a", "steps": [{"uses": "m", "with": {"template_args": `+args+`}}]}`)
	_, problems := spec.Steps[0].Decode(&options)
	wantProblems(t, problems)

	if options.Args.Text != args {
		t.Errorf("got %s", options.Args.Text)
	}
}

func TestJSONMistakes(t *testing.T) {
	for with, want := range map[string]string{
		`think`:        `"template_args" must be a map of any values, not "think"`,
		`[a]`:          `"template_args" must be a map of any values, not a list`,
		`{think: no}`:  `"template_args.think" is "no"; write true or false`,
		`{a: [1e999]}`: `"template_args.a.0" is too large`,
		`{a: one, b}`:  `"b" in "template_args" has no value`,
	} {
		_, problems := parse(t, stepWith("{template_args: "+with+"}")).Steps[0].Decode(&templated{})
		if len(problems) != 1 || !strings.HasPrefix(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %s", with, problems, want)
		}
	}
}

func TestAnUnquotedDateIsText(t *testing.T) {
	var options templated

	_, problems := parse(t, stepWith("{date: 2026-01-31}")).Steps[0].Decode(&options)
	wantProblems(t, problems)

	if options.Date != "2026-01-31" {
		t.Errorf("got %q", options.Date)
	}
}

func TestJSONThatDiffersHashesDifferently(t *testing.T) {
	hashes, fingerprints := map[string]bool{}, map[string]bool{}

	for _, args := range []string{
		`{}`, `{a: null}`, `{a: 8}`, `{a: "8"}`, `{a: 8.0}`, `{a: x, b: y}`, `{b: y, a: x}`,
		`{a: [{c: true, d: x}]}`, `{a: [{c: "true", d: x}]}`, `{a: [{d: x, c: true}]}`,
	} {
		spec := parse(t, stepWith("{template_args: "+args+"}"))
		if hashes[spec.SHA256] || fingerprints[spec.Steps[0].Fingerprint()] {
			t.Errorf("%s hashes like an earlier map", args)
		}

		hashes[spec.SHA256], fingerprints[spec.Steps[0].Fingerprint()] = true, true
	}
}

func TestTheHashOfJSONIsPinned(t *testing.T) {
	const canonical = "d4:name1:a5:stepsld4:uses1:m4:withd6:x_argsd1:zb1:11:y1:11:xn1:w3:loweeeee"

	spec := parse(t, `{name: a, steps: [{uses: m, with: {x_args: {z: 1, y: "1", x: null, w: 'low'}}}]}`)
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte(canonical))); spec.SHA256 != want {
		t.Errorf("got %s, want %s", spec.SHA256, want)
	}
}

func TestJSONIsDescribed(t *testing.T) {
	if got := specs.Describe(&templated{})[0]; got.Type != "map of any values" || got.Default != nil {
		t.Errorf("got %+v", got)
	}

	if _, err := specs.JSONSchema([]specs.Module{{Name: "m", Options: &templated{}}}); err != nil {
		t.Error(err)
	}

	misnamed := &struct {
		Args specs.JSON `spec:"variables"`
	}{}

	_, err := specs.JSONSchema([]specs.Module{{Name: "m", Options: misnamed}})
	if err == nil || !strings.Contains(err.Error(), "must be schema or end in _args") {
		t.Errorf("an option that the hash would not keep whole gave %v", err)
	}
}
