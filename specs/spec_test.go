package specs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/rowmill/rowmill/specs"
)

const whole = `name: support-sft
version: 3
description: Chats about ${topic}
owner: data team
params:
  topic: refunds
steps:
  - uses: read
  - uses: filter
    on_error: fail
  - id: small
    uses: filter
    from: read
  - {uses: filter, from: [small, filter], on_error: drop}
`

func at(line, column int) specs.Pos {
	return specs.Pos{File: "s.yaml", Line: line, Column: column}
}

func parse(t *testing.T, text string) *specs.Spec {
	t.Helper()

	spec, problems := specs.Parse("s.yaml", []byte(text), specs.Values{})
	if len(problems) > 0 {
		t.Fatalf("problems:\n%v\nin:\n%s", problems, text)
	}

	return spec
}

// wantProblems checks that there is one problem for each want, which is "LINE:COLUMN: " and then a part of the message.
func wantProblems(t *testing.T, got specs.Problems, want ...string) {
	t.Helper()

	if len(got) != len(want) {
		t.Fatalf("got:\n%v\nwant:\n%s", got, strings.Join(want, "\n"))
	}

	for i, problem := range got {
		place, phrase, _ := strings.Cut(want[i], ": ")
		if problem.Pos.String() != "s.yaml:"+place || !strings.Contains(problem.Message, phrase) {
			t.Errorf("got  %v\nwant s.yaml:%s", problem, want[i])
		}
	}
}

