package evolve

import (
	"context"
	"crypto/sha256"
	"errors"
	"strings"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/experiment"
	"github.com/rowmill/rowmill/internal/experiment/uses"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// taskSet is the tuning items of a version.
type taskSet struct {
	version *lake.Version
	tasks   []search.Task

	// rowIDs has the _id of each task, and digests a hash of all its values.
	rowIDs, digests []string

	tenant string
}

func (f *File) loadTasks(ctx context.Context, in *lake.Lake, catalog *lake.Catalog) (*taskSet, error) {
	version, err := experiment.FrozenItems(ctx, catalog, f.Items)
	if errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
		return nil, f.problem("items", "%v", err)
	} else if err != nil {
		return nil, err
	}

	counter := uses.NewCounter(in, catalog, version)
	if err := counter.RefuseTuning(ctx); err != nil {
		return nil, err
	}

	if err := f.checkHeldOut(ctx, catalog, counter); err != nil {
		return nil, err
	}

	files, damaged, err := shards.All(version).Check(ctx, in)
	if err = errors.Join(append(damaged, err)...); err != nil {
		return nil, err
	}

	set := &taskSet{version: version}
	if err := files.Scan(ctx, in, set.add); err != nil {
		return nil, err
	}

	if len(set.tasks) == 0 {
		return nil, lake.Refusef("%s has a column %s, and that is `tune` or `train` for none of its items",
			version.Ref(), items.Split)
	}

	return set, nil
}

// checkHeldOut finds out before anything is paid that the winner can be tested on items which did not choose it.
func (f *File) checkHeldOut(ctx context.Context, catalog *lake.Catalog, tuning *uses.Counter) error {
	if f.HeldOut == "" {
		return nil
	}

	version, err := catalog.Find(ctx, f.HeldOut)
	if errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
		return f.problem("held_out", "%v", err)
	} else if err != nil {
		return err
	}

	both, err := tuning.SharedForTuning(ctx, version)
	if err == nil && both > 0 {
		return lake.Refusef("%d of the tuning items are also in %s, which is then not held out; name other items as "+
			"`held_out`, or leave it out if a column %s sets them apart", both, version.Ref(), items.Split)
	}

	return err
}

func (s *taskSet) add(batch shards.Batch) error {
	for row := range batch.Len() {
		if !items.ForTuning(batch, row) {
			continue
		}

		item := arm.Item{Rows: batch.Rows, Row: row}

		tenant := item.Text(trajectory.TenantColumn)
		if len(s.tasks) > 0 && tenant != s.tenant {
			return lake.Refusef("the items of %s belong to several tenants, and a rewritten text could carry the words of "+
				"one to another; evolve on the items of one tenant", s.version.Ref())
		}

		digest := sha256.Sum256(columns.AppendRowJSON(nil, batch.Rows, row))
		s.tasks, s.tenant = append(s.tasks, taskOf(item)), tenant
		s.rowIDs, s.digests = append(s.rowIDs, batch.ID(row)), append(s.digests, string(digest[:]))
	}

	return nil
}

func taskOf(item arm.Item) search.Task {
	task := search.Task{
		ID: item.ID(), Input: item.Text(items.Input), Rubric: item.Text(items.Rubric),
		Expected: item.Text(items.ExpectedOutput), Rows: item.Rows, Row: item.Row,
	}

	for _, name := range columns.Names(item.Rows.Schema()) {
		if arm.IsAnswerKey(name) && !strings.EqualFold(name, items.Rubric) && item.Text(name) != "" {
			task.Answers = append(task.Answers, item.Text(name))
		}
	}

	return task
}

// holdsOut reports whether the version has other items too.
func (s *taskSet) holdsOut() bool { return s.version.Rows > int64(len(s.tasks)) }
