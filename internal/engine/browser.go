package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
)

const (
	// lookupMemory is each query's limit. It is not the machine's to set, as it decides which queries have an answer.
	lookupMemory = 512 << 20

	// mostLookups is how many of a step's queries run at once, given the threads and the memory.
	mostLookups = 4
)

// browser is a [dag.Browser].
type browser struct {
	sql    *duck.Browser
	tables []dag.BrowserTable
}

func (p *planner) Browse(option string, refs []string) dag.Browser {
	engine, b := p.compiler.engine, &browser{}

	var tables []duck.Table

	for i, ref := range refs {
		at := fmt.Sprintf("%s.%d", option, i)

		version, schema := p.findBrowsed(at, ref)
		if version == nil {
			continue
		}

		if slices.ContainsFunc(tables, func(table duck.Table) bool { return table.Name == version.Name }) {
			p.Errorf(at, "%s is listed twice; a query sees one version of a dataset, under its name", version.Name)

			continue
		}

		table := duck.Table{Name: version.Name, Schema: schema, Scan: p.pin(version)}
		tables = append(tables, table)
		b.tables = append(b.tables, dag.BrowserTable{Name: table.Name, Schema: schema, Definition: table.Definition()})
	}

	atOnce := max(1, min(mostLookups, engine.Threads, int(engine.Memory/2/lookupMemory)))
	b.sql = duck.NewBrowser(duck.Config{Scratch: engine.scratch, Memory: lookupMemory}, tables, atOnce)
	engine.queries = append(engine.queries, b.sql)

	return b
}

// findBrowsed returns a version that SQL can read and its columns, or nil after recording why not.
func (p *planner) findBrowsed(option, ref string) (*lake.Version, *arrow.Schema) {
	version, schema := p.findVersion(option, ref)
	if version != nil && version.Format != lake.Parquet {
		p.Errorf(option, "%s is an export for trainers; name a dataset of the rows that it is made from", version.Ref())

		return nil, nil
	}

	return version, schema
}

// pin makes a version part of what the step depends on and the run has read, and returns a scan of its rows.
func (p *planner) pin(version *lake.Version) func(context.Context, func(arrow.RecordBatch) error) error {
	p.compiler.consults, p.step.browses = append(p.compiler.consults, version), append(p.step.browses, version)

	if p.warnIfRetired(version); version.Partial {
		p.Warn(version.Ref() + " is from a partial run, so queries will miss some of its rows")
	}

	shards, store := version.Shards(), p.compiler.engine.Lake

	facts := []any{version.Name, version.Columns}
	for _, shard := range shards {
		facts = append(facts, shard.Hash)
	}

	p.DependsOn(hashOf(facts...))

	return func(ctx context.Context, visit func(arrow.RecordBatch) error) error {
		for _, shard := range shards {
			if err := store.Scan(ctx, shard.File, nil, visit); err != nil {
				return err
			}
		}

		return nil
	}
}

func (b *browser) Tables() []dag.BrowserTable { return b.tables }

func (b *browser) Query(ctx context.Context, lookup dag.Lookup) (dag.Found, error) {
	request := duck.Request{SQL: lookup.SQL, Rows: lookup.Rows, Width: lookup.Width, Timeout: lookup.Timeout}
	if lookup.Within != "" {
		request.Within = &duck.Within{Column: lookup.Within, Value: lookup.Value}
	}

	rows, err := b.sql.Query(ctx, request)

	switch mistake, mistaken := errors.AsType[*duck.Mistake](err); {
	case mistaken:
		return dag.Found{Mistake: mistake.Message}, nil
	case errors.Is(err, duck.ErrTooSlow):
		return dag.Found{}, dag.ErrSlowQuery
	case errors.Is(err, duck.ErrTooLarge), errors.Is(err, duck.ErrCrashed):
		return dag.Found{}, dag.ErrHeavyQuery
	default:
		return dag.Found{Rows: rows}, err
	}
}
