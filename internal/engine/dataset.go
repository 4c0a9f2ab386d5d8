package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// usualCompression guesses the size of a shard's rows from the size of its file.
const usualCompression = 4

func (p *planner) Dataset(option, ref string) *dag.Source {
	version, schema := p.findVersion(option, ref)
	if version == nil {
		return nil
	}

	if columns.Index(schema, dag.ID) < 0 && version.Format == lake.Parquet && version.About[about.Format] == "" {
		p.Errorf(option, "%s has no %s, so no step can read its rows; query it with `rowmill sql`", version.Ref(), dag.ID)

		return nil
	}

	if version.Format != lake.Parquet || columns.Index(schema, dag.ID) < 0 {
		p.Errorf(option, "%s is an export for trainers; to read it, pull it and give its path", version.Ref())

		return nil
	}

	p.compiler.reads = append(p.compiler.reads, version)
	p.warnIfPartial(version)

	engine, source := p.compiler.engine, &dag.Source{Schema: schema}
	p.step.readsDataset, p.step.version = true, version
	p.warnIfRetired(version)

	for _, shard := range version.Shards() {
		source.Splits = append(source.Splits, dag.Split{
			Fingerprint: shard.Hash,
			Bytes:       shard.Bytes * usualCompression,
			Read: func(ctx context.Context, out dag.Feed) error {
				unwanted := func(name string) bool { return !out.Wants(name) }

				return engine.Lake.Scan(ctx, shard.File, slices.DeleteFunc(columns.Names(schema), unwanted), out.Emit)
			},
		})
	}

	return source
}

// Lacks reports whether ref is the name, without a version, of a dataset that has never been made.
func (p *planner) Lacks(ref string) bool {
	_, err := p.compiler.engine.Catalog.Find(p.ctx, ref)

	return errors.Is(err, lake.ErrUnknown) && !strings.Contains(ref, "@")
}

func (p *planner) warnIfPartial(version *lake.Version) {
	if version.Partial {
		p.Warn(version.Ref() + " is from a partial run, so what is made of it is marked as partial too")
	}
}

// findVersion returns the version that NAME or NAME@VERSION stands for and its columns, or nil after recording why not.
func (p *planner) findVersion(option, ref string) (*lake.Version, *arrow.Schema) {
	version, err := p.compiler.engine.Catalog.Find(p.ctx, ref)
	if errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
		p.Errorf(option, "%v", err)

		return nil, nil
	} else if err != nil {
		p.failure = err

		return nil, nil
	}

	schema, err := columns.Restore(version.Columns)
	if err != nil {
		p.failure = err

		return nil, nil
	}

	return version, schema
}
