package reveal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/rounds"
)

func view(t testing.TB, task, listing string, budget int) View {
	t.Helper()

	entries, err := Parse(listing)
	if err != nil {
		t.Fatal(err)
	}

	return Choose(task, entries, budget, redact.BuiltIn())
}

func TestPackEqualsBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))

	for range 2000 {
		items, parents := make([]item, 1+random.IntN(10)), []int{}

		var open []int

		for at := range items {
			items[at] = item{cost: 1 + random.IntN(40), value: 1 + random.Int64N(9)}
			open = open[:random.IntN(len(open)+1)]
			parents = append(parents, append([]int{-1}, open...)[len(open)])

			open = append(open, at)
			for _, above := range open {
				items[above].end = at + 1
			}
		}

		budget := random.IntN(160)
		worth := func(set int) (value int64) {
			cost := 0

			for at, it := range items {
				if set>>at&1 == 0 {
					continue
				}

				if cost, value = cost+it.cost, value+it.value; cost > budget || parents[at] >= 0 && set>>parents[at]&1 == 0 {
					return -1
				}
			}

			return value
		}

		best, chosen := int64(0), 0
		for set := range 1 << len(items) {
			best = max(best, worth(set))
		}

		for _, at := range pack(items, budget) {
			chosen |= 1 << at
		}

		if worth(chosen) != best {
			t.Fatalf("%v within %d: got %d, want %d", items, budget, worth(chosen), best)
		}
	}
}

func TestEveryLayoutOfAListingGivesTheSameView(t *testing.T) {
	const want = "a b.txt\nsrc/\n  lib/\n    é.go\n  main.go"

	for name, listing := range map[string]string{
		"find":    ".\n./src\n./src/main.go\n./src/lib\n./src/lib/é.go\n./a b.txt\n",
		"print0":  "./src/main.go\x00./src/lib/é.go\x00./a b.txt\x00",
		"git":     "a b.txt\n\"src/lib/\\303\\251.go\"\nsrc/main.go\n",
		"ls":      ".:\na b.txt\nsrc\n\n./src:\nlib\nmain.go\n\n./src/lib:\né.go\n",
		"BSD ls":  "a b.txt\nsrc\n\n./src:\nlib\nmain.go\n\n./src/lib:\né.go\n",
		"Windows": "\ufeffsrc\\main.go\r\nsrc\\lib\\é.go\r\na b.txt\r\na b.txt\r\n",
		"JSON":    `["src/main.go", {"path": "src/lib/é.go", "size": null}, "a b.txt", {"path": "src", "type": "dir"}]`,
		"JSONL":   `{"path": "src/main.go"}` + "\n" + `{"path": "src/lib/é.go"} {"path": "a b.txt"}`,
	} {
		if got := view(t, "", listing, 100); got.Text != want || got.LeftOut != 0 {
			t.Errorf("%s: %+v", name, got)
		}
	}

	for listing, want := range map[string]string{
		"/srv/app\n/srv/app/a\n/srv/app/b/c": "/srv/app/\n  a\n  b/\n    c",
		`C:\app\a`:                           "C:/app/\n  a",
		"[id].tsx\n{{name}}/a":               "[id].tsx\n{{name}}/\n  a",
		"":                                   "",
		"a\nb\n\nsrc/b:\nc":                  "src/\n  a\n  b/\n    c",
		"[]":                                 "",
	} {
		if got := view(t, "", listing, 100).Text; got != want {
			t.Errorf("%q: %q", listing, got)
		}
	}
}

func TestWhatAToolSaysBesideThePathsIsNoFile(t *testing.T) {
	for _, listing := range []string{
		"What /repo holds, two levels down:\n/repo\n/repo/a.py\n",
		"/repo/a.py\nfind: '/repo/b': Permission denied",
		"/repo:\na.py\nls: cannot open directory '/repo/b': Permission denied",
	} {
		if got := view(t, "", listing, 2400).Text; got != "/repo/\n  a.py" {
			t.Errorf("%q gives\n%s", listing, got)
		}
	}
}

