// Package storetest has the conformance suite that every kind of [lake.Store] must pass, and a store with faults.
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
)

// Run runs the suite. Each test gets a store of its own from empty.
func Run(t *testing.T, empty func(*testing.T) lake.Store) {
	for name, test := range map[string]func(*testing.T, lake.Store){
		"an empty store has nothing":        testEmptyStore,
		"an upload appears on commit only":  testUpload,
		"objects of any size read back":     testSizes,
		"a put never replaces an object":    testPutTwice,
		"one of many puts wins":             testPutRace,
		"one of many equal puts wins":       testEqualPutRace,
		"a deleted name is free again":      testDelete,
		"listing is sorted and resumable":   testListing,
		"listing gives sizes and times":     testListedFacts,
		"names keep their odd characters":   testOddNames,
		"many can read one object at once":  testConcurrentReads,
		"an open object never mixes states": testReplacedWhileOpen,
	} {
		t.Run(name, func(t *testing.T) { test(t, empty(t)) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)

	return content
}

func get(t *testing.T, store lake.Store, name string) ([]byte, error) {
	object, err := store.Open(t.Context(), name)
	if err != nil {
		return nil, err
	}
	defer object.Close()

	return io.ReadAll(io.NewSectionReader(object, 0, object.Size()))
}

func upload(t *testing.T, store lake.Store, name string, content []byte) {
	upload, err := store.Create(t.Context(), name)
	must(t, err)

	for piece := range slices.Chunk(content, 100_000) {
		_, err = upload.Write(piece)
		must(t, err)
	}

	must(t, upload.Commit())
}

func names(t *testing.T, store lake.Store, folder, after string, limit int) (found []string) {
	files, err := store.List(t.Context(), folder, after, limit)
	must(t, err)

	for _, file := range files {
		found = append(found, file.Name)
	}

	return found
}

func testEmptyStore(t *testing.T, store lake.Store) {
	if _, err := get(t, store, "a/b"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Open: %v", err)
	}

	if found := names(t, store, "a", "", 0); len(found) > 0 {
		t.Errorf("List: %v", found)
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
		upload.Abort()

		if content, _ := get(t, store, "a/b"); (string(content) == "text") != commit {
			t.Errorf("commit %t: got %q", commit, content)
		}

		if left := names(t, store, "work", "", 0); len(left) > 0 {
			t.Errorf("commit %t: left behind %v", commit, left)
		}
	}
}

func testSizes(t *testing.T, store lake.Store) {
	for _, size := range []int{0, 1, 64<<10 - 1, 64 << 10, 64<<10 + 1, 16<<20 + 1} {
		name, want := fmt.Sprint("a/", size), noise(1, size)
		upload(t, store, name, want)

		if got, err := get(t, store, name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("of %d bytes, got %d that differ, %v", size, len(got), err)
		}
	}

	object, err := store.Open(t.Context(), "a/1")
	must(t, err)

	defer object.Close()

	must(t, iotest.TestReader(io.NewSectionReader(object, 0, 1), noise(1, 1)))

	for offset, want := range []int{1, 0, 0} {
		if n, err := object.ReadAt(make([]byte, 2), int64(offset)); n != want || !errors.Is(err, io.EOF) {
			t.Errorf("past the end, from %d: %d bytes, %v", offset, n, err)
		}
	}
}

func testPutTwice(t *testing.T, store lake.Store) {
	upload(t, store, "a/uploaded", []byte("first"))
	must(t, store.PutIfAbsent(t.Context(), "a/put", []byte("first")))

	for _, name := range []string{"a/uploaded", "a/put"} {
		if err := store.PutIfAbsent(t.Context(), name, []byte("second")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s: %v", name, err)
		}

		if content, err := get(t, store, name); string(content) != "first" {
			t.Errorf("%s holds %q, %v", name, content, err)
		}
	}
}

// race returns the one writer whose put succeeded.
func race(t *testing.T, store lake.Store, name string, content func(writer int) []byte) int {
	var (
		writers sync.WaitGroup
		winner  atomic.Int32
	)

	for i := 1; i <= 16; i++ {
		writers.Go(func() {
			switch err := store.PutIfAbsent(t.Context(), name, content(i)); {
			case err == nil && winner.Swap(int32(i)) != 0:
				t.Errorf("two writers won %s", name)
			case err != nil && !errors.Is(err, fs.ErrExist):
				t.Error(err)
			}
		})
	}

	if writers.Wait(); winner.Load() == 0 {
		t.Errorf("nobody won %s", name)
	}

	return int(winner.Load())
}

func testPutRace(t *testing.T, store lake.Store) {
	for round := range 8 {
		name := fmt.Sprint("log/", round)
		winner := race(t, store, name, func(writer int) []byte { return fmt.Append(nil, writer) })

		if content, err := get(t, store, name); err != nil || string(content) != fmt.Sprint(winner) {
			t.Errorf("writer %d won, but the object holds %q, %v", winner, content, err)
		}
	}
}

func testEqualPutRace(t *testing.T, store lake.Store) {
	race(t, store, "lake.json", func(int) []byte { return []byte("same") })
}

func testDelete(t *testing.T, store lake.Store) {
	upload(t, store, "work/a", []byte("first"))
	must(t, store.Delete(t.Context(), "work/a"))

	if _, err := get(t, store, "work/a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after the delete: %v", err)
	}

	must(t, store.PutIfAbsent(t.Context(), "work/a", []byte("second")))

	if content, err := get(t, store, "work/a"); string(content) != "second" {
		t.Errorf("got %q, %v", content, err)
	}
}

func testListing(t *testing.T, store lake.Store) {
	all := []string{"a/1", "a/2-/y", "a/2.", "a/2/x", "a/2/y/z", "a/20", "a/3"}

	for _, name := range append([]string{"a/4", "a-", "ab/1", "b/a/1"}, all...) {
		must(t, store.PutIfAbsent(t.Context(), name, nil))
	}

	must(t, store.Delete(t.Context(), "a/4"))

	for _, after := range append([]string{"", "0", "a", "a/", "a/2", "a/2/", "a/2/y", "a/9", "ab", "b"}, all...) {
		for _, limit := range []int{0, 1, 2, 100} {
			want := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name <= after })
			if limit > 0 {
				want = want[:min(limit, len(want))]
			}

			if got := names(t, store, "a", after, limit); !slices.Equal(got, want) {
				t.Errorf("after %q, up to %d: got %v, want %v", after, limit, got, want)
			}
		}
	}
}

