package specs_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/specs"
)

// withParams puts the params on line 3 and the owner's value at 4:8.
func withParams(params, owner string) []byte {
	return []byte("name: a\nsteps: [{uses: m}]\nparams: " + params + "\nowner: " + owner)
}

func TestParams(t *testing.T) {
	const params = `{n: 007, root: /data, out: "${root}/$${n}", empty: "", must: }`

	for _, c := range []struct {
		written string
		set     map[string]string
		want    string
	}{
		{"${n}", nil, "007"},
		{"a${n}${empty}b${n}", nil, "a007b007"},
		{"|\n  x\n  ${n}\n", nil, "x\n007\n"},
		{"$${n} $${ $$ $n {n} $", nil, "${n} ${ $$ $n {n} $"},
		{"${out}", nil, "/data/${n}"},
		{"${out}", map[string]string{"root": "s3://b"}, "s3://b/${n}"},
		{"${n}", map[string]string{"n": "${root} $${"}, "${root} $${"},
		{"${n}", map[string]string{"n": "null"}, "null"},
		{"${n}", map[string]string{"n": "x\nname: b # '\"}"}, "x\nname: b # '\"}"},
	} {
		set := map[string]string{"must": "given"}
		maps.Copy(set, c.set)

		spec, problems := specs.Parse("s.yaml", withParams(params, c.written), specs.Values{Params: set})
		wantProblems(t, problems)

		if spec.Owner != c.want {
			t.Errorf("%q with %v gave %q, want %q", c.written, c.set, spec.Owner, c.want)
		}
	}
}

func TestParamsAreRecordedAsResolved(t *testing.T) {
	given := specs.Values{Params: map[string]string{"b": "3"}}

	spec, problems := specs.Parse("s.yaml", withParams(`{a: "${b}!", b: 1, c: 2}`, "x"), given)
	wantProblems(t, problems)

	if diff := cmp.Diff(map[string]string{"a": "3!", "b": "3", "c": "2"}, spec.Params); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMistakesInParams(t *testing.T) {
	for _, c := range []struct {
		params, owner string
		set           map[string]string
		want          []string
	}{
		{"{least: 1}", "${laest}", nil, []string{`4:8: no param "laest"; did you mean "least"?`}},
		{"{}", "${a} ${b} ${a}", nil, []string{`4:8: no param "a"; declare it`, `4:8: no param "b"`}},
		{"{a: 1}", "${a:-2}", nil, []string{`4:8: write $${ for a plain ${`}},
		{"{a: 1}", "x ${a", nil, []string{`4:8: "${a" has no closing }`}},
		{"{a: }", "${a}", nil, []string{`3:10: param "a" has no default; give it with --set a=VALUE`}},
		{"{a: [1]}", "${a}", nil, []string{`3:10: param "a" must be one value, not a list`}},
		{"{a.b: 1}", "x", nil, []string{`3:10: needs a name of letters`}},
		{"[a]", "x", nil, []string{`3:9: "params" must be a map`}},
		{`{a: "${b}", b: "${a}"}`, "${b}", nil, []string{`3:24: the default of param "a" depends on itself`}},
		{"{least: 1}", "x", map[string]string{"lest": "2"}, []string{`3:1: no such param; did you mean "least"?`}},
		{"", "x", map[string]string{"a": "2"}, []string{`1:1: cannot set "a"`}},
		{"{a: 1}", "${a}", map[string]string{"a": "\xff"}, []string{`3:10: not UTF-8`}},
	} {
		t.Run(c.params+c.owner, func(t *testing.T) {
			_, problems := specs.Parse("s.yaml", withParams(c.params, c.owner), specs.Values{Params: c.set})
			wantProblems(t, problems, c.want...)
		})
	}
}

func TestAParamCannotBeAKey(t *testing.T) {
	_, problems := specs.Parse("s.yaml", []byte(stepWith(`{shares: {"${n}": 1, "$${n}": 1}}`)), specs.Values{})
	wantProblems(t, problems, "5:19: a param cannot stand in a key")
}

func TestParamsCannotGrowWithoutEnd(t *testing.T) {
	var params strings.Builder

	params.WriteString("\n  p0: x")

	for i := range 64 {
		fmt.Fprintf(&params, "\n  p%d: ${p%d}${p%[2]d}", i+1, i)
	}

	_, problems := specs.Parse("s.yaml", withParams(params.String(), "x"), specs.Values{})
	wantProblems(t, problems, "28:8: params make this spec too large")
}