func TestParse(t *testing.T) {
	want := &specs.Spec{
		File:        "s.yaml",
		Name:        "support-sft",
		Version:     3,
		VersionAt:   at(2, 1),
		Description: "Chats about refunds",
		Owner:       "data team",
		Params:      map[string]string{"topic": "refunds"},
		Steps: []*specs.Step{
			{ID: "read", Uses: "read", At: at(8, 5), UsesAt: at(8, 11)},
			{ID: "filter", Uses: "filter", At: at(9, 5), UsesAt: at(9, 11), FailOnError: true},
			{
				ID: "small", Uses: "filter", At: at(11, 5), UsesAt: at(12, 11),
				From: []specs.StepRef{{ID: "read", At: at(13, 11)}},
			},
			{
				ID: "filter_3", Uses: "filter", At: at(14, 5), UsesAt: at(14, 12),
				From: []specs.StepRef{{ID: "small", At: at(14, 27)}, {ID: "filter", At: at(14, 34)}},
			},
		},
	}

	encode := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(whole)
		if err != nil {
			t.Fatal(err)
		}

		return text
	}

	want.SHA256 = parse(t, whole).SHA256

	for name, text := range map[string]string{
		"plain":               whole,
		"BOM":                 "\ufeff" + whole,
		"CRLF":                strings.ReplaceAll(whole, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(whole, "\n", "\r"),
		"no last line end":    strings.TrimSpace(whole),
		"empty last document": whole + "---\n",
		"UTF-16LE":            encode(unicode.LittleEndian),
		"UTF-16BE":            encode(unicode.BigEndian),
	} {
		unexported, standIn := cmpopts.IgnoreUnexported(specs.Step{}), cmpopts.IgnoreFields(specs.Spec{}, "Window")
		if diff := cmp.Diff(want, parse(t, text), unexported, standIn); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestVersionIsOneByDefault(t *testing.T) {
	if got := parse(t, "name: a\nsteps: [{uses: m}]").Version; got != 1 {
		t.Errorf("version %d", got)
	}
}

var structureCases = []struct {
	text string
	want []string
}{
	{"version: 2", []string{`1:1: needs the key "name"`, `1:1: needs the key "steps"`}},
	{"name: a\nstep: [{uses: m}]", []string{`2:1: no key "step"; did you mean "steps"?`}},
	{"name: ../a\nversion: 0\nsteps: []", []string{`1:7: "name" must match`, `2:10: at least 1`, `3:8: is empty`}},
	{"name: a\nversion: 1.5\nsteps: [{uses: m}]", []string{`2:10: must be a whole number, not "1.5"`}},
	{"name: a\nsteps:\n  uses: m", []string{`3:3: "steps" must be a list`}},
	{"name: a\nsteps:\n- m\n-\n- [m]", []string{`3:3: such as "uses: MODULE"`, `4:2: not null`, `5:3: not a list`}},
	{"name: a\nsteps:\n- id: x\n- id: y", []string{`3:3: needs the key "uses"`, `4:3: needs the key "uses"`}},
	{"name: a\nsteps:\n- use: m", []string{`3:3: did you mean "uses"?`}},
	{"name: a\nsteps:\n- uses: m\n  where: x", []string{`4:3: no key "where"; a module's options go under "with"`}},
	{"name: a\nsteps:\n- uses: m\n  with: [x]", []string{`4:9: "with" must be a map of options, not a list`}},
	{"name: a\nsteps:\n- uses: m\n  from: []", []string{`4:9: "from" is empty`}},
	{"name: a\nsteps:\n- uses: m\n  from: {a: b}", []string{`4:9: "from" must be a step id, not a map`}},
	{"name: a\nsteps:\n- uses: m\n  on_error: fial", []string{`4:13: did you mean "fail"?`}},
	{"name: a\nsteps:\n- {id: my-step, uses: m}", []string{`3:8: "id" must match`}},
	{"name: a\nsteps:\n- uses: m\n- {id: M, uses: n}", []string{`4:3: the step on line 3 has the id "m" already`}},
	{"name: a\nsteps:\n- {id: m_2, uses: m}\n- uses: m", []string{`4:3: has the id "m_2" already`}},
	{"name: a\nname: b\nsteps: [{uses: m}]", []string{`2:1: "name" is here twice; the first is on line 1`}},
	{`{"name": "a", "steps": [{"uses": "m", "uses": "n"}]}`, []string{`1:39: "uses" is here twice`}},
	{"name: a\nsteps: [{uses: m}]\nowner: {{ x }}", []string{`3:8: must be text`, `3:9: a key must be text`}},
	{"name: a\nsteps: [{uses: m}]\nowner: != x", []string{`3:8: reads "!=" as a tag`}},
	{"name: a\nsteps: [{uses: m}]\nowner: ! x", []string{`3:8: reads "!" as a tag`}},
	{"name: a\nsteps: [{uses: m}]\nowner: !!binary eA==", []string{`3:8: as a tag`}},
	{"name: a\nsteps: [{uses: m, <<: x}]", []string{`2:23: << merges a map or a list of maps, not "x"`}},
	{"name: a\nsteps: [{uses: m, with: &w {x: *w}}]", []string{`2:32: the alias *w is inside the value`}},
}

func TestMistakesInTheStructure(t *testing.T) {
	for _, c := range structureCases {
		t.Run(c.text, func(t *testing.T) {
			spec, problems := specs.Parse("s.yaml", []byte(c.text), specs.Values{})
			wantProblems(t, problems, c.want...)

			if spec == nil {
				t.Error("no spec beside the problems")
			}
		})
	}
}

func TestMistakesLeaveTheOtherStepsUsable(t *testing.T) {
	spec, problems := specs.Parse("s.yaml", []byte(`name: a
steps:
  - {id: my-step, uses: m, where: x}
  - {uses: m, with: {where: "${nothing}"}}
  - {uses: m, with: {where: x}}
`), specs.Values{})
	wantProblems(t, problems, `3:10: "id" must match`, `3:28: under "with"`, `4:29: no param "nothing"`)

	for i, want := range []specs.Problems{problems[:2], problems[2:], nil} {
		var options struct {
			Where specs.Expr `spec:"where,required"`
		}

		_, got := spec.Steps[i].Decode(&options)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("step %d (-want +got):\n%s", i, diff)
		}
	}

	if got := spec.Steps[0].ID; got != "my-step" {
		t.Errorf("a refused id became %q, so a `from` that names it would be a second problem", got)
	}
}

func TestAliasesAndMergeKeys(t *testing.T) {
	spec := parse(t, `name: a
steps:
  - {uses: m, with: &first {a: &one 1, b: 1}}
  - {uses: m, with: &second {b: 2, c: 2}}
  - {uses: m, with: {a: 3, <<: [*first, *second], d: *one}}
  - {uses: m, with: {<<: *second, b: null}}
`)

	type options struct {
		A int `spec:"a"`
		B int `spec:"b"`
		C int `spec:"c"`
		D int `spec:"d"`
	}

	for i, want := range []options{{A: 1, B: 1}, {B: 2, C: 2}, {A: 3, B: 1, C: 2, D: 1}, {C: 2}} {
		var got options
		if _, problems := spec.Steps[i].Decode(&got); len(problems) > 0 || got != want {
			t.Errorf("step %d: got %+v, want %+v; problems: %v", i, got, want, problems)
		}
	}
}

func TestAliasesCannotGrowWithoutEnd(t *testing.T) {
	var text strings.Builder

	text.WriteString("a0: &a0 x\n")

	for i := range 64 {
		fmt.Fprintf(&text, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}

	_, problems := specs.Parse("s.yaml", []byte(text.String()), specs.Values{})
	wantProblems(t, problems, "1:1: aliases make this spec too large")
}

func TestProblemsReadInFileOrderWithoutRepeats(t *testing.T) {
	var problems specs.Problems

	if err := problems.Err(); err != nil {
		t.Errorf("no problems gave %v", err)
	}

	problems.Addf(at(10, 1), "late")
	problems.Addf(at(2, 5), "early %d", 1)
	problems.Addf(at(10, 1), "late")

	if got, want := problems.Err().Error(), "s.yaml:2:5: early 1\ns.yaml:10:1: late"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
