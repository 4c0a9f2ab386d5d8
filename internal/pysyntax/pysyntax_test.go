package pysyntax_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/pysyntax"
)

// programs reads a file that has one to a line, with ⏎ for a line break and → for a tab.
func programs(t testing.TB, name string) []string {
	t.Helper()

	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}

	all := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	for i, line := range all {
		all[i] = strings.NewReplacer("⏎", "\n", "→", "\t").Replace(line)
	}

	return all
}

// The verdicts are those of ast.parse in CPython 3.13.
func TestVerdicts(t *testing.T) {
	for name, valid := range map[string]bool{"valid.txt": true, "invalid.txt": false} {
		for _, program := range programs(t, name) {
			for _, lineBreak := range []string{"\n", "\r\n", "\r"} {
				code := strings.ReplaceAll(program, "\n", lineBreak)
				if mistake := pysyntax.Parse(code, false).Mistake; (mistake == nil) != valid {
					t.Errorf("%s: %q gives %v", name, code, mistake)
				}
			}
		}
	}
}

func show(nodes []*pysyntax.Node) string {
	shown := make([]string, len(nodes))

	for i, n := range nodes {
		if shown[i] = n.Text; len(n.Parts) > 0 {
			shown[i] += "(" + show(n.Parts) + ")"
		}
	}

	return strings.Join(shown, " ")
}

func TestTrees(t *testing.T) {
	for code, want := range map[string]string{
		"a or b + c * d ** e - f":   "or(a -(+(b *(c **(d e))) f))",
		"a.b(c, d=1)":               "(b(a) c d(1))",
		`"a" f"b{c:d}"`:             "(a b c d)",
		"from a.b import c as d":    "a.b.c(d)",
		"def f(a):\n  b += 1\nc":    "def(f a +=(b 1)) c",
		"if a:\n  b(c\n  d(e)":      "if(a (b c) (d e))",
		"  a=1)\nelse:\n  b\n)\nc?": "(a 1) else( b) c",
	} {
		if got := show(pysyntax.Parse(code, false).Statements); got != want {
			t.Errorf("%q: got %s, want %s", code, got, want)
		}
	}
}

func TestPlaces(t *testing.T) {
	file := pysyntax.Parse("  a = f'b{c}' # d\n  e f\n  (", true)

	if got := fmt.Sprint(file.Words, file.Mistake.At); got != "[{8 9} {14 17}] 22" {
		t.Errorf("got %s", got)
	}
}

func TestDeepCodeIsAMistake(t *testing.T) {
	const n = 10_000

	for _, code := range []string{
		strings.Repeat("(", 201) + strings.Repeat(")", 201),
		strings.Repeat("-", n) + "a", strings.Repeat("not ", n) + "a", strings.Repeat("lambda: ", n) + "a",
		strings.Repeat("a.", n) + "a", strings.Repeat("a**", n) + "a",
		strings.Repeat("f'{", n) + "a" + strings.Repeat("}'", n),
	} {
		if pysyntax.Parse(code, false).Mistake == nil {
			t.Errorf("%.20s… parses", code)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, code := range append(programs(f, "valid.txt"), programs(f, "invalid.txt")...) {
		f.Add(code)
	}

	f.Fuzz(func(t *testing.T, code string) {
		file, done := pysyntax.Parse(code, false), 0

		for _, word := range file.Words {
			if word.From < done || word.To > len(code) {
				t.Fatalf("the words are out of order: %v", file.Words)
			}

			done = word.To
		}

		if file.Mistake != nil && file.Mistake.At > len(code) {
			t.Errorf("the mistake is at %d", file.Mistake.At)
		}
	})
}