func TestABadListingIsRefused(t *testing.T) {
	for listing, want := range map[string]string{
		`["a", "b`:                          "cut short",
		`["a", {"file": "b"}]`:              "item 2 is neither",
		`[1, 2]`:                            "item 1 is neither",
		`[{"path": "a", "size": "big"}]`:    "`size`",
		`[{"path": "a", "first_lines": 1}]`: "`first_lines`",
		".:\ntotal 4\n-rw-r--r-- 1 a":       "ls -l",
		"-rw-r--r--@ 1 ada 120 Jan 1 a.py":  "ls -l",
		"- /repo/\n  - a.py":                "outline",
		"src/\n  a.py":                      "outline",
		".\n├── a\n└── b":                   "tree",
	} {
		if _, err := Parse(listing); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", listing, err)
		}
	}
}

func TestOddNamesStayTextAndSecretsGo(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2c3", 6)
	got := view(t, "", `["a\nb", "\u001b[2J", "| x", " y", {"path": "z", "size": 1200, "first_lines": ["`+
		strings.Repeat("x", 79)+` `+secret+`", "", "b\u0007", "c", "d"]}]`, 2400).Text

	start := `"\x1b[2J"` + "\n" + `" y"` + "\n" + `"a\nb"` + "\nz (1.2 kB)\n  | xxx"
	if end := "\n  | b\\a\n  | c\n\"| x\""; !strings.HasPrefix(got, start) || !strings.HasSuffix(got, end) ||
		strings.Contains(got, "ghp_") || !strings.Contains(got, "[REDACTED") {
		t.Error(got)
	}
}

func TestWhatATaskNames(t *testing.T) {
	entries, _ := Parse("a/x.py\nb/x.py\nba/x.py\npkg/fields.py\ninstall\nMakefile\n报告 1.txt\nmy_x.py")
	_, files := grow(entries)

	for task, want := range map[string]string{
		"Fix x.py.":                      "a/x.py:3 b/x.py:3 ba/x.py:3",
		`File "C:\repo\ba\x.py", line 3`: "ba/x.py:1",
		"from pkg.fields import Time":    "pkg/fields.py:1",
		"install it with the Makefile":   "Makefile:1",
		"修改my_x.py和报告 1.txt文件":           "my_x.py:1 报告 1.txt:1",
	} {
		var got []string
		for file, count := range readTask(task).namesakes(files) {
			got = append(got, fmt.Sprint(file.Path, ":", count))
		}

		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: %q", task, got)
		}
	}
}

func TestAFittingExtensionOutweighsOneFolder(t *testing.T) {
	// The folder and its file score 1 + 0.7 + 0.8, and the two other files, which take the same room, 1 + 1.
	const listing = "d/a.py\nb.md\nc.md\nwith_a_name_too_long_for_the_budget"

	for task, want := range map[string]string{"Port it to Python": "d/a.py", "Say hello": "b.md c.md"} {
		if got := view(t, task, listing, 35); strings.Join(got.Paths, " ") != want {
			t.Errorf("%s: %+v", task, got)
		}
	}
}

func crowd(files int) string {
	random := rand.New(rand.NewPCG(3, 4))

	var listing strings.Builder

	for i := range files {
		for range random.IntN(5) {
			fmt.Fprintf(&listing, "dossier_é%d/", random.IntN(9))
		}

		fmt.Fprintf(&listing, "file%d.%s\n", i, []string{"py", "md", "json"}[i%3])
	}

	return listing.String() + "deep/down/in/the/tree/needle.c\n"
}

func TestTheTextKeepsToEveryBudget(t *testing.T) {
	listing := crowd(30)

	for budget := 0; budget < 1500; budget += rounds.Stride() {
		got := view(t, "Fix needle.c", listing, budget)
		if utf8.RuneCountInString(got.Text) > budget || len(got.Paths)+got.LeftOut != 31 {
			t.Fatalf("%d: %+v", budget, got)
		}

		if budget >= 100 && (!strings.Contains(got.Text, "needle.c") ||
			got.LeftOut > 0 != strings.HasSuffix(got.Text, fmt.Sprintf("[%d of 31 files not shown]", got.LeftOut))) {
			t.Fatalf("%d: %+v", budget, got)
		}
	}
}

func BenchmarkHundredThousandFiles(b *testing.B) {
	listing := crowd(100_000)

	for b.Loop() {
		view(b, "Fix the Python bug in needle.c", listing, 2400)
	}
}
