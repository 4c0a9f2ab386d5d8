package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/lookup"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/specs"
)

// earlier is the rows that a dataset held before the run, for which a step has asked for an index.
type earlier struct {
	index

	step        *step
	option, ref string
	plan        func(dag.Scope) dag.Indexing

	// own says that the spec appends to the dataset.
	own bool

	// version is nil if the lake has no such dataset.
	version *lake.Version

	// fingerprint stands for all that the index can answer.
	fingerprint string
}

// Index only notes the request. It is settled once every step is planned, as the spec's sinks bear on it.
func (p *planner) Index(option, ref string, plan func(dag.Scope) dag.Indexing) dag.Index {
	engine := p.compiler.engine

	e := &earlier{step: p.step, option: option, ref: ref, plan: plan}
	e.engine, e.makers = engine, make(chan struct{}, engine.Threads)
	p.step.indexes = append(p.step.indexes, e)

	return &e.index
}

// settleIndexes finds the rows of each index, and has the run published only while those are the ones that count.
func (c *compiler) settleIndexes(ctx context.Context, steps []*step) error {
	for _, s := range steps {
		for _, e := range s.indexes {
			p := newPlanner(ctx, c, s, nil)

			err := shielded(func() error { return e.settle(p, steps) })
			if err := errors.Join(err, p.failure); err != nil {
				return s.blame(err)
			}

			if c.guards = append(c.guards, e.guard); e.version != nil {
				c.consults = append(c.consults, e.version)
			}
		}
	}

	return nil
}

func (e *earlier) settle(p *planner, steps []*step) (err error) {
	own := sinkOf(steps, e.ref)
	if own != nil && own.Mode != dag.Append {
		p.Errorf(e.option, "this spec replaces %s, so each run would take away the rows that the one before it left; "+
			"give that sink `mode: append`, or name one version, as in %[1]s@1", e.ref)

		return nil
	}

	e.own, e.cumulative = own != nil, own != nil && e.engine.Window.IsZero()
	p.DependsOn(strconv.FormatBool(e.cumulative))

	e.version, err = e.engine.Catalog.Find(p.ctx, e.ref)

	switch {
	case own != nil && len(e.segmentsOf(e.version)) == 0 && (err == nil || errors.Is(err, lake.ErrUnknown)):
		// What the next run would run into is better said now.
		return e.bind(p, e.engine.offer(own).Layout)
	case err == nil:
		return e.cover(p)
	case errors.Is(err, lake.ErrUnknown) && !strings.Contains(e.ref, "@"):
		return e.refuse(p, steps)
	case errors.Is(err, lake.ErrUnknown), errors.Is(err, lake.ErrGone):
		p.Errorf(e.option, "%v", err)

		return nil
	default:
		return err
	}
}

func sinkOf(steps []*step, dataset string) *dag.Sink {
	for _, s := range steps {
		for _, sink := range s.sinks() {
			if sink.Dataset == dataset {
				return sink
			}
		}
	}

	return nil
}

// refuse reports a dataset that is not there, unless a step that could not be planned may be the one to write it.
func (e *earlier) refuse(p *planner, steps []*step) error {
	datasets, err := e.engine.Catalog.Datasets(p.ctx)
	if err != nil {
		return err
	}

	var names []string

	for _, s := range steps {
		if len(s.operators) == 0 {
			return nil
		}

		for _, sink := range s.sinks() {
			names = append(names, sink.Dataset)
		}
	}

	for _, dataset := range datasets {
		names = append(names, dataset.Name)
	}

	slices.Sort(names)
	p.Errorf(e.option, "neither the lake nor this spec has a dataset %q%s",
		e.ref, suggest.Hint(e.ref, slices.Compact(names)))

	return nil
}

// cover makes the index one of the version's earlier rows.
func (e *earlier) cover(p *planner) error {
	if err := e.bind(p, e.version.Layout); err != nil {
		return err
	}

	var hashes []string

	for _, segment := range e.segmentsOf(e.version) {
		for _, shard := range segment.Shards {
			e.shards, hashes = append(e.shards, &indexedShard{File: shard.File}), append(hashes, shard.Hash)
		}
	}

	e.fingerprint = hashOf(e.key, hashes)

	return nil
}

// segmentsOf returns the segments of a version that count. Those without a window come before every window.
func (e *earlier) segmentsOf(version *lake.Version) []lake.Segment {
	if version == nil {
		return nil
	}

	return slices.DeleteFunc(slices.Clone(version.Segments), func(s lake.Segment) bool {
		return s.Rows == 0 || !e.engine.Window.IsZero() && s.Window.To.After(e.engine.Window.From)
	})
}

// bind plans the indexing of rows of a layout.
func (e *earlier) bind(p *planner, layout lake.Layout) error {
	if layout.Format != lake.Parquet || !slices.ContainsFunc(layout.Columns, isID) {
		p.Errorf(e.option, "%s is an export or a policy; name a dataset of the rows that it is made from", e.ref)

		return nil
	}

	schema, err := columns.Restore(layout.Columns)
	if err != nil {
		return err
	}

	rows, before := &recordedScope{scope: scope{planner: p, schema: schema}}, len(p.compiler.problems)
	e.indexing = e.plan(rows)

	if len(p.compiler.problems) > before {
		p.compiler.problems = e.explain(p.compiler.problems[:before], slices.Clone(p.compiler.problems[before:]))

		return nil
	}

	e.indexing.Reads = slices.Compact(slices.Sorted(slices.Values(append([]string{dag.ID}, e.indexing.Reads...))))

	_, read, err := columns.Pick(schema, e.indexing.Reads)
	if err != nil {
		return fmt.Errorf("%s has %w", e.ref, err)
	}

	e.key = hashOf(lookup.Format, e.indexing.Fingerprint, rows.bound, columns.Describe(read))

	return nil
}

// explain adds mistakes about the dataset's columns to the others, but none where there is one about the input's.
func (e *earlier) explain(others, mistakes specs.Problems) specs.Problems {
	all := others

	for _, mistake := range mistakes {
		if !slices.ContainsFunc(others, func(other specs.Problem) bool { return other.Pos == mistake.Pos }) {
			all.Addf(mistake.Pos, "in %s, which `%s` names: %s", e.ref, e.option, mistake.Message)
		}
	}

	return all
}

func isID(column columns.Description) bool { return column.Name == dag.ID }

// recordedScope lists the expressions that are bound to it.
type recordedScope struct {
	scope
	bound [][]string
}

func (r *recordedScope) Expr(expr specs.Expr) dag.Expr { return r.record("any", expr, r.scope.Expr) }
func (r *recordedScope) Text(expr specs.Expr) dag.Expr { return r.record("text", expr, r.scope.Text) }

func (r *recordedScope) Condition(expr specs.Expr) dag.Expr {
	return r.record("condition", expr, r.scope.Condition)
}

func (r *recordedScope) record(kind string, expr specs.Expr, bind func(specs.Expr) dag.Expr) dag.Expr {
	bound := bind(expr)
	if sql, ok := bound.(*duck.Expr); ok {
		r.bound = append(r.bound, []string{kind, expr.SQL, sql.Version()})
	}

	return bound
}

// indexed returns what indexes add to the keys of a pass. Only a Decide can use one, so when the dataset changes, the
// work before that still stands.
func (s *stage) indexed(p pass) (fingerprints []string) {
	if s.notes == "" || s.parts != nil || p.placesRows() {
		return nil
	}

	for _, e := range p.operator.step.indexes {
		fingerprints = append(fingerprints, e.fingerprint)
	}

	return fingerprints
}
