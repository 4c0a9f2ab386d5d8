package erasure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/lake"
)

// Expire removes the rows that are older than their dataset's retention, and all that later runs have made of them.
// Where none is due it reads only the catalog. Unlike [Erase] it keeps no hashes and leaves the drops, which hold only
// ids. It happens every night, so it also spares the work of live runs.
func Expire(ctx context.Context, l *lake.Lake, now time.Time, dryRun bool) (Report, error) {
	j, err := newJob(ctx, l, dryRun)
	if err != nil {
		return Report{}, err
	}
	defer j.close(ctx)

	x := &expiry{job: j, now: now}

	if err := j.commit(ctx, func() (lake.Amendment, error) { return x.plan(ctx) }); err != nil {
		return Report{}, err
	}

	if x.report.Answers = j.answers.Count(); dryRun {
		return x.report, nil
	}

	// Files that are doomed are this expiry's, or those of one that was cut short.
	doomed, err := j.catalog.Doomed(ctx)
	if err == nil && len(doomed) > 0 {
		if err = collect.Work(ctx, l); err == nil {
			err = l.Sweep(ctx, j.catalog)
		}
	}

	if err != nil {
		return x.report, fmt.Errorf("their files are not all deleted; run gc to finish: %w", err)
	}

	if x.report.Answers, err = j.forgetAgain(ctx); err != nil {
		return x.report, err
	}

	return x.report, x.report.nameSuccessors(ctx, j.catalog)
}

// expiry is a job that goes by the time.
type expiry struct {
	*job

	now    time.Time
	dues   memo[due]
	report Report
}

// due is the rows of a shard that have expired.
type due struct {
	whole     bool
	positions []int64
}

func (d due) any() bool { return d.whole || len(d.positions) > 0 }

func (d due) has(at int64) bool {
	_, found := slices.BinarySearch(d.positions, at)

	return d.whole || found
}

// holding is a shard as part of a segment. One file can be in an old segment and in a new one.
type holding struct {
	segment segmentKey
	path    string
}

func holdingOf(s *segment, file *shard) holding { return holding{keyOf(s.Segment), file.Path} }

func (x *expiry) plan(ctx context.Context) (a lake.Amendment, err error) {
	x.report = Report{DryRun: x.dryRun, Datasets: []Dataset{}, Unreached: []Unreached{}}

	dues, err := x.findDue(ctx)
	if err != nil || len(dues) == 0 {
		return a, err
	}

	e, err := x.survey(ctx, func(run *lake.Run) bool { return len(run.DatasetsRead()) > 0 })
	if err != nil {
		return a, err
	}

	t, err := x.follow(ctx, e, dues)
	if err != nil {
		return a, err
	}

	for _, name := range slices.Compact(slices.Sorted(slices.Values(t.postponed))) {
		x.report.warnf("%s has rows whose id is both an expired row's and a younger one's. They cannot be told apart "+
			"there, and stay until both have expired; an `id_column` keeps ids apart", name)
	}

	derived := t.cuts(nil)
	remove := func(s *segment, file *shard) (bool, []int64) {
		own := dues[holdingOf(s, file)]
		positions := slices.Compact(slices.Sorted(slices.Values(slices.Concat(own.positions, derived[file]))))

		return own.whole || int64(len(positions)) == file.Rows, positions
	}

	if err := x.report.describeRemoval(ctx, x.catalog, e, t, remove); err != nil {
		return a, err
	}

	if err := x.forget(ctx, e, t, remove); err != nil || x.dryRun {
		return a, err
	}

	err = x.announce(ctx)

	for i := 0; i < len(e.datasets) && err == nil; i++ {
		err = x.succeed(ctx, &a, e.datasets[i], remove, "expired", neededVersions)
	}

	return a, err
}

