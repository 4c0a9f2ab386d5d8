package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Query runs SQL over the datasets, their flat views and the meta tables, and prints the result.
func (h *History) Query(ctx context.Context, out io.Writer, format duck.Format, query string) error {
	run := func(views []view) error {
		if h.Lake.Remote() {
			return h.printFetched(ctx, out, format, views, query)
		}

		statements, err := define(ctx, views, h.inPlace)
		if err != nil {
			return err
		}

		return duck.Print(ctx, out, format, statements, query)
	}

	likely, err := h.viewsFor(ctx, query)
	if err != nil {
		return err
	}

	err = run(namedIn(query, likely))

	name := unknownTable(query, err)
	if name == "" {
		return err
	}

	all, unlisted := h.allViews(ctx)
	if unlisted != nil {
		return unlisted
	}

	if slices.ContainsFunc(all, func(v view) bool { return strings.EqualFold(v.String(), name) }) {
		// The query has the name in a form that namedIn does not know.
		err = run(all)
		name = unknownTable(query, err)
	}

	if name != "" {
		return &duck.Mistake{Message: fmt.Sprintf("no table %q%s", name, hint(name, all)), UnknownTable: name}
	}

	return err
}

var (
	tableListing = regexp.MustCompile(`(?i)\bshow\b|\bdescribe\s*;?\s*$|information_schema|duckdb_|sqlite_|pg_catalog`)
	qualifier    = regexp.MustCompile(`(\w+)"?\s*\.`)
	versionRef   = regexp.MustCompile(`[a-z][a-z0-9_]*@\d+`)
)

// viewsFor lists the tables of the latest versions, and of those others that a query names, without reading the rest.
func (h *History) viewsFor(ctx context.Context, query string) ([]view, error) {
	if tableListing.MatchString(query) {
		return h.allViews(ctx)
	}

	versions, err := h.Catalog.Datasets(ctx)
	if err != nil {
		return nil, err
	}

	for _, ref := range versionRef.FindAllString(strings.ToLower(query), -1) {
		if version, err := h.Catalog.Describe(ctx, ref); err == nil {
			versions = append(versions, version)
		} else if !errors.Is(err, lake.ErrUnknown) {
			return nil, err
		}
	}

	slices.SortFunc(versions, func(a, b *lake.Summary) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Number, b.Number))
	})

	return h.views(slices.CompactFunc(versions, func(a, b *lake.Summary) bool { return a.Ref() == b.Ref() })), nil
}

// namedIn returns the views that a query may name. Making a view opens its first file, so this keeps a query's cost
// from growing with the lake, and a damaged dataset out of the way of queries about others.
func namedIn(query string, views []view) []view {
	if tableListing.MatchString(query) {
		return views
	}

	query = strings.ToLower(query)

	schemas := map[string]bool{"": true}
	for _, found := range qualifier.FindAllStringSubmatch(query, -1) {
		schemas[found[1]] = true
	}

	return slices.DeleteFunc(slices.Clone(views), func(v view) bool {
		return !schemas[v.schema] || !mentions(query, v.name)
	})
}

func mentions(query, name string) bool {
	return strings.Contains(query, name) && regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).MatchString(query)
}

// unknownTable returns the name of the table whose absence an error reports, or "". DuckDB leaves out a schema that
// exists, so that is taken from the query.
func unknownTable(query string, err error) string {
	mistake, ok := errors.AsType[*duck.Mistake](err)
	if !ok || mistake.UnknownTable == "" {
		return ""
	}

	name := mistake.UnknownTable
	schemas := strings.Join(append(flatColumns(), "meta"), "|")

	qualified := regexp.MustCompile(`(?i)\b(` + schemas + `)"?\s*\.\s*"?` + regexp.QuoteMeta(name) + `(?:$|[^\w@])`)
	if found := qualified.FindStringSubmatch(query); found != nil {
		return found[1] + "." + name
	}

	return name
}

// hint returns the end of the message about an unknown table.
func hint(name string, views []view) string {
	var full, bare []string
	for _, v := range views {
		full, bare = append(full, v.String()), append(bare, v.name)
	}

	schema, table, qualified := strings.Cut(strings.ToLower(name), ".")
	if !qualified {
		schema, table = "", schema
	}

	if slices.Contains(flatColumns(), schema) && slices.Contains(full, table) {
		return fmt.Sprintf("; the dataset %s has no column `%s` that is a list of structs", table, schema)
	}

	// The name of a schema would make any two names in it look alike.
	var siblings []string

	for _, v := range views {
		if v.schema == schema {
			siblings = append(siblings, v.name)
		}
	}

	if near, ok := suggest.Nearest(table, siblings); ok {
		return fmt.Sprintf("; did you mean %q?", view{schema: schema, name: near})
	}

	if near, ok := suggest.Nearest(name, full); ok && len(siblings) == 0 {
		return fmt.Sprintf("; did you mean %q?", near)
	}

	if near, ok := suggest.Nearest(table, bare); ok {
		return fmt.Sprintf("; did you mean %q?", full[slices.Index(bare, near)])
	}

	return suggest.Hint("", slices.DeleteFunc(full, func(name string) bool { return strings.Contains(name, "@") }))
}
