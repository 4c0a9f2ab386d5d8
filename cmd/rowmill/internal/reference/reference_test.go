package reference_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/reference"
	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

type noOptions struct{}

func (*noOptions) Plan(context.Context, dag.Planner) (dag.Shape, error) { return nil, nil }

type grindOptions struct {
	noOptions

	Where  specs.Expr `spec:"where,required" doc:"Rows such as <a> | *."`
	Grade  string     `spec:"grade" enum:"fine,medium,coarse" doc:"How fine."`
	Passes int        `spec:"passes" min:"1" max:"1000000"`
	Labels []string   `spec:"labels" pattern:"a|b"`
	Sieves []struct {
		Mesh float64 `spec:"mesh,required" min:"0.5" doc:"In millimeters."`
	} `spec:"sieves" doc:"Applied in order."`
}

func grind() dag.Module {
	return dag.Module{
		Name:    "grind",
		Summary: "Grinds rows.",
		Doc:     "\nAdds `flour`.\n",
		Example: "where: |\n  n > 1\n\n  or n < 0\ngrade: coarse\n",
		Options: func() dag.Options { return &grindOptions{Grade: "fine", Passes: 2, Labels: []string{"a", "b"}} },
	}
}

func well() dag.Module {
	return dag.Module{
		Name:    "well",
		Summary: "Draws rows.",
		Inputs:  dag.None,
		Options: func() dag.Options { return &noOptions{} },
	}
}

func registry(t *testing.T) *dag.Registry {
	t.Helper()

	r, err := dag.NewRegistry([]dag.Module{well(), grind()})
	if err != nil {
		t.Fatal(err)
	}

	return r
}

func wantText(t *testing.T, got, want string) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestList(t *testing.T) {
	var out strings.Builder

	reference.List(&out, registry(t))
	wantText(t, out.String(), "well   Draws rows.\ngrind  Grinds rows.\n")
}

func TestPage(t *testing.T) {
	var out strings.Builder

	reference.Page(&out, well())
	wantText(t, out.String(), "well: Draws rows.\n\nExample:\n  - uses: well\n")

	out.Reset()
	reference.Page(&out, grind())
	wantText(t, out.String(), backticks(`grind: Grinds rows.

Adds 'flour'.

Options:
  where        SQL; required
               Rows such as <a> | *.
  grade        fine, medium or coarse; default fine
               How fine.
  passes       whole number, from 1 to 1000000; default 2
  labels       list of text, matching a|b; default ["a","b"]
  sieves       list of maps of options
               Applied in order.
  sieves.mesh  number, at least 0.5; required
               In millimeters.

Example:
  - uses: grind
    with:
      where: |
        n > 1

        or n < 0
      grade: coarse
`))
}

func TestMarkdown(t *testing.T) {
	_, got, _ := strings.Cut(string(reference.Markdown(registry(t))), "| Module | What it does |\n")

	wantText(t, got, backticks(`|---|---|
| ['well'](#well) | Draws rows. |
| ['grind'](#grind) | Grinds rows. |

## well

Draws rows.

'''yaml
- uses: well
'''

## grind

Grinds rows.

Adds 'flour'.

| Option | Takes | Default | Meaning |
|---|---|---|---|
| 'where' | SQL | required | Rows such as \<a> \| \*. |
| 'grade' | 'fine', 'medium' or 'coarse' | 'fine' | How fine. |
| 'passes' | whole number, from 1 to 1000000 | '2' |  |
| 'labels' | list of text, matching 'a\|b' | '["a","b"]' |  |
| 'sieves' | list of maps of options |  | Applied in order. |
| 'sieves.mesh' | number, at least 0.5 | required | In millimeters. |

'''yaml
- uses: grind
  with:
    where: |
      n > 1

      or n < 0
    grade: coarse
'''
`))
}

// backticks lets a raw string hold them.
func backticks(text string) string {
	return strings.ReplaceAll(text, "'", "`")
}

func TestTheExampleIsAStep(t *testing.T) {
	text := "name: a\nsteps:\n" + reference.Describe(grind()).Example

	spec, problems := specs.Parse("s.yaml", []byte(text), specs.Values{})
	if len(problems) > 0 {
		t.Fatal(problems)
	}

	var options grindOptions
	if _, problems := spec.Steps[0].Decode(&options); len(problems) > 0 {
		t.Fatal(problems)
	}

	wantText(t, options.Where.SQL, "n > 1\n\nor n < 0\n")
}

func TestEntryAsJSON(t *testing.T) {
	text, err := json.Marshal([]reference.Entry{reference.Describe(well()), reference.Describe(grind())})
	if err != nil {
		t.Fatal(err)
	}

	wantText(t, gjson.GetBytes(text, "0").Raw,
		`{"name":"well","summary":"Draws rows.","doc":"","inputs":"none","options":[],"example":"- uses: well\n"}`)
	wantText(t, gjson.GetBytes(text, "1.options.2").Raw,
		`{"name":"passes","type":"whole number","required":false,"default":2,"min":1,"max":1000000,"doc":""}`)
}

func TestSchema(t *testing.T) {
	text, err := reference.Schema(registry(t))
	if err != nil {
		t.Fatal(err)
	}

	wantText(t, gjson.GetBytes(text, `definitions.with\.well.description`).String(), "Draws rows.")
	wantText(t, gjson.GetBytes(text, `definitions.with\.grind.properties.grade.default`).String(), "fine")
}
