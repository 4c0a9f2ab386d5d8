package scan_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rowmill/rowmill/internal/scan"
)

func newScanner(t testing.TB) *scan.Scanner {
	t.Helper()

	scanner, err := scan.New([]string{"Acme.net"})
	if err != nil {
		t.Fatal(err)
	}

	return scanner
}

func scanText(t testing.TB, text, hint string) *scan.Report {
	t.Helper()

	report, err := newScanner(t).Text(text, hint)
	if err != nil {
		t.Fatal(err)
	}

	return report
}

func verdict(report *scan.Report) string { return spelled(report.Parses) }

func spelled(answer *bool) string {
	if answer == nil {
		return "null"
	}

	return fmt.Sprint(*answer)
}

func fakeKey() string { return "ghp_" + strings.Repeat("aB3", 12) }

// A case is named by its language and what parses must be. A line names the rules that it breaks after «.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}

	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}

		for _, file := range archive.Files {
			t.Run(file.Name, func(t *testing.T) { checkCase(t, strings.Fields(file.Name), string(file.Data)) })
		}
	}
}

func checkCase(t *testing.T, name []string, marked string) {
	var lines, want, got []string

	for i, line := range strings.Split(strings.ReplaceAll(marked, "⟨key⟩", fakeKey()), "\n") {
		code, rules, _ := strings.Cut(line, " «")
		lines = append(lines, code)

		for rule := range strings.FieldsSeq(rules) {
			want = append(want, fmt.Sprint(i+1, " ", rule))
		}
	}

	report := scanText(t, strings.Join(lines, "\n"), name[0])
	for _, f := range report.Findings {
		got = append(got, fmt.Sprint(f.Line, " ", f.Rule))
	}

	if !slices.Equal(got, want) || verdict(report) != name[1] {
		t.Errorf("parses is %s\n got %q\nwant %q", verdict(report), got, want)
	}

	if strings.Contains(fmt.Sprint(report.Findings), fakeKey()) {
		t.Error("a finding quotes the secret")
	}
}

func TestAnAnswerWithoutCodeIsToldFromCleanCode(t *testing.T) {
	for want, cases := range map[string][][2]string{
		"false": {
			{"python", ""},
			{"python", "# TODO\n"},
			{"python", "'Doc.'\npass\n...\nSorry"},
			{"python", "```python\n```"},
			{"python", "```\n>>> f(\n```"},
			{"python", "```text\nf()\n```"},
			{"go", "// TODO\nSorry"},
			{"main.go", "package main\n"},
			{"shell", "#!/bin/sh\n"},
			{"json", " "},
			{"auto", "\n"},
			{"python", "Sorry, I can't help with that."},
		},
		"true": {
			{"python", "f()"},
			{"python", "def f(:"},
			{"python", "@@ -1 +1 @@\n+f()\n"},
			{"go", "x := 1"},
			{"shell", "ls"},
			{"json", "{}"},
			{"auto", "```python\n# Then:\n```\n```sh\nls\n```"},
		},
		"null": {{"javascript", "f();"}, {"auto", "I cannot do that."}},
	} {
		for _, c := range cases {
			if got := spelled(scanText(t, c[1], c[0]).HasCode); got != want {
				t.Errorf("%q: got %s, want %s", c, got, want)
			}
		}
	}
}

func TestHostileInput(t *testing.T) {
	const n = 8000

	for _, unit := range []string{
		"(", "[", "{", "$(", "((", "${a:-", "f'{", "-", "a.", "1+", "if x:\n ", "def ", "`", "\\", "\x00\xff", "'", "a=",
	} {
		for _, hint := range []string{"python", "go", "shell", "json", "auto"} {
			report := scanText(t, strings.Repeat(unit, n/len(unit))+"\n)", hint)
			if hint != "auto" && verdict(report) != "false" {
				t.Errorf("%q as %s: parses is %s", unit, hint, verdict(report))
			}
		}
	}

	if report := scanText(t, "echo $(("+strings.Repeat("(", 2_000_000), "shell"); verdict(report) != "false" {
		t.Error("deep arithmetic parses")
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	nested := "eval $x\n"
	for i := range 12 {
		nested = fmt.Sprintf("bash <<'E%d'\n%sE%[1]d\n", i, nested)
	}

	for _, text := range []string{nested, strings.Repeat("ls\n", 1<<20), strings.Repeat("a|", 10_000) + "a"} {
		if _, err := newScanner(t).Text(text, "shell"); !errors.Is(err, scan.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzText(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, _ := txtar.ParseFile(path)
		for _, file := range archive.Files {
			f.Add(string(file.Data), strings.Fields(file.Name)[0])
		}
	}

	scanner := newScanner(f)

	f.Fuzz(func(t *testing.T, text, hint string) {
		report, err := scanner.Text(text, hint)
		if err != nil {
			return
		}

		if (verdict(report) == "false") != (report.Count(scan.SyntaxError) > 0) {
			t.Errorf("parses is %s, with %v", verdict(report), report.Findings)
		}
	})
}

func BenchmarkPython(b *testing.B) {
	text := strings.Repeat("def area(self, w, h=1):\n    \"\"\"The area.\"\"\"\n    return self.scale(w * h)\n\n", 100)
	scanner := newScanner(b)

	b.SetBytes(int64(len(text)))

	for b.Loop() {
		if _, err := scanner.Text(text, "python"); err != nil {
			b.Fatal(err)
		}
	}
}
