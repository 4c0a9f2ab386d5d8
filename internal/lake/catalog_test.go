package lake_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/rounds"
)

// days returns the window from one day of a month to another.
func days(from, to int) lake.Window {
	first := time.Date(2026, 2, 28, 0, 0, 0, 0, time.UTC)

	return lake.Window{From: first.AddDate(0, 0, from), To: first.AddDate(0, 0, to)}
}

// rows returns an appended output of the dataset "d" with a row for each letter of its text. It names no file.
func rows(text, pipeline string, window lake.Window) lake.Output {
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))

	return lake.Output{Name: "d", Append: true, Segment: lake.Segment{
		Provenance: lake.Provenance{Pipeline: pipeline, Window: window},
		Rows:       int64(len(text)), ContentSHA256: hash, UnorderedSHA256: hash,
	}}
}

// commit publishes an output as a run would, from a catalog of its own.
func commit(ctx context.Context, l *lake.Lake, runID string, output lake.Output) error {
	c, err := l.Catalog(ctx)
	if err != nil {
		return err
	}

	report := lake.Report{RunID: runID, Outputs: []lake.Output{output}, Record: func([]*lake.Summary) any { return runID }}
	if s := output.Segment; !s.Window.IsZero() {
		report.Window = &lake.WindowRun{Window: s.Window, Pipeline: s.Pipeline, RunID: runID, Partial: s.Partial}
	}

	return l.Publish(ctx, c, report)
}

// model is a dataset's versions, kept by the rules as the manual words them.
type model [][]lake.Segment

func (m model) after(output lake.Output) (next model, refused bool) {
	var latest []lake.Segment
	if len(m) > 0 {
		latest = slices.DeleteFunc(slices.Clone(m[len(m)-1]), func(s lake.Segment) bool { return s.Rows == 0 })
	}

	added := output.Segment
	same := func(s lake.Segment) bool { return s.ContentSHA256 == added.ContentSHA256 }

	if !output.Append {
		if len(m) > 0 && len(m[len(m)-1]) == 1 && same(m[len(m)-1][0]) {
			return m, false
		}

		return append(m, []lake.Segment{added}), false
	}

	var kept, replaced []lake.Segment

	for _, s := range latest {
		switch {
		case s.Pipeline != added.Pipeline || !s.Window.Overlaps(added.Window):
			kept = append(kept, s)
		case added.Window.Contains(s.Window):
			replaced = append(replaced, s)
		default:
			return m, true
		}
	}

	if len(m) > 0 && added.Rows == 0 && len(replaced) == 0 || added.Window.IsZero() && slices.ContainsFunc(kept, same) ||
		len(replaced) == 1 && replaced[0].Window.Equal(added.Window) && same(replaced[0]) {
		return m, false
	}

	if added.Rows > 0 || len(kept) == 0 {
		kept = append(kept, added)
	}

	slices.SortStableFunc(kept, func(a, b lake.Segment) int {
		if a.Window.IsZero() && b.Window.IsZero() {
			return 0
		}

		return cmp.Or(a.Window.To.Compare(b.Window.To), cmp.Compare(a.Pipeline, b.Pipeline))
	})

	return append(m, kept), false
}

// totals returns the hash of some segments, as the manual defines it, and their rows.
func totals(segments []lake.Segment) string {
	hash, rows := segments[0].ContentSHA256, segments[0].Rows
	for _, s := range segments[1:] {
		hash, rows = fmt.Sprintf("%x", sha256.Sum256([]byte("\x08segments\x40"+hash+"\x40"+s.ContentSHA256))), rows+s.Rows
	}

	return fmt.Sprint(hash, " ", rows)
}

func randomOutput(rng *rand.Rand) lake.Output {
	text, from := strings.Repeat("x", rng.IntN(6)), 1+rng.IntN(20)
	output := rows(text, fmt.Sprint("p", rng.IntN(2)), days(from, from+1))

	switch kind := rng.IntN(40); {
	case kind == 0:
		output.Append, output.Segment.Window = false, lake.Window{}
	case kind < 4:
		output.Segment.Window = days(from, from+1+rng.IntN(20))
	case kind < 10:
		output.Segment.Window = lake.Window{}
	}

	return output
}

