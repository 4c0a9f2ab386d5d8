package jinja

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var now = time.Date(2025, 3, 4, 15, 6, 7, 0, time.UTC)

func mustParse(t testing.TB, source string) *Template {
	t.Helper()

	template, err := Parse("t", source)
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}

	return template
}

func mustJSON(t testing.TB, text string, from Origin) Value {
	t.Helper()

	v, err := ParseJSON(text, from)
	if err != nil {
		t.Fatal(err)
	}

	return v
}

func variables(t testing.TB) []Entry {
	return []Entry{
		{"n", Int(5)},
		{"big", mustJSON(t, "10000000000000000000000001", 1)},
		{"s", String("  Ünï \u2028\x7f😀 it's ", 2)},
		{"l", mustJSON(t, `[1, "a", null, 2.0, [true]]`, 3)},
		{"d", mustJSON(t, `{"k": "v", "items": 0, "b": {"z": 1e-7, "a": []}}`, 4)},
		{"rows", mustJSON(t, `[{"k": 2}, {"k": 1, "b": "x"}, {"b": 0.25}]`, 5)},
		{"y", String("given", 6)},
	}
}

type example struct {
	source, want string
	fails        bool
}

func examples(t testing.TB) (all []example) {
	text, err := os.ReadFile("testdata/renders.txt")
	if err != nil {
		t.Fatal(err)
	}

	lines := slices.DeleteFunc(strings.Split(string(text), "\n"), func(s string) bool { return s == "" || s[0] == '#' })
	for pair := range slices.Chunk(lines, 2) {
		source, err := strconv.Unquote(pair[0])
		want, wantErr := strconv.Unquote(strings.TrimSpace(pair[1]))
		if err != nil || wantErr != nil && pair[1] != "  fails" {
			t.Fatalf("cannot read the example %q", pair)
		}
		all = append(all, example{source, want, wantErr != nil})
	}

	return all
}

func TestRendersAsTransformersDoes(t *testing.T) {
	for _, e := range examples(t) {
		out, err := mustParse(t, e.source).NewRenderer(now).Render(variables(t))
		if (err != nil) != e.fails || string(out.Text) != e.want {
			t.Errorf("%s\n got %q, error %v\nwant %q, failure %t", e.source, out.Text, err, e.want, e.fails)
		}
	}
}

// marked shows each span as ‹origin:text›, and checks the promises that Output makes about spans.
func marked(t testing.TB, out Output) string {
	t.Helper()

	var text strings.Builder
	var last Span

	for _, span := range out.Spans {
		touches := span.Start == last.End && span.From == last.From
		if span.Start < last.End || span.Start >= span.End || span.End > len(out.Text) || span.From == 0 || touches {
			t.Fatalf("bad spans %v for %q", out.Spans, out.Text)
		}
		fmt.Fprintf(&text, "%s‹%d:%s›", out.Text[last.End:span.Start], span.From, out.Text[span.Start:span.End])
		last = span
	}

	return text.String() + string(out.Text[last.End:])
}

func TestTextKeepsItsOrigin(t *testing.T) {
	given := []Entry{
		{"a", String("ß <a>\n", 1)},
		{"b", String("b,c", 2)},
		{"o", mustJSON(t, `{"k": ["v", 7, true, null]}`, 3)},
		{"m", Dict([]Entry{{"k", String("v", 4)}})},
	}

	for source, want := range map[string]string{
		`{{ '[' + b + b + a[0] + ']' }}`:                            "[‹2:b,cb,c›‹1:ß›]",
		`{{ (a ~ '-' ~ b)[4:8] }}`:                                  "‹1:>\n›-‹2:b›",
		`{{ ('xy' + b)[::-2] }}`:                                    "‹2:cb›x",
		`{{ ('x' + b + 'y').split(',') | join(a[0]) }}`:             "x‹2:b›‹1:ß›‹2:c›y",
		`{{ (' ' + a + ' ') | trim }}`:                              "‹1:ß <a>›",
		`{{ b.replace(',', '+') }} {{ 'x+y'.replace('+', b) }}`:     "‹2:b›+‹2:c› x‹2:b,c›y",
		`{{ ('x' + a) | upper }}{{ ('x ' + b) | title }}`:           "X‹1:SS <A>\n›X ‹2:B,c›",
		`{{ '%s!' % b }} {{ '{}?{:>3}'.format(b, o.k[1]) }}`:        "‹2:b,c›! ‹2:b,c›?  ‹3:7›",
		`{{ (b + '{}').format('x') }}`:                              "‹2:b,c›x",
		`{{ ('x' + a) | tojson(true) }}`:                            `"x‹1:\u00df <a>\n›"`,
		`{{ a | e }}{{ 'x' | safe + b }}`:                           "‹1:ß &lt;a&gt;\n›x‹2:b,c›",
		`{{ (a + b) | indent(1) }}`:                                 "‹1:ß <a>›\n ‹2:b,c›",
		`{{ o.k[1] + 1 }} {{ o.k[1] | string | float }}`:            "‹3:8› ‹3:7.0›",
		`{{ dict(**o) | first }} {{ b * 2 }}`:                       "‹3:k› ‹2:b,cb,c›",
		`{% for c in 'x' + b %}{{ c }}.{% endfor %}`:                "x.‹2:b›.‹2:,›.‹2:c›.",
		`{{ b }}{% set x %}{{ b }}!{% endset %}{{ x[1:] }}`:         "‹2:b,c,c›!",
		`{% macro f(x) %}({{ x }}){% endmacro %}{{ f(b)[:2] }}`:     "(‹2:b›",
		`{{ strftime_now(b + '%Y') }}{{ '' + a[:0] + b[9:] }}`:      "‹2:b,c›2025",
		`{{ b }}{{ b + '<' + 'x' | safe }}{{ 'x'.ljust(2, a[0]) }}`: "‹2:b,cb,c›&lt;xx‹1:ß›",

		`{{ o | tojson }} {{ m | tojson }}`: `{"‹3:k›": ["‹3:v›", ‹3:7›, ‹3:true›, ‹3:null›]} {"k": "‹4:v›"}`,

		`{{ o }} {{ [a] | string }}`: `{'‹3:k›': ['‹3:v›', ‹3:7›, ‹3:True›, ‹3:None›]} ['‹1:ß <a>\n›']`,
	} {
		out, err := mustParse(t, source).NewRenderer(now).Render(given)
		if got := marked(t, out); err != nil || got != want {
			t.Errorf("%s\n got %q, error %v\nwant %q", source, got, err, want)
		}
	}
}

func TestGoroutinesShareTemplatesAndValues(t *testing.T) {
	template := mustParse(t, `{% macro f(x) %}{{ x | tojson }}{% endmacro %}
		{%- for r in rows %}{{ f(r.k or 0) }}{% endfor %}`)
	given := variables(t)

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 50 {
				if out, err := template.NewRenderer(now).Render(given); err != nil || string(out.Text) != "210" {
					t.Errorf("got %q, error %v", out.Text, err)
				}
			}
		})
	}
	group.Wait()
}

func FuzzRender(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.source)
	}
	given := variables(f)

	f.Fuzz(func(t *testing.T, source string) {
		template, err := Parse("t", source)
		if err != nil {
			return
		}

		r := template.NewRenderer(now)
		r.budget = 1 << 14
		out, err := r.Render(given)
		first := fmt.Sprint(marked(t, out), err)

		out, err = r.Render(given)
		if second := fmt.Sprint(marked(t, out), err); second != first || out.Same != len(out.Text) {
			t.Errorf("rendered %q, and then %q with Same %d", first, second, out.Same)
		}
	})
}