// findDue returns the shards that have expired rows.
func (x *expiry) findDue(ctx context.Context) (map[holding]due, error) {
	datasets, err := x.catalog.Datasets(ctx)
	if err != nil {
		return nil, err
	}

	dues := map[holding]due{}

	for _, latest := range having(datasets, func(v *lake.Summary) bool { return v.Retention.Seconds > 0 }) {
		d, err := loadDataset(ctx, x.catalog, latest.Name)
		if err != nil {
			return nil, err
		}

		for _, s := range d.segments {
			for _, file := range s.shards {
				if its, err := x.dueIn(ctx, latest.Retention, s, file); err != nil {
					return nil, err
				} else if its.any() {
					dues[holdingOf(s, file)] = its
				}
			}
		}
	}

	return dues, nil
}

func (x *expiry) dueIn(ctx context.Context, rule lake.Retention, s *segment, file *shard) (due, error) {
	cutoff := rule.Cutoff(x.now)
	old := !s.Dated().After(cutoff)

	switch age := file.Age; {
	case rule.By == "" || !file.has(rule.By):
		return due{whole: old}, nil
	case age.Column == rule.By && age.Oldest > cutoff.Unix() && (!old || !age.Undated):
		return due{}, nil
	}

	return x.dues.get(fmt.Sprint(file.Path, rule, old), func() (found due, err error) {
		err = x.read(ctx, file, []string{rule.By}, func(first int64, rows arrow.RecordBatch) error {
			for row := range int(rows.NumRows()) {
				if at, dated := lake.TimeAt(rows.Column(0), row); dated && !at.After(cutoff) || !dated && old {
					found.positions = append(found.positions, first+int64(row))
				}
			}

			return nil
		})

		return found, err
	})
}

// follow finds the rows that were made of expired ones. It reads nothing unless some run has read those.
func (x *expiry) follow(ctx context.Context, e *estate, dues map[holding]due) (*tracer, error) {
	var (
		readers set
		seeds   = cuts{}
		holders = map[*shard][]due{}
	)

	for _, d := range e.datasets {
		for _, s := range d.segments {
			for _, file := range s.shards {
				its := dues[holdingOf(s, file)]
				if holders[file] = append(holders[file], its); !its.any() || len(file.readers) == 0 {
					continue
				}

				seeds[file] = positionsOf(file)

				for _, o := range file.readers {
					readers.add(o)
				}
			}
		}
	}

	expired := func(r *row) bool {
		return !slices.ContainsFunc(holders[r.shard], func(d due) bool { return !d.has(r.at) })
	}

	start := func(t *tracer) { t.startFromExpired(expired) }

	return x.trace(ctx, e, seeds, start, func(t *tracer) ([]*shard, []*dropFile) { return e.around(&readers, t) })
}

func positionsOf(file *shard) []int64 {
	all := make([]int64, file.Rows)
	for i := range all {
		all[i] = int64(i)
	}

	return all
}

// startFromExpired marks expired rows where they were read. If a reader has read a younger row with the same id, it
// cannot tell the two apart, and so its rows stay until that one expires too.
func (t *tracer) startFromExpired(expired func(*row) bool) {
	t.forwards = true

	for _, r := range having(t.rows, expired) {
		for _, reader := range r.shard.readers {
			for _, id := range []string{r.idFor(reader), r.links[trajectoryColumn]} {
				younger := func(other *row) bool {
					return !expired(other) && slices.Contains(other.shard.readers, reader) &&
						(other.idFor(reader) == id || other.links[trajectoryColumn] == id)
				}

				if !slices.ContainsFunc(t.rowsOf[id], younger) {
					t.add([]*origin{reader}, id, firm)
				} else if id != "" {
					t.postponed = append(t.postponed, reader.Datasets...)
				}
			}
		}
	}
}

// around returns the files that some readers have read, and those of the origins that a tracer has come to.
func (e *estate) around(readers *set, t *tracer) ([]*shard, []*dropFile) {
	reached := &set{}
	if t != nil {
		reached = t.reached()
	}

	shards := having(e.shards, func(s *shard) bool {
		return slices.ContainsFunc(s.readers, readers.has) || slices.ContainsFunc(s.origins, reached.has)
	})

	return shards, having(e.drops, func(file *dropFile) bool {
		return slices.ContainsFunc(file.runs, func(r *run) bool { return slices.ContainsFunc(r.origins, reached.has) })
	})
}
