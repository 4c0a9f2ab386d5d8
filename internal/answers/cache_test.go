package answers_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func lakeOn(t testing.TB, store lake.Store) *lake.Lake {
	t.Helper()

	l, err := lake.On(t.Context(), store)
	must(t, err)

	return l
}

// open returns a cache that, unless the test closes it, ends as that of a killed process does: without tidying up.
func open(t testing.TB, store lake.Store) *answers.Cache {
	t.Helper()

	c := answers.Open(lakeOn(t, store))
	t.Cleanup(func() { abandon(c) })

	return c
}

func abandon(c *answers.Cache) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()

	_ = c.Close(ctx)
}

// entry returns the nth, with a value of at least so many bytes.
func entry(n, length int) answers.Entry {
	text := fmt.Appendf(nil, "answer %d;", n)

	return answers.Entry{
		Key:   sha256.Sum256(fmt.Append(nil, n)),
		Value: bytes.Repeat(text, length/len(text)+1),
		Rows:  []string{fmt.Sprint("row-", n)},
	}
}

func entries(from, to, length int) (all []answers.Entry) {
	for n := from; n < to; n++ {
		all = append(all, entry(n, length))
	}

	return all
}

// missing counts the entries that a cache lacks. It must have no wrong value.
func missing(t testing.TB, c *answers.Cache, wanted ...answers.Entry) (count int) {
	t.Helper()

	for _, want := range wanted {
		switch got, found, err := c.Get(t.Context(), want.Key); {
		case err != nil || found && !bytes.Equal(got, want.Value):
			t.Errorf("Get gives %.30q, %v; want %.30q", got, err, want.Value)
		case !found:
			count++
		}
	}

	return count
}

func expect(t testing.TB, c *answers.Cache, wanted ...answers.Entry) {
	t.Helper()

	if n := missing(t, c, wanted...); n > 0 {
		t.Errorf("%d of %d entries are missing", n, len(wanted))
	}
}

func segments(t testing.TB, folder lake.Folder) []string {
	t.Helper()

	paths, err := filepath.Glob(folder.Locate("answers/*.v1"))
	must(t, err)

	return paths
}

func TestReadingMakesNoLakeAndPutMakesOne(t *testing.T) {
	t.Parallel()

	folder := lake.Folder(filepath.Join(t.TempDir(), "lake"))

	c := open(t, folder)
	if missing(t, c, entry(1, 10)) != 1 {
		t.Error("an empty cache has an entry")
	}

	must(t, c.Put(t.Context()))
	must(t, c.Close(t.Context()))

	if _, err := os.Stat(string(folder)); !os.IsNotExist(err) {
		t.Fatalf("after reading, the lake's folder gives %v", err)
	}

	if c.Put(t.Context(), entry(1, 10)) == nil {
		t.Error("a closed cache takes an entry")
	}

	must(t, open(t, folder).Put(t.Context(), entry(1, 10)))

	_, err := lakeOn(t, folder).SoundCatalog(t.Context())
	must(t, err)
}

func TestCachesThatWriteAndMergeAtOnceLoseNothing(t *testing.T) {
	t.Parallel()

	const caches, callers, each = 3, 8, 40

	folder := lake.Folder(t.TempDir())
	all := entries(0, caches*callers*each, 2000)

	var processes sync.WaitGroup

	for p := range caches {
		c := open(t, folder)

		processes.Go(func() {
			var calls sync.WaitGroup

			for g := range callers {
				calls.Go(func() { putOneByOne(t, c, folder, all[(p*callers+g)*each:][:each]) })
			}

			calls.Wait()

			if err := c.Close(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}

	processes.Wait()
	expect(t, open(t, folder), all...)
}

func putOneByOne(t *testing.T, c *answers.Cache, store lake.Store, own []answers.Entry) {
	for i, e := range own {
		if err := c.Put(t.Context(), e); err != nil {
			t.Error(err)
		}

		if expect(t, c, e, own[i/2]); i%8 == 0 {
			expect(t, open(t, store), own[:i+1]...)
		}
	}
}
