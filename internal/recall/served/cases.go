package served

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/unfit"
)

// cases is one tenant's part of a version. Those of other tenants are never in memory beyond their batch.
type cases struct {
	source, tenant string
	index          *recall.Index

	// dimensions is the length of their vectors, or 0 if they have none.
	dimensions int
}

// loadCases reads a tenant's cases or, given none, those of the only one that there is.
func loadCases(ctx context.Context, from *lake.Lake, version *lake.Version, tenant *string) (*cases, error) {
	selection, err := selectCases(ctx, from, version)
	if err != nil {
		return nil, err
	}

	l := loader{cases: cases{source: version.Ref()}, named: tenant != nil}
	if l.named {
		l.tenant = *tenant
	}

	err = selection.Scan(ctx, from, func(batch shards.Batch) (err error) {
		read := recall.Reader(batch.Rows)
		for row := 0; row < batch.Len() && err == nil; row++ {
			err = l.add(read(row))
		}

		return err
	})
	if err == nil {
		l.index, err = l.builder.Index(ctx)
	}

	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.source, err)
	}

	return new(l.cases), nil
}

// selectCases returns the columns that make cases, in files that are known to be whole.
func selectCases(ctx context.Context, from *lake.Lake, version *lake.Version) (shards.Selection, error) {
	selection := shards.All(version)
	if version.Format != lake.Parquet {
		return selection, unfit.Errorf("%s is an export, and holds no cases; the module `cases` makes them", version.Ref())
	}

	schema, err := columns.Restore(version.Columns)
	if err != nil {
		return selection, err
	}

	if selection.Columns, err = recall.Columns(schema); err != nil {
		return selection, unfit.Errorf("%s: %w", version.Ref(), err)
	}

	_, damaged, err := selection.Check(ctx, from)

	return selection, errors.Join(append(damaged, err)...)
}

type loader struct {
	cases

	builder        recall.Builder
	named, started bool
}

func (l *loader) add(c *recall.Case) error {
	if !l.named && !l.started {
		l.tenant, l.started = strings.Clone(c.TenantID), true
	}

	switch {
	case c.TenantID == l.tenant:
		l.dimensions = max(l.dimensions, len(c.Vector))

		return l.builder.Add(c)
	case l.named:
		return nil
	default:
		return unfit.Errorf("the cases are of several tenants; name one with --tenant, or with --tenant '' those of none")
	}
}
