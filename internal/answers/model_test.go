package answers_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/rounds"
)

// model is a lake's answers beside a map that should agree with them.
type model struct {
	*testing.T

	random *rand.Rand
	folder lake.Folder
	caches [3]*answers.Cache
	first  map[int]answers.Entry
}

const modelKeys = 300

func TestItAgreesWithAMapWhateverIsDone(t *testing.T) {
	t.Parallel()

	for seed := range uint64(rounds.Of(5)) {
		synctest.Test(t, func(t *testing.T) {
			m := &model{T: t, random: rand.New(rand.NewPCG(seed, 0)), folder: lake.Folder(t.TempDir())}
			m.first = map[int]answers.Entry{}

			for i := range m.caches {
				m.caches[i] = open(t, m.folder)
			}

			for step := range 160 {
				if m.step(); step%20 == 19 {
					m.check()
				}

				if t.Failed() {
					t.Fatalf("seed %d, step %d", seed, step)
				}
			}
		})
	}
}

func (m *model) step() {
	time.Sleep(time.Second)

	switch c, choice := &m.caches[m.random.IntN(len(m.caches))], m.random.IntN(40); choice {
	case 0:
		must(m, (*c).Close(m.Context()))
		*c = open(m, m.folder)
	case 1:
		abandon(*c)
		*c = open(m, m.folder)
	case 2:
		must(m, answers.Tidy(m.Context(), lakeOn(m, m.folder)))
	case 3, 4:
		m.deleteRow(m.random.IntN(modelKeys / 10))
	default:
		m.put(*c)
	}
}

// put gives a key a new value each time, but always the same rows.
func (m *model) put(c *answers.Cache) {
	batch := make([]answers.Entry, 1+m.random.IntN(6))

	for i := range batch {
		n := m.random.IntN(modelKeys)

		batch[i] = entry(m.random.Int(), []int{0, 10, 300, 12_000, 100_000}[m.random.IntN(3+m.random.IntN(3))])
		batch[i].Key, batch[i].Rows = entry(n, 0).Key, []string{fmt.Sprint("own-", n), entry(n/10, 0).Rows[0]}

		if _, known := m.first[n]; !known {
			m.first[n] = batch[i]
		}
	}

	must(m, c.Put(m.Context(), batch...))
}

func (m *model) deleteRow(row int) {
	before := len(m.first)
	maps.DeleteFunc(m.first, func(n int, _ answers.Entry) bool { return n/10 == row })

	for _, dryRun := range []bool{true, false} {
		if n, err := deleteRows(m.T, lakeOn(m, m.folder), dryRun, row); n != before-len(m.first) || err != nil {
			m.Errorf("the deletion gives %d, %v; want %d", n, err, before-len(m.first))
		}
	}
}

// check waits until all caches are due to look for what others have stored.
func (m *model) check() {
	time.Sleep(10 * time.Second)

	for _, c := range append(m.caches[:], open(m, m.folder)) {
		expect(m, c, slices.Collect(maps.Values(m.first))...)

		for n := range modelKeys {
			if _, known := m.first[n]; !known && missing(m, c, entry(n, 0)) == 0 {
				m.Errorf("entry %d is there", n)
			}
		}
	}
}

func TestSegmentsStayFewAndOldOnesAreSeldomWrittenAgain(t *testing.T) {
	t.Parallel()

	for name, end := range map[string]func(*testing.T, *answers.Cache){
		"closed": func(t *testing.T, c *answers.Cache) { must(t, c.Close(t.Context())) },
		"killed": func(_ *testing.T, c *answers.Cache) { synctest.Wait(); abandon(c) },
	} {
		synctest.Test(t, func(t *testing.T) {
			const runs, length = 100, 40_000

			folder := lake.Folder(t.TempDir())
			store, most := &watched{Store: folder}, 0

			for n := range runs {
				c := open(t, store)
				missing(t, c, entry(n, length))
				must(t, c.Put(t.Context(), entry(n, length)))
				end(t, c)

				most = max(most, len(segments(t, folder)))
			}

			// Merging everything each time would write each answer 50 times.
			if times := store.written.Load() / (runs * length); most > 16 || times > 10 {
				t.Errorf("%s: there were %d segments, and each answer was written %d times", name, most, times)
			}

			expect(t, open(t, folder), entries(0, runs, length)...)
		})
	}
}

func TestAHitIsOneReadAndAMissSeldomAny(t *testing.T) {
	t.Parallel()

	folder := leave(t, entries(0, 2000, 10), entries(2000, 4000, 10))
	store := &watched{Store: folder}

	c := open(t, store)
	expect(t, c, entry(0, 10))

	store.reads.Store(0)
	expect(t, c, entries(0, 4000, 10)...)

	hits := store.reads.Swap(0)
	if n := missing(t, c, entries(4000, 8000, 10)...); n != 4000 || hits > 4020 || store.reads.Load() > 20 {
		t.Errorf("4000 hits take %d reads, and %d misses take %d", hits, n, store.reads.Load())
	}
}

func TestCallersThatWaitShareASegment(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		folder := lake.Folder(t.TempDir())
		c := open(t, &watched{Store: folder, beforeCommit: func() { time.Sleep(time.Second) }})

		for _, e := range entries(0, 512, 10) {
			go func() { _ = c.Put(t.Context(), e) }()
		}

		time.Sleep(3 * time.Second)

		if left := segments(t, folder); len(left) > 2 {
			t.Errorf("there are %d segments", len(left))
		}

		expect(t, open(t, folder), entries(0, 512, 10)...)
	})
}

func TestOldAnswersAreDeletedByTheirOwnTimes(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		folder, all := lake.Folder(t.TempDir()), entries(0, 3, 10)
		c := open(t, folder)

		for _, e := range all {
			must(t, c.Put(t.Context(), e))
			time.Sleep(time.Hour)
		}

		must(t, c.Close(t.Context()))

		d := answers.NewDeletion(lakeOn(t, folder), false)
		d.AddOlder(time.Now().AddDate(-500, 0, 0))
		d.AddOlder(time.Now().Add(-90 * time.Minute))
		must(t, d.Run(t.Context()))
		expectAllBut(t, folder, all, 0, 1)
	})
}

func TestASegmentShowsNoKeyValueOrID(t *testing.T) {
	t.Parallel()

	e := entry(1234, 10)

	content, err := os.ReadFile(segments(t, leave(t, []answers.Entry{e}))[0])
	must(t, err)

	for _, secret := range [][]byte{e.Key[:8], e.Key[24:], e.Value[:8], []byte(e.Rows[0])} {
		if bytes.Contains(content, secret) {
			t.Errorf("it has %q", secret)
		}
	}
}
