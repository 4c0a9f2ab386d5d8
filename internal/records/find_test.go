package records_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/records"
)

func makeTree(t *testing.T) {
	t.Chdir(t.TempDir())

	for name := range strings.FieldsSeq(`in/b.jsonl in/a/z.json in/a.jsonl in/_day=1/p in/README.md in/_SUCCESS
		in/.DS_Store in/.git/x.json in/.old.jsonl in/_temporary/t.json other/a.jsonl odd/[1].jsonl docs/README.md
		hf/dataset_dict.json hf/state.json hf/t/state.json hf/t/dataset_info.json hf/t/data.arrow hf/t/cache-1.arrow`) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}

	for link, target := range map[string]string{
		"odd/loop": ".", "odd/gone.json": "nowhere", "odd/more": "../other", "alias.jsonl": "in/b.jsonl",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
}

func find(t *testing.T, paths ...string) records.Listing {
	t.Helper()

	listing, err := records.Find(t.Context(), paths)
	if err != nil {
		t.Fatal(err)
	}

	return listing
}

func TestFindListsAndNamesFiles(t *testing.T) {
	makeTree(t)

	for _, c := range []struct{ paths, want, passedOver string }{
		{"in/b.jsonl", "b.jsonl", ""},
		{"in", "_day=1/p a.jsonl a/z.json b.jsonl", ".old.jsonl _temporary"},
		{"./in/*.jsonl", "a.jsonl b.jsonl", ".old.jsonl"},
		{"in/**/*.json", "a/z.json", "_temporary"},
		{"in/**", "_day=1/p a.jsonl a/z.json b.jsonl", ".old.jsonl _temporary"},
		{"{in,other}/a.jsonl", "in/a.jsonl other/a.jsonl", ""},
		{"in/.old.jsonl", ".old.jsonl", ""},
		{"in/.*.jsonl", ".old.jsonl", ""},
		{"in/_temporary", "t.json", ""},
		{"odd/[1].jsonl", "[1].jsonl", ""},
		{"odd", "[1].jsonl more/a.jsonl", "gone.json"},
		{"hf", "state.json t/data.arrow", "t/cache-1.arrow"},
		{"hf/t/*.arrow", "data.arrow", "cache-1.arrow"},
		{"hf/t/cache-1.arrow", "cache-1.arrow", ""},
		{"- in/b.jsonl /dev/stdin", "stdin b.jsonl", ""},
		{"in/b.jsonl in/a.jsonl in/../in/b.jsonl alias.jsonl", "b.jsonl a.jsonl", ""},
		{"other in/a.jsonl in/b.jsonl", "other/a.jsonl in/a.jsonl b.jsonl", ""},
	} {
		listing := find(t, strings.Fields(c.paths)...)

		var names []string
		for _, file := range listing.Files {
			names = append(names, file.Name)
		}

		got, passedOver := strings.Join(names, " "), strings.Join(listing.PassedOver, " ")
		if err := errors.Join(listing.Problems...); err != nil || got != c.want || passedOver != c.passedOver {
			t.Errorf("%s: got %q, passed over %q, error %v; want %q and %q", c.paths, got, passedOver, err, c.want, c.passedOver)
		}
	}
}

func TestFindSaysWhichPathGivesNothing(t *testing.T) {
	makeTree(t)

	got := find(t, "in", "nope.jsonl", "missing/*.jsonl", "docs", "gs://bucket/x", "in/[", "").Problems
	want := []string{
		"<nil>",
		`there is no file or folder "nope.jsonl"`,
		`"missing/*.jsonl" matches no data files`,
		`"docs" matches no data files`,
		`gs:// URLs cannot be read; give a local path, or one that starts with s3://`,
		`cannot list "in/[": syntax error in pattern`,
		`there is no file or folder ""`,
	}

	if !slices.EqualFunc(got, want, func(got error, want string) bool { return fmt.Sprint(got) == want }) {
		t.Errorf("got %q", got)
	}
}
