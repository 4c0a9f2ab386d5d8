package specs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/specs"
)

const compared = `
name: p
params: {in: ./a, n: 5}
steps:
  - {uses: read, with: {path: "${in}"}}
  - {id: other, uses: read, with: {path: b}}
  - {uses: project, from: read, with: {columns: {x: a, y: b}}}
  - {uses: sample, with: {n: "${n}", by: [k], rules: [{where: a, fraction: 1}]}}
  - {uses: sft, with: {template_args: {think: true}}}
  - {uses: reward, with: {terms: {t: a, u: b}, costs: {p: a, q: b}}}
`

func TestCompareListsWhatMeansSomethingElse(t *testing.T) {
	for _, c := range []struct{ old, fresh, set, want string }{
		{"name: p", "# a comment\nname: 'p'\nversion: 2", "", ""},
		{`{uses: sample,`, `{uses: sample, id: sample, from: [project],`, "", ""},
		{"name: p", "name: p\nowner: me", "", "added /owner: - me"},
		{"./a", "./b", "", "changed /params.in: ./a ./b"},
		{"./a", "./b", "./a", ""},
		{"", "", "./c", "changed /params.in: ./a ./c"},
		{"by: [k]", "seed: 1", "", "added sample/with.seed: - 1; removed sample/with.by: [k] -"},
		{"by: [k]", "by: [k, 'a b']", "", `changed sample/with.by: [k] [k, "a b"]`},
		{"fraction: 1", "fraction: 0.5", "", "changed sample/with.rules.0.fraction: 1 0.5"},
		{"y: b", "y: c", "", "changed project/with.columns.y: b c"},
		{"x: a, y: b", "y: b, x: a", "", "changed project/with.columns: {x: a, y: b} {y: b, x: a}"},
		{"t: a, u: b", "u: b, t: a", "", ""},
		{"p: a, q: b", "q: b, p: a", "", "changed reward/with.costs: {p: a, q: b} {q: b, p: a}"},
		{"true", "'true'", "", `changed sft/with.template_args: {think: true} {think: "true"}`},
		{"from: read,", "", "", "rewired project/from: read other"},
		{"from: read,", "from: [read, other], on_error: fail,", "", "added project/on_error: - fail; " +
			"rewired project/from: read [read, other]"},
		{"  - {id: other, uses: read, with: {path: b}}\n", "", "", "removed other/: {uses: read, with: {path: b}} -"},
		{"  - {id: other", "  - {uses: redact}\n  - {id: other", "", "added redact/: - {uses: redact, from: read}"},
		{"  - {uses: sft", "  - {uses: redact}\n  - {uses: sft", "", "added redact/: - {uses: redact, from: sample}; " +
			"rewired sft/from: sample redact"},
	} {
		before := specs.Written{Text: []byte(compared)}
		after := specs.Written{Text: []byte(strings.Replace(compared, c.old, c.fresh, 1))}

		if c.set != "" {
			after.Params = map[string]string{"in": c.set}
		}

		var got []string
		for _, change := range specs.Compare(before, after, func(s *specs.Step) bool { return s.Uses == "read" }) {
			got = append(got, fmt.Sprintf("%s %s/%s: %s %s",
				change.Kind, change.Step, change.Key, orDash(change.Old), orDash(change.New)))
		}

		if strings.Join(got, "; ") != c.want {
			t.Errorf("%q for %q:\n got %s\nwant %s", c.fresh, c.old, strings.Join(got, "; "), c.want)
		}
	}
}

func orDash(text *string) string {
	if text == nil {
		return "-"
	}

	return *text
}
