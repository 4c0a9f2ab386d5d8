package target_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/release/target"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

const object = "s3://" + s3test.Bucket + "/lock.json"

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, to, content string) error {
	return target.Update(t.Context(), to, func([]byte) ([]byte, error) { return []byte(content), nil })
}

// raise makes a target hold a number, unless it has a higher one.
func raise(t *testing.T, to string, n int, before func()) error {
	return target.Update(t.Context(), to, func(found []byte) ([]byte, error) {
		before()

		there, _ := strconv.Atoi(string(found))

		return []byte(strconv.Itoa(max(there, n))), nil
	})
}

func TestWritersOfAFileTakeTurns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock.json")

	var group sync.WaitGroup

	for n := 12; n > 0; n-- {
		group.Go(func() {
			if err := raise(t, path, n, func() {}); err != nil {
				t.Error(err)
			}
		})
	}

	group.Wait()

	if got, _ := os.ReadFile(path); string(got) != "12" {
		t.Errorf("the file holds %s", got)
	}

	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 2 {
		t.Errorf("the folder has %v, want the file and its lock", left)
	}
}

func TestAFileKeepsItsLinkAndItsMode(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "lock.json"), filepath.Join(t.TempDir(), "link")
	must(t, errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink(path, link)))

	reader, err := os.Open(path)
	must(t, err)

	defer reader.Close()

	must(t, put(t, link, "new"))

	info, err := os.Stat(path)
	must(t, err)

	if got, _ := os.ReadFile(path); string(got) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the file holds %s, with the mode %v", got, info.Mode())
	}

	seen := make([]byte, 3)
	if _, err := reader.Read(seen); err != nil || string(seen) != "old" {
		t.Errorf("a reader that had the file open sees %q (%v)", seen, err)
	}
}

func TestAnObjectThatARivalHasWrittenIsNotOverwritten(t *testing.T) {
	for _, exists := range []bool{false, true} {
		server := s3test.Start(t)
		if exists {
			server.Put("lock.json", []byte("1"))
		}

		must(t, raise(t, object, 2, sync.OnceFunc(func() { server.Put("lock.json", []byte("3")) })))

		if got := server.Objects()["lock.json"]; got != "3" {
			t.Errorf("the object holds %s", got)
		}
	}
}

func TestAWriteIsJudgedByWhatIsReadBack(t *testing.T) {
	server := s3test.Start(t)
	must(t, put(t, object, "1"))

	denying := s3test.Refusing(http.StatusForbidden, "AccessDenied")

	server.Intercept(s3test.InTurn(http.MethodPut, s3test.After(denying)))
	must(t, put(t, object, "2"))

	for want, answer := range map[string]s3test.Interceptor{
		"writing " + object: denying,
		"has not changed":   func(http.ResponseWriter, *http.Request, http.Handler) {},
	} {
		server.Intercept(s3test.InTurn(http.MethodPut, answer))

		if err := put(t, object, "3"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestWhatIsNoTarget(t *testing.T) {
	for _, text := range []string{"", "s3://bucket", "s3://bucket/folder/", "https://me:hunter2@example.com/a"} {
		if _, err := target.Canonical(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives the error %v", text, err)
		}
	}

	folder := t.TempDir()
	must(t, os.Symlink("nowhere", filepath.Join(folder, "link")))

	for name, want := range map[string]string{"": "no small file", "a/b": "does not exist", "link": "leads nowhere"} {
		if err := put(t, filepath.Join(folder, name), "1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want one with %q", name, err, want)
		}
	}
}
