package answers_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/lake/storetest"
)

// watched is a store that counts its reads, and lets a test act in the middle of another's work.
type watched struct {
	lake.Store

	reads, written atomic.Int64

	// beforeCommit and afterCommit are called around that of each upload, and listed may change a listing.
	beforeCommit, afterCommit func()
	listed                    func([]lake.Listed) []lake.Listed
}

func (w *watched) Open(ctx context.Context, name string) (lake.Object, error) {
	w.reads.Add(1)

	return w.Store.Open(ctx, name)
}

func (w *watched) List(ctx context.Context, folder, after string, limit int) ([]lake.Listed, error) {
	found, err := w.Store.List(ctx, folder, after, limit)
	if w.listed != nil {
		found = w.listed(found)
	}

	return found, err
}

func (w *watched) Create(ctx context.Context, name string) (lake.Upload, error) {
	upload, err := w.Store.Create(ctx, name)

	return watchedUpload{upload, w}, err
}

type watchedUpload struct {
	lake.Upload
	store *watched
}

func (u watchedUpload) Write(p []byte) (int, error) {
	u.store.written.Add(int64(len(p)))

	return u.Upload.Write(p)
}

func (u watchedUpload) Commit() error {
	if u.store.beforeCommit != nil {
		u.store.beforeCommit()
	}

	if u.store.afterCommit != nil {
		defer u.store.afterCommit()
	}

	return u.Upload.Commit()
}

// leave stores a segment for each batch, as a killed run does.
func leave(t testing.TB, batches ...[]answers.Entry) lake.Folder {
	t.Helper()

	folder := lake.Folder(t.TempDir())

	for _, batch := range batches {
		c := open(t, folder)
		must(t, c.Put(t.Context(), batch...))
		abandon(c)
	}

	return folder
}

// sweep fails each call that work makes, in each way, on a copy of a lake.
func sweep(t *testing.T, base lake.Folder, work func(*lake.Lake, lake.Folder) error) {
	for _, fault := range []storetest.Fault{storetest.Refused, storetest.Unanswered, storetest.Last} {
		storetest.Sweep(fault, func(store *storetest.Faulty) {
			folder := lake.Folder(t.TempDir())
			must(t, os.CopyFS(string(folder), os.DirFS(string(base))))

			store.Store = folder

			l, err := lake.On(t.Context(), store)
			if err == nil {
				err = work(l, folder)
			}

			if t.Failed() || err != nil && !errors.Is(err, storetest.ErrInjected) {
				t.Fatalf("%s call %d: %v", fault, store.At, err)
			}
		})
	}
}

func TestWhicheverCallFailsNoAnswerIsLostOrMissed(t *testing.T) {
	t.Parallel()

	old := entries(0, 6, 30_000)

	sweep(t, leave(t, old[:3], old[3:5], old[5:]), func(l *lake.Lake, folder lake.Folder) error {
		c, stored := answers.Open(l), slices.Clone(old)

		for _, e := range []answers.Entry{old[0], old[5]} {
			if got, _, err := c.Get(t.Context(), e.Key); err == nil && !bytes.Equal(got, e.Value) {
				t.Errorf("Get gives %.30q and no error", got)
			}
		}

		for _, e := range entries(6, 8, 10) {
			if c.Put(t.Context(), e) == nil {
				stored = append(stored, e)
			}
		}

		err := c.Close(t.Context())
		expect(t, open(t, folder), stored...)

		return err
	})
}

func TestAReaderFollowsSegmentsThatWereMerged(t *testing.T) {
	t.Parallel()

	all := entries(0, 8, 30_000)
	folder := leave(t, all[:4], all[4:])

	reader := open(t, folder)
	expect(t, reader, all[0])

	must(t, answers.Tidy(t.Context(), lakeOn(t, folder)))
	expect(t, reader, all...)

	if left := segments(t, folder); len(left) != 1 {
		t.Errorf("Tidy leaves %q", left)
	}
}

func TestAListingThatAMergeHasDisturbedIsNotTrusted(t *testing.T) {
	t.Parallel()

	all := entries(0, 2, 10)

	for disturbed := range 2 {
		folder, listings := leave(t, all[:1], all[1:]), 0

		// The listing has neither the sources nor the result.
		store := &watched{Store: folder, listed: func(found []lake.Listed) []lake.Listed {
			if listings++; listings-1 != disturbed {
				return found
			}

			must(t, answers.Tidy(t.Context(), lakeOn(t, folder)))

			return nil
		}}

		expect(t, open(t, store), all...)
	}
}

func TestALongMergeHoldsUpNeitherPutNorShortMerges(t *testing.T) {
	t.Parallel()

	folder := lake.Folder(t.TempDir())
	release, held := make(chan struct{}), make(chan struct{})
	c := open(t, slowMerges{folder, sync.OnceFunc(func() { close(held) }), release})

	for _, e := range entries(0, 8, 20_000) {
		must(t, c.Put(t.Context(), e))
	}

	<-held

	for _, e := range entries(8, 16, 10) {
		must(t, c.Put(t.Context(), e))
	}

	for len(segments(t, folder)) != 9 {
		expect(t, c, entries(8, 16, 10)...)
	}

	close(release)
	must(t, c.Close(t.Context()))
}

// slowMerges holds up the first merge.
type slowMerges struct {
	lake.Store

	hold    func()
	release chan struct{}
}

func (s slowMerges) Create(ctx context.Context, name string) (lake.Upload, error) {
	if files, _ := s.List(ctx, "answers", "", 0); len(files) == 8 && !strings.Contains(name, "00000000-") {
		s.hold()
		<-s.release
	}

	return s.Store.Create(ctx, name)
}

func TestGCAndPurgeSpareAnswersEvenWhileTheyAreWritten(t *testing.T) {
	t.Parallel()

	all := entries(0, 2, 10)
	folder := leave(t, all[:1])
	l := lakeOn(t, folder)

	var report collect.Report

	c := open(t, &watched{Store: folder, beforeCommit: sync.OnceFunc(func() {
		report, _ = collect.Run(t.Context(), l, collect.Options{})
	})})
	must(t, c.Put(t.Context(), all[1]))

	if report.Work.Files != 1 {
		t.Errorf("gc was to take the unfinished file, and reports %+v", report)
	}

	catalog, err := l.Catalog(t.Context())
	must(t, err)
	must(t, l.Purge(t.Context(), catalog))
	expect(t, open(t, folder), all...)
}

func TestPutOutlivesItsCaller(t *testing.T) {
	t.Parallel()

	folder := lake.Folder(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})

	c := open(t, &watched{Store: folder, beforeCommit: func() { cancel(); <-returned }})
	if err := c.Put(ctx, entry(1, 10)); !errors.Is(err, context.Canceled) {
		t.Errorf("Put gives %v", err)
	}

	close(returned)
	must(t, c.Close(ctx))
	expect(t, open(t, folder), entry(1, 10))
}
