package erasure

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/lake"
)

// job is one erasure or expiry. It is planned again whenever another process commits first, and so it remembers what
// it has learnt of files, which never change.
type job struct {
	lake    *lake.Lake
	catalog *lake.Catalog
	dryRun  bool

	lineages memo[*lake.Lineage]
	checked  memo[struct{}]
	search   search

	rewriter  *lake.Rewriter
	heartbeat *lake.Heartbeat
	shards    memo[lake.NewShard]
	segments  memo[lake.Segment]
	drops     memo[lake.File]

	answers   *answers.Deletion
	forgotten memo[struct{}]

	// offered has the paths in the last amendment, if that is or may be in the log.
	offered map[string]bool
}

func newJob(ctx context.Context, l *lake.Lake, dryRun bool) (*job, error) {
	catalog, err := l.Catalog(ctx)

	return &job{
		lake: l, catalog: catalog, dryRun: dryRun, rewriter: l.NewRewriter(), answers: answers.NewDeletion(l, dryRun),
	}, err
}

// close deletes the files that were written in vain.
func (j *job) close(ctx context.Context) {
	j.rewriter.Close(ctx, func(path string) bool { return j.offered[path] })

	if j.heartbeat != nil {
		j.heartbeat.Close(ctx)
	}
}

// announce keeps gc from the files that the job is about to write, and makes new runs wait for it.
func (j *job) announce(ctx context.Context) (err error) {
	if j.heartbeat == nil {
		j.heartbeat, err = j.lake.AnnounceErasure(ctx)
	}

	return err
}

// mostStarts bounds how often a job starts over because another process has deleted files under it.
const mostStarts = 5

// commit writes the amendment that plan makes of the latest catalog. Plan must write nothing in a dry run, or if
// there is nothing to do.
func (j *job) commit(ctx context.Context, plan func() (lake.Amendment, error)) error {
	for start := 1; ; start++ {
		err := j.try(ctx, plan)
		if start == mostStarts || !errors.Is(err, lake.ErrStale) && !errors.Is(err, lake.ErrDamaged) {
			return err
		}

		j.shards.clear()
		j.segments.clear()
		j.drops.clear()

		if err := j.lake.Refresh(ctx, j.catalog); err != nil {
			return err
		}
	}
}

func (j *job) try(ctx context.Context, plan func() (lake.Amendment, error)) error {
	// Amend would make a lake where there is none, and needs the right to write.
	amendment, err := plan()
	if err != nil || len(amendment.Statuses) == 0 {
		return err
	}

	err = j.lake.Amend(ctx, j.catalog, func() (_ lake.Amendment, err error) {
		amendment, err = plan()

		return amendment, err
	})
	if err == nil || errors.Is(err, lake.ErrUnsettled) {
		j.offered = pathsIn(amendment)
	}

	return err
}

func pathsIn(a lake.Amendment) map[string]bool {
	paths := map[string]bool{}
	if a.Erasure != nil {
		paths[a.Erasure.Tombstones.Path] = true
	}

	for _, files := range a.Drops {
		for _, file := range files {
			paths[file.Path] = true
		}
	}

	for _, successor := range a.Successors {
		for _, s := range successor.Segments {
			for _, file := range s.Shards {
				paths[file.Path] = true
			}
		}
	}

	return paths
}

// memo remembers results by key. Its zero value is ready, and it is safe for concurrent use.
type memo[T any] struct{ known sync.Map }

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	once, _ := m.known.LoadOrStore(key, sync.OnceValues(compute))

	value, err := once.(func() (T, error))()
	if err != nil {
		m.known.Delete(key)
	}

	return value, err
}

func (m *memo[T]) clear() { m.known.Clear() }

func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))

	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}

	return group.Wait()
}

// having returns the elements that pass a test, in a slice of their own.
func having[T any](all []T, test func(T) bool) (some []T) {
	for _, each := range all {
		if test(each) {
			some = append(some, each)
		}
	}

	return some
}
