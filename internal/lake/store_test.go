package lake_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/lake"
)

func TestFolderIsAStore(t *testing.T) {
	testStore(t, func() lake.Store { return lake.Folder(filepath.Join(t.TempDir(), "not", "yet")) })
}

// testStore is the conformance suite that every kind of store must pass.
func testStore(t *testing.T, empty func() lake.Store) {
	for name, test := range map[string]func(*testing.T, lake.Store){
		"an empty store has nothing":       testEmptyStore,
		"an upload appears on commit only": testUpload,
		"one of many puts wins":            testPutRace,
		"listing is sorted and resumable":  testListing,
	} {
		t.Run(name, func(t *testing.T) { test(t, empty()) })
	}
}

func must(t testing.TB, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func get(t *testing.T, store lake.Store, name string) (string, error) {
	object, err := store.Open(t.Context(), name)
	if err != nil {
		return "", err
	}
	defer object.Close()

	content, err := io.ReadAll(io.NewSectionReader(object, 0, object.Size()))

	return string(content), err
}

func testEmptyStore(t *testing.T, store lake.Store) {
	if _, err := get(t, store, "a/b"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Open: %v", err)
	}

	if names, err := store.List(t.Context(), "a", "", 0); err != nil || len(names) > 0 {
		t.Errorf("List: %v, %v", names, err)
	}

	must(t, store.Delete(t.Context(), "a/b"))
}

func testUpload(t *testing.T, store lake.Store) {
	for _, commit := range []bool{false, true} {
		upload, err := store.Create(t.Context(), "a/b")
		must(t, err)
		_, err = io.WriteString(upload, "text")
		must(t, err)

		if _, err := get(t, store, "a/b"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("before the commit: %v", err)
		}

		if commit {
			must(t, upload.Commit())
		}

		upload.Abort()

		if content, _ := get(t, store, "a/b"); (content == "text") != commit {
			t.Errorf("commit %t: got %q", commit, content)
		}
	}
}

func testPutRace(t *testing.T, store lake.Store) {
	var (
		writers sync.WaitGroup
		winner  atomic.Value
	)

	for i := range 16 {
		writers.Go(func() {
			switch err := store.PutIfAbsent(t.Context(), "log/1", fmt.Append(nil, i)); {
			case err == nil && winner.Swap(fmt.Sprint(i)) != nil:
				t.Error("two writers won")
			case err != nil && !errors.Is(err, fs.ErrExist):
				t.Error(err)
			}
		})
	}

	writers.Wait()

	if content, err := get(t, store, "log/1"); err != nil || content != winner.Load() {
		t.Errorf("writer %v won, but the object holds %q, %v", winner.Load(), content, err)
	}
}

func testListing(t *testing.T, store lake.Store) {
	for _, name := range []string{"a/3", "a/2/x", "a/2.", "a/1", "a/4", "ab/1"} {
		must(t, store.PutIfAbsent(t.Context(), name, nil))
	}

	must(t, store.Delete(t.Context(), "a/4"))

	for limit, want := range map[int][]string{0: {"a/2.", "a/2/x", "a/3"}, 2: {"a/2.", "a/2/x"}} {
		files, err := store.List(t.Context(), "a", "a/1", limit)
		if err != nil || !slices.EqualFunc(files, want, func(f lake.Listed, name string) bool { return f.Name == name }) {
			t.Errorf("with the limit %d, got %v, %v", limit, files, err)
		}
	}
}