func testListedFacts(t *testing.T, store lake.Store) {
	upload(t, store, "a/b", noise(1, 1234))

	files, err := store.List(t.Context(), "a", "", 0)
	if err != nil || len(files) != 1 || files[0].Bytes != 1234 || time.Since(files[0].Modified).Abs() > time.Hour {
		t.Errorf("got %v, %v", files, err)
	}
}

func testOddNames(t *testing.T, store lake.Store) {
	want := []string{"a/ x", "a/#", "a/%2F", "a/&<>", "a/+", "a/?q=1", "a/é語"}

	for _, name := range want {
		upload(t, store, name, []byte(name))

		if content, err := get(t, store, name); string(content) != name {
			t.Errorf("%s holds %q, %v", name, content, err)
		}
	}

	if got := names(t, store, "a", "", 0); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func testConcurrentReads(t *testing.T, store lake.Store) {
	want := noise(2, 3<<20)
	upload(t, store, "a/b", want)

	object, err := store.Open(t.Context(), "a/b")
	must(t, err)

	defer object.Close()

	var readers sync.WaitGroup

	for seed := range uint64(4) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))

			for range 25 {
				offset := random.IntN(len(want))
				got := make([]byte, random.IntN(min(len(want)-offset, 300_000)))

				if _, err := object.ReadAt(got, int64(offset)); err != nil || !bytes.HasPrefix(want[offset:], got) {
					t.Errorf("%d bytes from %d differ, %v", len(got), offset, err)
				}
			}
		})
	}

	readers.Wait()
}

func testReplacedWhileOpen(t *testing.T, store lake.Store) {
	first := noise(3, 1<<20)
	upload(t, store, "a/b", first)

	object, err := store.Open(t.Context(), "a/b")
	must(t, err)

	defer object.Close()

	must(t, store.Delete(t.Context(), "a/b"))
	upload(t, store, "a/b", noise(4, 1<<20))

	got, err := io.ReadAll(io.NewSectionReader(object, 0, object.Size()))
	if err == nil && !bytes.Equal(got, first) || err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got other bytes than the first, or the error %v", err)
	}
}
