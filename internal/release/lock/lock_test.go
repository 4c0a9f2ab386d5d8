package lock

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

// The expected hashes are from sha256sum, of what docs/releases.md says is hashed.
func TestAPartsHashIsAsDocumented(t *testing.T) {
	file, value := Entry{File, "src/a.py", "11", ""}, Entry{Value, "name", "22", "small"}

	got := New("a", map[Part][]Entry{Model: {value, file, file}}).Hashes
	if got.Model != "48ade7a5631a1b57160bcf3a3f1616b562bdd6cbaefc3b36390f9cb82d5b67d5" ||
		got.Tools != "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTheLineEndsOfTextAreIgnored(t *testing.T) {
	long := strings.Repeat("a", 32<<10-1)

	for content, hashed := range map[string]string{
		"":                     "",
		"a\r\nb\r\n":           "a\nb\n",
		"a\rb\r\r\n\r":         "a\rb\r\n\r",
		"\ufeffa \n":           "\ufeffa \n",
		long + "\r\n":          long + "\n",
		"\r\n" + long + "\x00": "\r\n" + long + "\x00",
	} {
		for _, reader := range []io.Reader{strings.NewReader(content), iotest.OneByteReader(strings.NewReader(content))} {
			if got, err := digestContent(t.Context(), reader); err != nil || got != digestText(hashed) {
				t.Errorf("%.20q is not hashed as %.20q (%v)", content, hashed, err)
			}
		}
	}
}

// checkout makes files, and links where a name has " -> ".
func checkout(t *testing.T, names ...string) string {
	folder := t.TempDir()

	for _, name := range names {
		name, to, isLink := strings.Cut(name, " -> ")
		path := filepath.Join(folder, name)

		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil && isLink {
			err = os.Symlink(to, path)
		} else if err == nil {
			err = os.WriteFile(path, nil, 0o666)
		}

		if err != nil {
			t.Fatal(err)
		}
	}

	return folder
}

func TestWhatAPathStandsFor(t *testing.T) {
	folder := checkout(t, "agent/release.yaml", "agent/.env", "agent/.git/HEAD", "agent/.mcp.json", "agent/[id].ts",
		"agent/lake/lake.json", "agent/lake/log/1.json", "agent/src/a.py", "agent/src/a_test.py", "agent/src/deep/b.py",
		"agent/src/__pycache__/a.pyc", "agent/src/shared -> ../../common", "common/c.py",
		"odd/broken -> nowhere", "odd/a.md", "loop/self -> .", "loop/a", "empty/.DS_Store")

	for _, c := range []struct{ given, exclude, want string }{
		{".", "src", ".mcp.json [id].ts"},
		{"./src/", "**/*_test.py", "src/a.py src/deep/b.py src/shared/c.py"},
		{"src/*.py", "", "src/a.py src/a_test.py"},
		{"src/d*", "", "src/deep/b.py"},
		{"**/{b,c}.py", "", "src/deep/b.py src/shared/c.py"},
		{"{src/deep,other}/*.py", "", "src/deep/b.py"},
		{"[id].ts", "", "[id].ts"},
		{".env", "", ".env"},
		{"../common/*", "", "../common/c.py"},
		{"../odd/*.md", "", "../odd/a.md"},
		{"../loop", "../loop/self", "../loop/a"},
		{"../odd", "", "../odd/broken: no such file or directory"},
		{"../loop", "", "../loop/self is a link to a folder that it is in; exclude it"},
		{"../empty", "", "../empty stands for no file, so it would lock nothing"},
		{"src/*.go", "", "src/*.go stands for no file, so it would lock nothing"},
		{"scr", "", "scr: no such file or directory"},
		{"src/[a", "", `"src/[a" is not a valid pattern`},
		{"/src", "", "/src would be elsewhere on another machine; give its path from the release's file"},
	} {
		found, err := find(t.Context(), filepath.Join(folder, "agent"), c.given, "release.yaml", strings.Fields(c.exclude))

		got := strings.Join(found, " ")
		if err != nil {
			got = err.Error()
		}

		if got != c.want {
			t.Errorf("%s gives %q, want %q", c.given, got, c.want)
		}
	}
}

func TestAnAccentIsTheSameOnEveryFileSystem(t *testing.T) {
	entry, err := fileEntry(t.Context(), checkout(t, "cafe\u0301.md"), "cafe\u0301.md")
	if err != nil || entry.Name != "caf\u00e9.md" {
		t.Errorf("got %+q (%v)", entry.Name, err)
	}
}
