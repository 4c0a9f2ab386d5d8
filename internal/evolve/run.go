package evolve

import (
	"cmp"
	"context"
	"errors"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/experiment/runner"
	"github.com/rowmill/rowmill/internal/experiment/uses"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/toll"
	"github.com/rowmill/rowmill/pipelines"
)

// Options are those of [Run].
type Options struct {
	// Folder is where each winner gets a folder of its own.
	Folder string

	// Settled, if set, is told of each candidate once it has a status, with the calls so far.
	Settled func(c Row, calls int64)
}

// run is one run of an evolution. It is the world of its search.
type run struct {
	*File

	config  pipelines.Config
	lake    *lake.Lake
	catalog *lake.Catalog
	store   *answers.Cache

	items    *taskSet
	setupKey string

	purse  *purse
	client *gateway.Client

	// scratch holds the texts of the candidate that is being tried.
	scratch string
}

// Run goes on with an evolution as far as its budget allows, publishes its lineage, and writes the winner's files.
func Run(ctx context.Context, f *File, config pipelines.Config, o Options) (*Report, error) {
	r := &run{File: f, config: config}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}

	claim, err := runner.NewClaim(ctx, r.lake, r.catalog, f.Name, "evolve "+f.Name, r.items.version)
	if err != nil {
		return nil, err
	}
	defer claim.Release(ctx)

	// What Put has taken is safe already, and Close only tidies it.
	r.store, r.scratch = answers.Open(r.lake), claim.Scratch
	defer r.store.Close(ctx)

	s, err := r.search(ctx, o.Settled)
	if err != nil {
		return nil, err
	}

	report := r.report(s)

	if report.Lineage, err = r.publish(ctx, report.Candidates); err != nil {
		return nil, err
	}

	if s.Winner != nil {
		err = r.writeWinner(o.Folder, s.Winner, report)
	}

	return report, err
}

// prepare finds what it can of all that would stop the run, before anything is paid.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.lake, err = lake.Open(ctx, cmp.Or(r.config.Lake, "lake")); err != nil {
		return err
	}

	if r.catalog, err = r.lake.Catalog(ctx); err != nil {
		return err
	}

	if r.items, err = r.loadTasks(ctx, r.lake, r.catalog); err != nil {
		return err
	}

	if least := 1 + 2*r.callsPerCandidate(); r.MaxCalls < least {
		return r.problem("max_calls", "scoring the seed and one child on %d items takes %d calls, so give at least that",
			len(r.items.tasks), least)
	}

	if r.setupKey, err = r.setup(); err != nil {
		return err
	}

	r.client = gateway.New(engine.GatewayConfig(r.Rewriter.Role, r.Models[r.Rewriter.Role]))

	return errors.Join(r.checkDataset(ctx), r.client.Ready())
}

func (r *run) callsPerCandidate() int64 { return r.callsPerTask() * int64(len(r.items.tasks)) }

// search runs the search under the budget, and logs what that has spent however it ends.
func (r *run) search(ctx context.Context, settled func(Row, int64)) (*search.Search, error) {
	defer r.client.Close()

	journal, err := uses.Tunings(ctx, r.catalog, r.Name)
	if err != nil {
		return nil, err
	}

	if r.purse, err = openPurse(ctx, r.store, r.searchKey(), r.MaxCalls, journal); err != nil {
		return nil, err
	}

	s := &search.Search{
		Tasks: r.items.tasks, Trials: r.Trials, Components: r.components(), Start: r.start,
		Selection: r.Selection, Seed: r.Seed, MaxChars: r.MaxChars,
	}

	if settled != nil {
		s.Settled = func(c *search.Candidate) {
			calls, _ := r.purse.total()
			settled(r.rowOf(c), calls)
		}
	}

	err = s.Run(toll.With(ctx, r.purse), r)

	if calls, unlogged := r.purse.total(); unlogged && (err == nil || r.purse.marks > 0) {
		tuning := uses.Tuning{Items: r.items.version.Ref(), Search: r.purse.search, Calls: calls}
		err = errors.Join(err, uses.RecordTuning(context.WithoutCancel(ctx), r.lake, r.catalog, r.Name, tuning))
	}

	return s, err
}
