package lake_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/lake"
)

func TestAttachmentsAreStoredOnceAndReadChecked(t *testing.T) {
	folder := t.TempDir()
	l := open(t, folder)

	var version *lake.Version

	contents := map[string][]byte{"x/y": []byte("same"), "z": []byte("same")}

	for _, id := range []string{"a", "b"} {
		output, err := write(t.Context(), l, "d", []string{id})
		must(t, err)

		output.Attachments, err = l.Attach(t.Context(), catalog(t, l), "d", contents)
		must(t, err)
		_, err = publish(t.Context(), l, output)
		must(t, err)

		version = find(t, l, "d")
	}

	if stored, _ := os.ReadDir(filepath.Join(folder, "datasets/d/attachments")); len(stored) != 1 {
		t.Errorf("the lake has %v", stored)
	}

	if content, err := l.Attachment(t.Context(), version, "x/y"); string(content) != "same" {
		t.Errorf("got %q, %v", content, err)
	}

	if _, err := l.Attachment(t.Context(), version, "y"); !errors.Is(err, lake.ErrUnknown) {
		t.Errorf("an unknown name: %v", err)
	}

	damage(t, l.Locate(version.Attachments["z"]))

	if _, err := l.Attachment(t.Context(), version, "z"); !errors.Is(err, lake.ErrDamaged) {
		t.Errorf("a damaged file: %v", err)
	}

	found, err := l.Verify(t.Context())
	if must(t, err); len(found.Damaged) != 1 || strings.Join(found.Damaged[0].Of, " ") != "d@1 d@2" {
		t.Errorf("Verify found %+v", found)
	}
}

func TestAnAttachmentCannotLeaveItsFolderOrCoverAnotherFile(t *testing.T) {
	l := open(t, t.TempDir())

	for names, allowed := range map[string]bool{
		"tokenizer/tokenizer.json tokenizer/a-b.jinja database docs/README.md": true,

		"../x": false, "a/../../x": false, "/x": false, `a\..\x`: false, "C:x": false, "a//b": false, "a/": false,
		".unfinished": false, "data/x": false, "Data": false, "arrow/x": false, "readme.md": false,
		"loader/README.md": false, "a a-b A/b": false, "a A": false,
	} {
		output, err := write(t.Context(), l, "d")
		must(t, err)

		output.Attachments = map[string]lake.File{}
		for name := range strings.FieldsSeq(names) {
			output.Attachments[name] = lake.File{}
		}

		if _, err := publish(t.Context(), l, output); (err == nil) != allowed {
			t.Errorf("%s: got %v", names, err)
		}
	}
}

func TestTheLogHoldsAnAttachmentOnlyToItsFolder(t *testing.T) {
	for name, readable := range map[string]bool{"arrow/x": true, "../x": false} {
		folder := t.TempDir()
		put(t, open(t, folder), false, []string{"a"})

		entry := fmt.Sprintf(`{"kind":"run","versions":[{"name":"d","version":2,"keeps":true,"attachments":{%q:{}}}]}`, name)
		content := fmt.Appendf(nil, `{"sha256":"%x","entry":%s}`, sha256.Sum256([]byte(entry)), entry)
		must(t, os.WriteFile(filepath.Join(folder, "log/0000000000/000000000002.json"), content, 0o666))

		if _, err := open(t, folder).Catalog(t.Context()); (err == nil) != readable {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
