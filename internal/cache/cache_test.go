package cache_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/cache"
)

const itemBytes = 100

// origin makes items whose content follows from their names, and counts the fetches.
type origin struct{ fetches atomic.Int64 }

func contentOf(name string) string { return strings.Repeat(name, itemBytes)[:itemBytes] }

func (o *origin) items(names string) (items []cache.Item) {
	for name := range strings.FieldsSeq(names) {
		items = append(items, cache.Item{Name: name, Bytes: itemBytes, Fetch: func(_ context.Context, out io.Writer) error {
			o.fetches.Add(1)
			_, err := io.WriteString(out, contentOf(name))

			return err
		}})
	}

	return items
}

// hold holds some items, and checks their copies.
func (o *origin) hold(t *testing.T, c cache.Cache, names string) (release func()) {
	t.Helper()

	release, err := c.Hold(t.Context(), o.items(names))
	if err != nil {
		t.Errorf("holding %s: %v", names, err)

		return func() {}
	}

	check(t, c, names)

	return release
}

func check(t *testing.T, c cache.Cache, names string) {
	t.Helper()

	for name := range strings.FieldsSeq(names) {
		if got, err := os.ReadFile(c.Path(name)); err != nil || string(got) != contentOf(name) {
			t.Errorf("%s has %q, %v", name, got, err)
		}
	}
}

func wantCopies(t *testing.T, c cache.Cache, want string) {
	t.Helper()

	if names, err := c.Names(""); err != nil || strings.Join(names, " ") != want {
		t.Errorf("the cache has %q, %v; want %q", names, err, want)
	}
}

func TestWhatWasUsedLongestAgoMakesRoom(t *testing.T) {
	var o origin

	c := cache.Cache{Folder: t.TempDir(), Limit: 3 * itemBytes}

	for _, step := range []struct {
		hold, copies string
		fetches      int64
	}{
		{"a", "a", 1},
		{"b b", "a b", 1},
		{"x/c", "a b x/c", 1},
		{"a", "a b x/c", 0},
		{"d", "a d x/c", 1},
		{"x/c e", "d e x/c", 1},
		{"", "d e x/c", 0},
	} {
		o.hold(t, c, step.hold)()
		wantCopies(t, c, step.copies)

		if got := o.fetches.Swap(0); got != step.fetches {
			t.Errorf("%q took %d fetches, not %d", step.hold, got, step.fetches)
		}
	}
}

func TestWhatCannotBeHeldIsRefusedAndEvictsNothing(t *testing.T) {
	var o origin

	c := cache.Cache{Folder: t.TempDir(), Limit: 2 * itemBytes}
	o.hold(t, c, "a")()

	if _, err := c.Hold(t.Context(), o.items("b c d")); !errors.Is(err, cache.ErrTooSmall) {
		t.Errorf("got %v", err)
	}

	if _, err := c.Hold(t.Context(), o.items("../b")); err == nil {
		t.Error("a name outside the cache was taken")
	}

	wantCopies(t, c, "a")
}

func TestAHeldCopyStaysAndOthersWaitForIt(t *testing.T) {
	var o origin

	c := cache.Cache{Folder: t.TempDir(), Limit: 2 * itemBytes}
	release := o.hold(t, c, "a")

	o.hold(t, c, "b")()
	o.hold(t, c, "c")()
	wantCopies(t, c, "a c")

	waited := false
	c.Waiting = func() {
		check(t, c, "a")
		release()

		waited = true
	}

	if o.hold(t, c, "d e")(); !waited {
		t.Error("it did not wait")
	}

	wantCopies(t, c, "d e")
}

func TestAFailedFetchLeavesNothing(t *testing.T) {
	var o origin

	c, failure := cache.Cache{Folder: t.TempDir(), Limit: itemBytes}, errors.New("the hash differs")

	_, err := c.Hold(t.Context(), []cache.Item{{Name: "a", Bytes: itemBytes, Fetch: func(
		_ context.Context, out io.Writer,
	) error {
		fmt.Fprint(out, contentOf("wrong"))

		return failure
	}}})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}

	wantCopies(t, c, "")
	o.hold(t, c, "b")()
}

func TestACopyThatWasCutShortIsFetchedAgain(t *testing.T) {
	var o origin

	c := cache.Cache{Folder: t.TempDir(), Limit: itemBytes}
	o.hold(t, c, "a")()

	if err := errors.Join(os.Chmod(c.Path("a"), 0o600), os.Truncate(c.Path("a"), 1)); err != nil {
		t.Fatal(err)
	}

	o.hold(t, c, "a")()
}

func TestUsersAtOnceKeepTheBoundAndTheirCopies(t *testing.T) {
	const most = 9

	var (
		o     origin
		users sync.WaitGroup
	)

	c := cache.Cache{Folder: t.TempDir(), Limit: most * itemBytes}

	for seed := range uint64(6) {
		users.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))

			for range 10 {
				names := fmt.Sprint(random.IntN(20), random.IntN(20))
				release := o.hold(t, c, names)

				o.hold(t, c, names)()
				check(t, c, names)
				release()
			}
		})
	}

	users.Wait()

	if names, _ := c.Names(""); len(names) != most {
		t.Errorf("the cache has %q", names)
	}
}

func TestUsersAtOnceFetchAFileOnce(t *testing.T) {
	var (
		o     origin
		users sync.WaitGroup
	)

	c := cache.Cache{Folder: t.TempDir(), Limit: 3 * itemBytes}

	for range 6 {
		users.Go(func() { o.hold(t, c, "a b c")() })
	}

	if users.Wait(); o.fetches.Load() != 3 {
		t.Errorf("there were %d fetches", o.fetches.Load())
	}
}

func TestAKilledProcessLetsGo(t *testing.T) {
	const variable = "CACHE_TO_DIE_IN"

	var o origin

	c := cache.Cache{Folder: os.Getenv(variable), Limit: itemBytes}
	if c.Folder != "" {
		_, err := c.Hold(t.Context(), []cache.Item{{Name: "a", Bytes: itemBytes, Fetch: stall}})
		t.Fatal(err)
	}

	c.Folder = t.TempDir()

	other := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	other.Env = slices.Concat(os.Environ(), []string{variable + "=" + c.Folder})

	_, inErr := other.StdinPipe()
	out, outErr := other.StdoutPipe()

	if err := errors.Join(inErr, outErr, other.Start()); err != nil || !bufio.NewScanner(out).Scan() {
		t.Fatal(err)
	}

	wantCopies(t, c, "a")

	c.Waiting = func() { _ = other.Process.Kill() }
	o.hold(t, c, "b")()
	wantCopies(t, c, "b")

	if other.Wait() == nil {
		t.Error("the other process was not waited for")
	}
}

// stall writes a part of a file, says so, and waits for standard input to end.
func stall(_ context.Context, out io.Writer) error {
	fmt.Fprint(out, "half")
	fmt.Println("fetching")

	_, err := io.Copy(io.Discard, os.Stdin)

	return err
}
