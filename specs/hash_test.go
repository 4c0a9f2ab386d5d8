package specs_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/specs"
)

const tiny = `version: 1
name: tiny
owner:
params: {path: null, least: 90}
steps:
  - uses: project
    with:
      columns: {z: n, a: "n >= ${least}"}
`

func parseTiny(t *testing.T, text string, least string) *specs.Spec {
	t.Helper()

	given := specs.Values{Params: map[string]string{"path": "p", "least": least}}

	spec, problems := specs.Parse("s.yaml", []byte(text), given)
	wantProblems(t, problems)

	return spec
}

// Lakes hold these hashes. If this test fails, the code is wrong, not the test.
func TestTheHashIsPinned(t *testing.T) {
	const (
		canonical = "d4:name4:tiny6:paramsd5:least2:904:pathne5:steps" +
			"ld4:uses7:project4:withd7:columnsd1:z1:n1:a13:n >= ${least}eeee7:version1:1e"
		want = "11e69111640930c537a4fa26a12349b99a71a029c5651887f3f280f73ba29ca5"
	)

	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(canonical))); got != want {
		t.Errorf("the canonical form hashes to %s", got)
	}

	if got := parseTiny(t, tiny, "1").SHA256; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	step := fmt.Sprintf("%x", sha256.Sum256([]byte("l7:projectd7:columnsd1:z1:n1:a6:n >= 1eee")))
	if got := parseTiny(t, tiny, "1").Steps[0].Fingerprint(); got != step {
		t.Errorf("got the fingerprint %s, want %s", got, step)
	}
}

func TestWhatChangesTheHashAndTheFingerprint(t *testing.T) {
	base := parseTiny(t, tiny, "1")

	for _, c := range []struct {
		old, new, least   string
		hash, fingerprint bool
	}{
		{"", "", "2", false, true},
		{"least: 90", "least: '90'", "1", false, false},
		{"owner:\n", "", "1", false, false},
		{"    with:\n", "    with:\n      unset: null\n", "1", false, false},
		{"least: 90", "least: 91", "1", true, false},
		{"version: 1", "version: 2", "1", true, false},
		{"- uses", "- id: other\n    uses", "1", true, false},
		{"${least}", "1", "1", true, false},
		{"project", "extend", "1", true, true},
		{">=", "<=", "1", true, true},
		{`z: n, a: "n >= ${least}"`, `a: "n >= ${least}", z: n`, "1", true, true},
		{"z: n", "zn: ''", "1", true, true},
	} {
		spec := parseTiny(t, strings.Replace(tiny, c.old, c.new, 1), c.least)

		if changed := spec.SHA256 != base.SHA256; changed != c.hash {
			t.Errorf("%+v: hash changed: %t", c, changed)
		}

		if changed := spec.Steps[0].Fingerprint() != base.Steps[0].Fingerprint(); changed != c.fingerprint {
			t.Errorf("%+v: fingerprint changed: %t", c, changed)
		}
	}
}

func TestLayoutNeverChangesTheHash(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		spec := object{{"name", "a"}, {"steps", []any{object{{"uses", "m"}, {"with", randomObject(r, 3)}}}}}

		asJSON := layout{}.flow(spec, "")
		want := parse(t, asJSON).SHA256

		for range 4 {
			text := layout{r}.block(spec, "", "")
			if r.IntN(2) == 0 {
				text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}

			if parse(t, text).SHA256 != want {
				t.Fatalf("seed %d: two hashes for\n%s\n%s", seed, asJSON, text)
			}
		}
	}
}

// A generated value is a string, a []any or an object.
type (
	object []member
	member struct {
		key   string
		value any
	}
)

func randomObject(r *rand.Rand, depth int) object {
	keys := []string{"columns", "properties", "where", "n", "é", "a b", "1"}

	var o object
	for _, i := range r.Perm(len(keys))[:1+r.IntN(4)] {
		o = append(o, member{keys[i], randomValue(r, depth-1)})
	}

	return o
}

func randomValue(r *rand.Rand, depth int) any {
	texts := []string{
		"a", "007", "true", "no", "1.50", "null", "", "n >= 1", "x, y", "a: b", "# c", "it's", `"q"`, `\d+`, "a\tb",
		"two\nlines", "end  ", "😀 汉", "$${x}", "*", "<<", "{}",
	}

	switch choice := r.IntN(4); {
	case depth > 0 && choice == 0:
		return randomObject(r, depth)
	case depth > 0 && choice == 1:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}
	default:
		return texts[r.IntN(len(texts))]
	}
}

// layout writes values in styles of its own choosing. Without a source of chance, flow writes JSON.
type layout struct{ r *rand.Rand }

func (l layout) maybe() bool { return l.r != nil && l.r.IntN(2) == 0 }

func (l layout) shuffled(o object, key string) object {
	o = append(object{}, o...)
	if l.r != nil && key != "columns" && key != "properties" {
		l.r.Shuffle(len(o), func(i, j int) { o[i], o[j] = o[j], o[i] })
	}

	return o
}

func (l layout) text(s string) string {
	switch {
	case l.maybe() && s != "" && s != "null" && s == strings.TrimSpace(s) && !strings.ContainsAny(s, ",:#\"{*<\n"):
		return s
	case l.maybe() && !strings.Contains(s, "\n"):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	default:
		quoted, _ := json.Marshal(s)
		return string(quoted)
	}
}

func (l layout) flow(value any, key string) string {
	var parts []string

	switch value := value.(type) {
	case object:
		for _, m := range l.shuffled(value, key) {
			parts = append(parts, l.text(m.key)+": "+l.flow(m.value, m.key))
		}

		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, l.flow(item, ""))
		}

		return "[" + strings.Join(parts, ",  ") + "]"
	default:
		return l.text(value.(string))
	}
}

// block writes what follows "key:" or "-", with any further lines at the given indent.
func (l layout) block(value any, key, indent string) string {
	if l.maybe() && indent != "" {
		return " " + l.flow(value, key) + " # a comment"
	}

	var out strings.Builder

	deeper := indent + strings.Repeat(" ", 1+l.r.IntN(4))

	switch value := value.(type) {
	case object:
		for _, m := range l.shuffled(value, key) {
			out.WriteString("\n" + indent + l.text(m.key) + ":" + l.block(m.value, m.key, deeper))
		}
	case []any:
		for _, item := range value {
			out.WriteString("\n\n" + indent + "-" + l.block(item, "", deeper))
		}
	case string:
		out.WriteString(" |-\n" + indent + strings.ReplaceAll(value, "\n", "\n"+indent))
	}

	return out.String()
}

func TestOnlyTheOptionCostsHasAnOrder(t *testing.T) {
	for with, ordered := range map[string]bool{"{costs: %s}": true, "{other: {costs: %s}}": false} {
		read := func(costs string) *specs.Spec {
			return parse(t, "name: a\nsteps: [{uses: x, with: "+fmt.Sprintf(with, costs)+"}]")
		}

		a, b := read("{p: 1, q: 2}"), read("{q: 2, p: 1}")
		if (a.SHA256 != b.SHA256) != ordered || (a.Steps[0].Fingerprint() != b.Steps[0].Fingerprint()) != ordered {
			t.Errorf("in %s, the order must count for the hash and the fingerprint: %t", with, ordered)
		}
	}
}
