package lake_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/lake"
)

func amend(t *testing.T, l *lake.Lake, amendment lake.Amendment) error {
	t.Helper()

	return l.Amend(t.Context(), catalog(t, l), func() (lake.Amendment, error) { return amendment, nil })
}

func statuses(status lake.Status, numbers ...int) (changes []lake.StatusChange) {
	for _, number := range numbers {
		changes = append(changes, lake.StatusChange{Name: "d", Number: number, Status: status})
	}

	return changes
}

func TestSuccessorsTakeOverStatusAndEqualOnesAreOne(t *testing.T) {
	t.Setenv("ROWMILL_USER", "ops")

	l := inMemory(t, &memoryStore{})
	for day, text := range []string{"a", "bb", "ccc", "dddd"} {
		must(t, commit(t.Context(), l, text, rows(text, "p", days(day, day+1))))
	}

	must(t, amend(t, l, lake.Amendment{Statuses: statuses(lake.Frozen, 3)}))

	// The second day loses all of its rows, and the third one.
	erasure := lake.Amendment{Statuses: statuses(lake.Erased, 2, 3, 4)}

	for number := 1; number <= 4; number++ {
		segments := find(t, l, fmt.Sprint("d@", number)).Segments

		for day, text := range map[int]string{1: "", 2: "cc"} {
			if day < len(segments) {
				clean := rows(text, "", lake.Window{}).Segment
				clean.Provenance = segments[day].Provenance
				segments[day] = clean
			}
		}

		erasure.Successors = append(erasure.Successors, lake.Successor{Name: "d", Of: number, Segments: segments})
	}

	must(t, amend(t, l, erasure))

	var got []string

	for v, err := range catalog(t, l).Versions(t.Context(), "d") {
		must(t, err)

		got = append(got, fmt.Sprintf("%s %d %d>%d", v.Status, v.Rows, v.Succeeds, v.SucceededBy))
	}

	want := "draft 1 0>5, erased 3 0>5, erased 6 0>6, erased 10 0>7, draft 1 2>0, frozen 3 3>0, draft 7 4>0"
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}

	if marks := find(t, l, "d@6").Marks; len(marks) != 1 || marks[0].By != "ops" {
		t.Errorf("got %+v", marks)
	}

	if _, err := catalog(t, l).Find(t.Context(), "d@3"); !errors.Is(err, lake.ErrGone) ||
		!strings.Contains(err.Error(), "d@6") {
		t.Errorf("got %v", err)
	}

	// The windows still stand, and the same rows again make no version.
	must(t, commit(t.Context(), l, "again", rows("cc", "p", days(2, 3))))

	if windows, err := catalog(t, l).Windows(t.Context(), "p", lake.Window{}); len(windows) != 4 ||
		find(t, l, "d").Number != 7 {
		t.Errorf("got %v, %v and %s", windows, err, find(t, l, "d").Ref())
	}
}

func TestAnAmendmentCannotTakeWhatIsNeeded(t *testing.T) {
	l := open(t, t.TempDir())
	first := put(t, l, true, []string{"a"}).Shards()[0].Path
	put(t, l, true, []string{"b"})

	for want, amendment := range map[string]lake.Amendment{
		"without a latest version": {Statuses: statuses(lake.Deleted, 2)},
		"does not exist":           {Statuses: statuses(lake.Frozen, 3)},
		`the status "draft"`:       {Statuses: statuses(lake.Draft, 1)},
		"which is deleted":         {Statuses: statuses(lake.Deleted, 1, 1)},
		"is published":             {Statuses: statuses(lake.Deleted, 1), Doomed: []string{first}},
		"is neither":               {Doomed: []string{"datasets/../lake.json"}},
	} {
		if err := amend(t, l, amendment); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	if got := find(t, l, "d@1"); got.Status != lake.Draft {
		t.Errorf("got %+v", got)
	}
}

func TestADoomedFileIsNeverPublished(t *testing.T) {
	for _, swept := range []bool{false, true} {
		l := open(t, t.TempDir())
		before := catalog(t, l)

		output, err := write(t.Context(), l, "d", []string{"a"})
		must(t, err)

		file := output.Segment.Shards[0].File
		must(t, amend(t, l, lake.Amendment{Doomed: []string{file.Path}}))

		if swept {
			must(t, l.Sweep(t.Context(), catalog(t, l)))
		}

		// Checkpoints must not make a writer that began earlier forget.
		for i := range 40 {
			other := rows(fmt.Sprint(i), "p", lake.Window{})
			other.Name = "other"
			must(t, commit(t.Context(), l, fmt.Sprint(i), other))
		}

		writers := []*lake.Catalog{before}
		if !swept {
			writers = append(writers, catalog(t, l))
		}

		for _, c := range writers {
			report := lake.Report{RunID: "late", Outputs: []lake.Output{output}, Record: func([]*lake.Summary) any { return 0 }}
			if err := l.Publish(t.Context(), c, report); !errors.Is(err, lake.ErrStale) {
				t.Errorf("swept: %t: got %v", swept, err)
			}
		}

		if _, err := os.Stat(l.Locate(file)); err == nil {
			t.Errorf("swept: %t: the file is still there", swept)
		}
	}
}
