// Package postgres is the sink that copies trajectories into PostgreSQL, once they are published.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pgload"
	"github.com/rowmill/rowmill/internal/postgres"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/output"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the postgres sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "postgres",
		Summary: "Publishes trajectories as a dataset, and then upserts them into PostgreSQL.",
		Doc: "The tables `trajectories`, `steps` and `tool_calls` are made on first use, and written in one transaction " +
			"after the lake's commit. If that fails, the run is partial, and running it again repairs the tables. " +
			"[PostgreSQL](postgres.md) has their layout.",
		Example: "url_env: ANALYTICS_URL\nschema: opt",
		Options: func() dag.Options {
			return &options{
				Schema: "opt", Timeout: specs.Duration(postgres.UsualTimeout), Settings: output.For("candidate").Settings,
			}
		},
	}
}

type options struct {
	Schema string `spec:"schema" pattern:"[a-z][a-z0-9_]{0,62}" doc:"The schema that holds the tables."`
	Prune  bool   `spec:"prune" doc:"Whether to delete the trajectories that the dataset had, but has no longer."`

	postgres.Options

	Timeout specs.Duration `spec:"timeout" doc:"For how long the server may be silent."`
	Name    string         `spec:"name" pattern:"[a-z][a-z0-9_]*" doc:"The dataset to publish, or SCHEMA_trajectories."`

	output.Settings
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	o.check(p)

	schema := p.Schema()

	sink := output.Options{Name: cmp.Or(o.Name, o.Schema+"_trajectories"), Settings: o.Settings}.Sink(dag.Parquet, schema)
	sink.Write = func(_ context.Context, in dag.Batch, out dag.Shards) error {
		return out.WriteRows(dag.Train, in.Rows())
	}

	server, err := o.Server(time.Duration(o.Timeout))
	if mistake, ok := errors.AsType[*postgres.Mistake](err); ok {
		if mistake.Unset && p.Checking() {
			p.Warn(mistake.Message)
		} else {
			p.Errorf(mistake.Option, "%v", mistake)
		}

		return sink, nil
	}

	sink.Facts = map[string]string{dag.CopiedTo: fmt.Sprintf("%s, schema %s", server, o.Schema)}
	sink.Deliver = func(ctx context.Context, published dag.Delivery) error {
		report, err := o.load(sink.Dataset, schema, published).Run(ctx, server)
		if err == nil {
			warn(published, report)
		}

		return err
	}

	return sink, err
}

func (o *options) check(p dag.Planner) {
	if o.Prune && o.Mode == string(dag.Append) {
		p.Errorf("prune", "`prune` goes with `mode: replace`; an appended window always prunes the windows that it replaces")
	}

	names := []string{trajectory.IDColumn}

	for _, name := range columns.Names(p.Schema()) {
		if trajectory.Schema().HasField(name) {
			names = append(names, name)
		}
	}

	if err := trajectory.Check(p.Schema(), names...); err != nil {
		p.Errorf("", "postgres takes trajectories, but %v", err)
	}
}

func (o *options) load(dataset string, schema *arrow.Schema, published dag.Delivery) *pgload.Load {
	origin := pgload.Origin{Dataset: dataset, Version: published.Version(), Pipeline: published.Pipeline()}
	origin.From, origin.To = published.Window()

	standing := func(ctx context.Context) (int, bool, error) {
		now, err := published.Standing(ctx)

		return now.Latest, now.Replaced, err
	}

	return &pgload.Load{
		Schema: o.Schema, Origin: origin, Prune: o.Prune, Columns: schema, Scan: published.Scan, Standing: standing,
	}
}

func warn(published dag.Delivery, report pgload.Report) {
	if report.Superseded {
		published.Warn("it wrote nothing to the database, as a later run has replaced its rows")
	}

	count := func(n int64, what string) {
		if n > 0 {
			published.Warn(fmt.Sprintf("%d of its %s", n, what))
		}
	}

	count(report.Altered, "rows in the database have U+FFFD in place of a NUL or of bytes that are not UTF-8; their "+
		"column `altered` says where")
	count(report.Repeated, "trajectories are not in the database, as a later one has the same trajectory_id")
	count(report.Outdated, "trajectories were left as a newer version of the dataset wrote them")
	count(report.Moved, "trajectories took the place of others of the same trajectory_id, from another dataset, pipeline "+
		"or window")
}