func TestEveryVersionIsWhatTheRulesMake(t *testing.T) {
	for seed := range uint64(rounds.Of(3)) {
		var want model

		rng, l := rand.New(rand.NewPCG(seed, 0)), inMemory(t, &memoryStore{})

		for i := range 300 {
			var refused bool

			output := randomOutput(rng)
			want, refused = want.after(output)

			if err := commit(t.Context(), l, fmt.Sprint(i), output); errors.Is(err, lake.ErrRefused) != refused {
				t.Fatalf("seed %d, run %d: %v", seed, i, err)
			} else if !refused {
				must(t, err)
			}
		}

		c := catalog(t, l)

		holdings, err := lake.Collect(c.Holdings(t.Context(), "d"), 0)
		if must(t, err); find(t, l, "d").Number != len(want) {
			t.Fatalf("seed %d: %d versions, want %d", seed, find(t, l, "d").Number, len(want))
		}

		for i, segments := range want {
			version, err := c.Find(t.Context(), fmt.Sprint("d@", i+1))
			must(t, err)

			held := heldBy(i+1, holdings)
			stated := fmt.Sprint(version.ContentSHA256, " ", version.Rows)
			if got := []string{stated, totals(version.Segments), totals(held)}; len(slices.Compact(got)) > 1 ||
				stated != totals(segments) {
				t.Fatalf("seed %d, version %d: got %v, want %s", seed, i+1, got, totals(segments))
			}
		}

		if found, err := l.Verify(t.Context()); err != nil || len(found.Damaged) > 0 {
			t.Errorf("seed %d: Verify gives %+v, %v", seed, found, err)
		}
	}
}

func heldBy(version int, holdings []lake.Holding) (held []lake.Segment) {
	for _, h := range holdings {
		if h.First <= version && version <= h.Last {
			held = append(held, h.Segment)
		}
	}

	return held
}

func TestTheOrderInWhichWindowsRunMakesNoDifference(t *testing.T) {
	hashes := map[string]bool{}

	for _, order := range [][]int{{1, 2, 3}, {3, 1, 2}, {2, 3, 2, 1}} {
		l := inMemory(t, &memoryStore{})
		for i, day := range order {
			must(t, commit(t.Context(), l, fmt.Sprint(i), rows(fmt.Sprint("day", day), "p", days(day, day+1))))
		}

		hashes[find(t, l, "d").ContentSHA256] = true
	}

	if len(hashes) != 1 {
		t.Errorf("got %v", hashes)
	}
}

func TestAPartialRunNeverReplacesACompletedWindow(t *testing.T) {
	l := inMemory(t, &memoryStore{})

	for i, c := range []struct {
		text             string
		from, to         int
		partial, refused bool
	}{
		{"a", 1, 2, true, false},
		{"ab", 1, 2, true, false},
		{"abc", 1, 2, false, false},
		{"a", 1, 2, true, true},
		{"a", 1, 3, true, true},
		{"", 5, 6, false, false},
		{"a", 5, 6, true, true},
	} {
		output := rows(c.text, "p", days(c.from, c.to))
		output.Segment.Partial = c.partial

		if err := commit(t.Context(), l, fmt.Sprint(i), output); errors.Is(err, lake.ErrRefused) != c.refused {
			t.Errorf("case %d: %v", i, err)
		}
	}

	if latest := find(t, l, "d"); latest.Rows != 3 || latest.Partial {
		t.Errorf("got %+v", latest)
	}
}

