package skill_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/rowmill/rowmill/internal/skill"
)

const refunds = "---\nname: refunds\ndescription: >\n  When a refund\n  is due.\nlicense: MIT\n---\n" +
	"\n# Règles\n---\nAsk.\n"

func tree(t *testing.T, files map[string]string) string {
	t.Helper()

	folder := t.TempDir()

	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}

	return folder
}

func TestLayouts(t *testing.T) {
	folder := tree(t, map[string]string{
		"all/a/SKILL.md": refunds, "all/a/references/fees.md": "5%\r\n", "all/a/.env": "KEY=1", "all/a/.git/HEAD": "x",
		"all/a/logo.png": "\x89PNG\x00", "all/tone/skill.md": "---\ndescription: Be kind.\n---", "all/README.md": "Ours.",
		"all/empty/notes.txt": "", "alone.md": "---\ndescription: One file.\n---\nText.",
	})

	first := skill.Skill{
		Name: "refunds", Description: "When a refund is due.", Instructions: "# Règles\n---\nAsk.",
		Files: map[string]string{"references/fees.md": "5%\n"},
	}

	for path, want := range map[string][]skill.Skill{
		"all/a":          {first},
		"all/a/SKILL.md": {first},
		"all":            {first, {Name: "tone", Description: "Be kind.", Files: map[string]string{}}},
		"alone.md":       {{Name: "alone", Description: "One file.", Instructions: "Text."}},
	} {
		got, warnings, err := skill.Read(filepath.Join(folder, path))
		if diff := cmp.Diff(want, got); diff != "" || warnings != nil || err != nil {
			t.Errorf("%s: %v, %v\n%s", path, err, warnings, diff)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	windows := strings.ReplaceAll(refunds, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)

	for _, text := range []string{"\ufeff" + windows, wide, "\n" + strings.Replace(refunds, "---\n", "--- \n", 2)} {
		got, _, err := skill.Read(tree(t, map[string]string{"SKILL.md": text}))
		if err != nil || got[0].Name != "refunds" || got[0].Instructions != "# Règles\n---\nAsk." {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	folder := tree(t, map[string]string{
		"private.txt": "hidden", "s/SKILL.md": refunds, "s/a.md": "A", "s/latin.md": "caf\xe9",
		"s/vast.txt": strings.Repeat("x", 1<<20+1),
	})

	for link, target := range map[string]string{"inside": "a.md", "outside": "../private.txt", "up": ".."} {
		if err := os.Symlink(target, filepath.Join(folder, "s", link)); err != nil {
			t.Fatal(err)
		}
	}

	got, warnings, err := skill.Read(filepath.Join(folder, "s"))
	if err != nil {
		t.Fatal(err)
	}

	if diff := cmp.Diff(map[string]string{"a.md": "A", "inside": "A"}, got[0].Files); diff != "" || len(warnings) != 4 {
		t.Fatalf("%q\n%s", warnings, diff)
	}

	for i, name := range []string{"latin.md", "outside", "up", "vast.txt"} {
		if !strings.Contains(warnings[i], name+" is left out") {
			t.Errorf("the warning about %s is %q", name, warnings[i])
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"# Refunds":                              "must start with a `name` and a `description`",
		"---\nname: a\ndescription: b":           "between two lines of ---",
		"---\n---\n":                             "needs a `description`",
		"---\nname: a\ndescription: Use: x\n---": "put a value that has a colon in quotes",
		"---\ndescription: caf\xe9\n---":         "not UTF-8",
	} {
		if _, _, err := skill.Read(tree(t, map[string]string{"SKILL.md": text})); err == nil ||
			!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "SKILL.md") {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}

	if _, _, err := skill.Read(t.TempDir()); err == nil || !strings.Contains(err.Error(), "has a SKILL.md") {
		t.Errorf("an empty folder gave %v", err)
	}

	if _, _, err := skill.Read(filepath.Join(t.TempDir(), "gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}
