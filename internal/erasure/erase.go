// Package erasure removes rows from a lake for good: a person's on request, and a dataset's when they expire.
//
// It finds the rows, follows their ids to all that was made of them, and replaces each version that holds any with a
// successor that does not. docs/erasure.md states what is reached and what is not.
package erasure

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
)

// Options change what [Erase] does.
type Options struct {
	// DryRun writes and deletes nothing.
	DryRun bool

	// Aggregates also removes all rows of the results of queries that the rows went into.
	Aggregates bool

	// Quotes count as aggregates of their rows.
	Quotes []Quote
}

// Erase removes the rows for which a SQL condition is true, and all that were made of them. A mistake in the
// condition is a *duck.Mistake. It first finishes an earlier erasure that was cut short.
func Erase(ctx context.Context, l *lake.Lake, where string, options Options) (Report, error) {
	j, err := newJob(ctx, l, options.DryRun)
	if err != nil {
		return Report{}, err
	}
	defer j.close(ctx)

	scratch, err := os.MkdirTemp("", "rowmill-")
	if err != nil {
		return Report{}, fmt.Errorf("making a temporary folder: %w", err)
	}
	defer os.RemoveAll(scratch)

	x := &erasure{job: j, aggregates: options.Aggregates, quotes: options.Quotes}
	x.condition = &condition{sql: where, db: duck.New(duck.Config{Scratch: scratch})}

	defer x.condition.db.Close()

	earlier, err := j.resume(ctx)
	if err != nil {
		return Report{}, err
	}

	if err := j.commit(ctx, func() (lake.Amendment, error) { return x.plan(ctx) }); err != nil {
		return Report{}, err
	}

	x.report.Answers = j.answers.Count()
	x.report.Resumed = earlier != nil
	x.report.addUnreached(earlier...)

	switch {
	case j.dryRun:
		return x.report, nil
	case !x.report.Removes():
		// Work files cannot be searched, and may hold rows that were dropped before any sink.
		return x.report, l.Purge(ctx, j.catalog)
	}

	if err := j.purge(ctx); err != nil {
		return x.report, fmt.Errorf("the rows can no longer be read, but their files are not all deleted; "+
			"run erase again to finish: %w", err)
	}

	if x.report.Answers, err = j.forgetAgain(ctx); err != nil {
		return x.report, err
	}

	return x.report, x.report.nameSuccessors(ctx, j.catalog)
}

// erasure is a job that goes by a condition.
type erasure struct {
	*job

	condition  *condition
	aggregates bool
	quotes     []Quote
	salt       lake.Salt
	report     Report
}

func (x *erasure) plan(ctx context.Context) (a lake.Amendment, err error) {
	e, err := x.survey(ctx, func(*lake.Run) bool { return true })
	if err != nil {
		return a, err
	}

	judgements, seeds, err := x.match(ctx, e)
	if err != nil {
		return a, err
	}

	if x.report, err = x.describeSearch(ctx, e, judgements); err != nil {
		return a, err
	}

	start := func(t *tracer) { t.startFrom(judgements) }

	t, err := x.trace(ctx, e, seeds, start, func(*tracer) ([]*shard, []*dropFile) { return e.shards, e.drops })
	if err != nil {
		return a, err
	}

	remove, quoted := removal(t.cuts(seeds).removal), quoting(e, t, x.quotes)
	if x.aggregates {
		remove = t.withAggregates(remove, quoted)
		x.report.warnOfEmptying(e, t)
	} else {
		x.report.addUnreached(quoted...)
	}

	err = x.report.describeRemoval(ctx, x.catalog, e, t, remove)
	if x.report.addUnreached(unlinked(e, t)...); err != nil || len(seeds) == 0 {
		return a, err
	}

	if err := x.forget(ctx, e, t, remove); err != nil || x.dryRun {
		return a, err
	}

	return x.amendment(ctx, e, t, remove)
}

// match evaluates the condition on every shard, and returns the rows for which it is true.
func (x *erasure) match(ctx context.Context, e *estate) (map[*shard]*judgement, cuts, error) {
	found := make([]*judgement, len(e.shards))

	err := inParallel(ctx, len(e.shards), func(ctx context.Context, i int) (err error) {
		found[i], err = x.judge(ctx, x.condition, e.shards[i])

		return err
	})
	if err != nil {
		return nil, nil, err
	}

	judgements, seeds := map[*shard]*judgement{}, cuts{}

	for i, s := range e.shards {
		if judgements[s] = found[i]; found[i].matches == 0 {
			continue
		}

		for at, v := range found[i].verdicts {
			if v == yes {
				seeds[s] = append(seeds[s], int64(at))
			}
		}
	}

	return judgements, seeds, nil
}