func TestWindowsAreKnownWhileTheirRowsStand(t *testing.T) {
	l := inMemory(t, &memoryStore{})

	after := func(runID string, output lake.Output, during lake.Window, want string) {
		t.Helper()
		must(t, commit(t.Context(), l, runID, output))

		found, err := catalog(t, l).Windows(t.Context(), "p", during)
		must(t, err)

		var ids []string
		for _, run := range found {
			ids = append(ids, run.RunID)
		}

		if got := strings.Join(ids, " "); got != want {
			t.Errorf("after %s: got %q, want %q", runID, got, want)
		}
	}

	replacing := rows("z", "q", lake.Window{})
	replacing.Append = false

	after("empty", rows("", "p", days(3, 4)), lake.Window{}, "empty")
	after("first", rows("a", "p", days(1, 2)), lake.Window{}, "first empty")
	after("other", rows("a", "p2", days(2, 3)), days(2, 9), "empty")
	after("last", rows("b", "p", days(4, 5)), days(1, 4), "first empty")
	after("wide", rows("c", "p", days(1, 4)), lake.Window{}, "wide last")
	after("replacing", replacing, lake.Window{}, "")
}

func TestAPurposeChangesOnlyOnceTheDatasetIsRetired(t *testing.T) {
	l := inMemory(t, &memoryStore{})
	golden, training := rows("a", "p", lake.Window{}), rows("b", "p", lake.Window{})
	golden.Purpose, training.Purpose, training.Append = "golden", "training", false

	must(t, commit(t.Context(), l, "1", golden))

	if err := commit(t.Context(), l, "2", training); !errors.Is(err, lake.ErrRefused) {
		t.Errorf("got %v", err)
	}

	must(t, amend(t, l, lake.Amendment{Statuses: []lake.StatusChange{{Name: "d", Number: 1, Status: lake.Retired}}}))
	must(t, commit(t.Context(), l, "3", training))
}

func TestWhatARunCostsDoesNotGrowWithHistory(t *testing.T) {
	store := &memoryStore{}
	l := inMemory(t, store)

	// Both counts leave equally many entries after the last checkpoint.
	cost := func(from, to int) (calls, bytes int) {
		for day := from; day < to; day++ {
			store.calls, store.bytes = 0, 0

			must(t, commit(t.Context(), l, fmt.Sprintf("%05d", day), rows(fmt.Sprint(day), "p", days(day, day+1))))
		}

		return store.calls, store.bytes
	}

	earlyCalls, earlyBytes := cost(0, 100)
	if calls, bytes := cost(100, 100+32*30); calls > 2*earlyCalls || bytes > 2*earlyBytes {
		t.Errorf("%d calls and %d bytes, after %d and %d", calls, bytes, earlyCalls, earlyBytes)
	}
}

func TestADamagedCheckpointIsRefusedAndCanBeDeleted(t *testing.T) {
	folder := t.TempDir()
	l := open(t, folder)

	for day := range 70 {
		must(t, commit(t.Context(), l, fmt.Sprint(day), rows(fmt.Sprint(day), "p", days(day, day+1))))
	}

	want := find(t, l, "d").ContentSHA256

	checkpoints, _ := filepath.Glob(filepath.Join(folder, "checkpoints/*/*"))
	if len(checkpoints) != 2 {
		t.Fatalf("got %v", checkpoints)
	}

	for _, spoil := range []func(){
		func() { damage(t, checkpoints[0]) },
		func() { must(t, os.Truncate(checkpoints[0], 100)) },
		func() { must(t, os.Truncate(checkpoints[0], 0)) },
	} {
		spoil()

		found, err := l.Verify(t.Context())
		if must(t, err); len(found.Damaged) != 1 || !strings.Contains(found.Damaged[0].Cause, checkpoints[0]) {
			t.Errorf("Verify found %+v", found)
		}
	}

	if _, err := l.Catalog(t.Context()); !errors.Is(err, lake.ErrDamaged) {
		t.Errorf("got %v", err)
	}

	must(t, os.RemoveAll(filepath.Join(folder, "checkpoints")))
	must(t, commit(t.Context(), l, "again", rows("0", "p", days(0, 1))))

	if checkpoints, _ = filepath.Glob(filepath.Join(folder, "checkpoints/*/*")); len(checkpoints) != 1 {
		t.Errorf("got %v", checkpoints)
	}

	if got := find(t, l, "d").ContentSHA256; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	must(t, os.RemoveAll(filepath.Join(folder, "log")))

	if _, err := l.Catalog(t.Context()); !errors.Is(err, lake.ErrDamaged) {
		t.Errorf("without its log: %v", err)
	}
}
