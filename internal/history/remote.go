package history

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/cache"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
)

// The linked DuckDB reads only local files. So on a remote lake a query is first planned over stand-ins, which have the
// columns of the stored tables and fail if they are read. Only the tables that are in the plan are fetched.

// fetching is one query on a remote lake.
type fetching struct {
	// mark is in every stand-in, before the name of its table.
	mark string

	// tables has the files of each table that a view stands on, and needed says which of them are to be fetched.
	tables map[string][]lake.File
	needed []string
}

func (h *History) printFetched(
	ctx context.Context, out io.Writer, format duck.Format, views []view, query string,
) error {
	local, err := h.Lake.Cache(ctx, h.Catalog, h.Waiting)
	if err != nil {
		return err
	}

	f := &fetching{mark: rand.Text(), tables: map[string][]lake.File{}}
	if err := f.choose(ctx, views, query); err != nil {
		return err
	}

	var files []lake.File
	for _, name := range f.needed {
		files = append(files, f.tables[name]...)
	}

	release, err := local.Hold(ctx, files)
	if errors.Is(err, cache.ErrTooSmall) {
		return fmt.Errorf("the query reads %s, which must be copied to this machine, and %w; or use `sql --views` "+
			"with a stock DuckDB, which reads them in place", strings.Join(f.needed, " and "), err)
	} else if err != nil {
		return err
	}
	defer release()

	statements, err := define(ctx, views, func(t storedTable) string {
		if slices.Contains(f.needed, t.name) {
			return t.readFrom(local.Locate)
		}

		return f.standIn(t)
	})
	if err != nil {
		return err
	}

	return duck.Print(ctx, out, format, statements, query)
}

// choose finds the tables that are needed. If the query has no plan, those are all that it may name.
func (f *fetching) choose(ctx context.Context, views []view, query string) error {
	statements, err := define(ctx, views, f.standIn)
	if err != nil || len(f.tables) == 0 {
		return err
	}

	plan, err := duck.WholePlan(ctx, statements, query)
	planned := err == nil

	// A mistake is told at once, but the columns of a PIVOT come of the rows that it reads.
	if !planned && !strings.Contains(strings.ToLower(query), "pivot") {
		err := duck.Print(ctx, io.Discard, duck.FormatCSV, statements, query)
		if err != nil && !strings.Contains(err.Error(), f.mark) {
			return err
		}
	}

	f.needed = slices.DeleteFunc(slices.Sorted(maps.Keys(f.tables)), func(name string) bool {
		return planned && !strings.Contains(plan, f.marked(name))
	})

	return nil
}

func (f *fetching) standIn(t storedTable) string {
	f.tables[t.name] = t.files

	return fmt.Sprintf("SELECT %s FROM range(1) WHERE error(%s)", t.nulls(), duck.Literal(f.marked(t.name)))
}

func (f *fetching) marked(table string) string {
	return f.mark + " " + table + " was not fetched"
}