// startFrom marks the rows that match, once it has noted those that are known to be other people's.
func (t *tracer) startFrom(judgements map[*shard]*judgement) {
	t.judgements, t.trusted = judgements, map[string]bool{}

	for s, g := range judgements {
		t.trusted[s.of.Name] = t.trusted[s.of.Name] || g.matches > 0
	}

	matching := having(t.rows, func(r *row) bool { return t.verdict(r) == yes })

	for _, r := range having(t.rows, t.isOthers) {
		id := r.identity()
		addTo(t.foreign, id, r.shard.origins)

		twin := func(other *row) bool {
			return t.verdict(other) == yes && other.links[idColumn] == id && other.shard.of.Name == r.shard.of.Name
		}
		t.ambiguous[id] = t.ambiguous[id] || slices.ContainsFunc(t.rowsOf[id], twin)
	}

	for _, r := range matching {
		t.remove(r, firm, r.shard.origins)
	}

	t.spread()

	for _, r := range matching {
		if r.identity() == "" {
			t.startFromPair(r)
		}
	}
}

// startFromPair marks the trajectories of a preference pair that matches: the one that the condition names, or
// else both, unless one of them already explains the match.
func (t *tracer) startFromPair(r *row) {
	names := []string{trajectoryColumn, rivalColumn}

	if named := having(names, func(name string) bool {
		return slices.Contains(t.judgements[r.shard].columns, name)
	}); len(named) == 1 {
		t.add(r.shard.origins, r.links[named[0]], firm)

		return
	}

	for _, name := range names {
		if g, _ := t.grade(r.shard.origins, r.links[name]); g == firm {
			return
		}
	}

	for _, name := range names {
		t.add(r.shard.origins, r.links[name], loose)
	}
}

// amendment writes the clean files, and returns what puts them in the place of the old.
func (x *erasure) amendment(ctx context.Context, e *estate, t *tracer, remove removal) (a lake.Amendment, err error) {
	last, err := x.catalog.Erasure(ctx)
	if err = cmp.Or(err, x.announce(ctx)); err != nil {
		return a, err
	}

	x.salt = cmp.Or(last.Salt, x.salt, lake.Salt(rand.Text()))

	for _, d := range e.datasets {
		if err := x.succeed(ctx, &a, d, remove, fmt.Sprint("erasure ", last.Count+1), everyVersion); err != nil {
			return a, err
		}
	}

	if err := x.maskDrops(ctx, &a, t, x.salt); err != nil {
		return a, err
	}

	old, err := x.lake.Tombstones(ctx, last)
	if err != nil {
		return a, err
	}

	fresh, err := x.bury(ctx, t, x.salt)
	if err != nil {
		return a, err
	}

	if last.Count > 0 {
		a.Doomed = append(a.Doomed, last.Tombstones.Path)
	}

	a.Erasure = &lake.Erasure{Count: last.Count + 1, Salt: x.salt, Removed: x.report.Removed}
	if a.Erasure.Unreached, err = json.Marshal(x.report.Unreached); err != nil {
		return a, err
	}

	a.Erasure.Tombstones, err = x.rewriter.Tombstones(ctx, append(old, fresh...))

	return a, err
}

// resume finishes the last erasure if it was cut short, and returns the copies that it could not reach. The result is
// nil if there was nothing to finish.
func (j *job) resume(ctx context.Context) ([]Unreached, error) {
	last, err := j.catalog.Erasure(ctx)
	if err != nil || last.Count == 0 || last.Purged {
		return nil, err
	}

	unreached := []Unreached{}
	if err := json.Unmarshal(last.Unreached, &unreached); err != nil || j.dryRun {
		return unreached, err
	}

	return unreached, j.purge(ctx)
}

// purge deletes all that may still hold the rows of the erasures in the catalog, and logs that it has.
func (j *job) purge(ctx context.Context) error {
	purged, err := j.catalog.Erasure(ctx)
	if err = cmp.Or(err, j.lake.Purge(ctx, j.catalog)); err != nil {
		return err
	}

	return j.lake.Amend(ctx, j.catalog, func() (a lake.Amendment, err error) {
		last, err := j.catalog.Erasure(ctx)
		if last.Count == purged.Count && !last.Purged {
			last.Purged, a.Erasure = true, &last
		}

		return a, err
	})
}
