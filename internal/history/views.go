package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/pipelines"
)

// view is one table that SQL can read.
type view struct {
	// schema is empty for a dataset.
	schema, name string

	query viewQuery
}

type viewQuery func(context.Context, reader) (string, error)

// String returns the view's name as messages show it.
func (v view) String() string {
	if v.schema == "" {
		return v.name
	}

	return v.schema + "." + v.name
}

// subject is the name of a dataset's view for that and its flat views, and a meta table's own.
func (v view) subject() string {
	if v.schema == "meta" {
		return v.String()
	}

	return v.name
}

// logged makes a view's query of one that holds its rows in itself.
func logged(query func(context.Context) (string, error)) viewQuery {
	return func(ctx context.Context, _ reader) (string, error) { return query(ctx) }
}

// views lists the tables, each after those that it reads. A version that is gone has one that says so.
func (h *History) views(versions []*lake.Summary) []view {
	var datasets, flat []view

	for i, version := range versions {
		names := []string{version.Ref()}
		if i+1 == len(versions) || versions[i+1].Name != version.Name {
			names = []string{version.Name, version.Ref()}
		}

		query := func(ctx context.Context, read reader) (string, error) {
			return h.versionQuery(ctx, version.Ref(), read)
		}

		for _, name := range names {
			datasets, flat = append(datasets, view{"", name, query}), append(flat, flatViews(name, version.Columns)...)
		}
	}

	drops := func(selected, comparison string) viewQuery {
		return func(ctx context.Context, read reader) (string, error) {
			return h.dropsQuery(ctx, selected, comparison, read)
		}
	}

	return slices.Concat(datasets, []view{
		{"meta", "runs", logged(h.runsQuery)},
		{"meta", "steps", logged(h.stepsQuery)},
		{"meta", "spend", logged(h.spendQuery)},
		{"meta", "datasets", logged(h.datasetsQuery)},
		{"meta", "pipelines", logged(h.pipelinesQuery)},
		{"meta", "erasures", logged(h.erasuresQuery)},
		{"meta", "experiments", logged(h.experimentsQuery)},
		{"meta", "experiment_trials", logged(h.trialsQuery)},
		{"meta", "judgements", logged(h.judgementsQuery)},
		{"meta", "validation_uses", logged(h.usesQuery)},
		{"meta", "evolutions", logged(h.evolutionsQuery)},
		{"meta", "releases", logged(h.releasesQuery)},
		{"meta", "release_events", logged(h.releaseEventsQuery)},
		{"meta", "assets", logged(h.assetsQuery)},
		{"meta", "calibrations", logged(h.calibrationsQuery)},
		{"meta", "drops", drops("reason, related_id, score, detail", "<>")},
		{"meta", "merges", drops("related_id", "=")},
	}, flat)
}

// allViews lists the tables of every version that can be read.
func (h *History) allViews(ctx context.Context) ([]view, error) {
	versions, err := lake.Collect(h.Catalog.Versions(ctx, ""), 0)

	return h.views(slices.DeleteFunc(versions, func(v *lake.Summary) bool { return v.Status.Gone() })), err
}

// Views returns the statements that give a stock DuckDB the same tables as Query has: all, or those that are named.
// The flat views of a dataset come with it.
func (h *History) Views(ctx context.Context, names ...string) ([]string, error) {
	all, err := h.allViews(ctx)
	if err != nil {
		return nil, err
	}

	var wanted []string

	for _, name := range names {
		at := slices.IndexFunc(all, func(v view) bool { return strings.EqualFold(v.String(), name) })
		if at >= 0 {
			wanted = append(wanted, all[at].subject())
		} else if _, err := h.Catalog.Find(ctx, name); errors.Is(err, lake.ErrGone) {
			return nil, err
		} else {
			return nil, fmt.Errorf("%w table %q%s", lake.ErrUnknown, name, hint(name, all))
		}
	}

	unwanted := func(v view) bool { return len(names) > 0 && !slices.Contains(wanted, v.subject()) }

	return define(ctx, slices.DeleteFunc(all, unwanted), h.inPlace)
}

// define returns the statements that make some views, and their schemas.
func define(ctx context.Context, views []view, read reader) ([]string, error) {
	var schemas, statements []string

	for _, v := range views {
		query, err := v.query(ctx, read)
		if err != nil {
			return nil, err
		}

		name := duck.Ident(v.name)

		if v.schema != "" {
			name = v.schema + "." + name

			if create := "CREATE SCHEMA IF NOT EXISTS " + v.schema; !slices.Contains(schemas, create) {
				schemas = append(schemas, create)
			}
		}

		statements = append(statements, fmt.Sprintf("CREATE OR REPLACE VIEW %s AS %s", name, query))
	}

	return append(schemas, statements...), nil
}

func (h *History) versionQuery(ctx context.Context, ref string, read reader) (string, error) {
	version, err := h.Catalog.Find(ctx, ref)
	if err != nil {
		return "", err
	}

	table, err := tableOf(version)

	return table.query(read), err
}

// dropsQuery selects the records whose reason compares with "merged" as given. Runs share files, which do not say
// whose they are.
func (h *History) dropsQuery(ctx context.Context, selected, comparison string, read reader) (string, error) {
	type owner struct {
		RunID string `json:"run_id"`
		File  string `json:"file"`
	}

	var (
		owners []owner
		files  = map[string]lake.File{}
	)

	for run, err := range h.Catalog.Runs(ctx) {
		if err != nil {
			return "", err
		}

		for _, file := range run.Drops {
			owners, files[file.Path] = append(owners, owner{run.ID, path.Base(file.Path)}), file
		}
	}

	records := storedTable{
		name: "the drops of all runs", format: lake.Parquet, columns: sqlColumns(lake.DropSchema()), withFile: true,
		files: slices.SortedFunc(maps.Values(files), func(a, b lake.File) int { return cmp.Compare(a.Path, b.Path) }),
	}

	runs, err := rowsQuery(owners, `{"run_id": "VARCHAR", "file": "VARCHAR"}`)

	return fmt.Sprintf("SELECT run_id, step, row_id, %s FROM (%s) JOIN (%s) USING (file) WHERE reason %s %s",
		selected, records.query(read), runs, comparison, duck.Literal(lake.Merged)), err
}

// oldestFirst returns all runs, in the order in which they started.
func (h *History) oldestFirst(ctx context.Context) ([]*Run, error) {
	runs, err := h.Runs(ctx, 0)
	slices.Reverse(runs)

	return runs, err
}

// windowColumns is a run's window as two columns, which are null if it has none.
type windowColumns struct {
	From time.Time `json:"window_from,omitzero"`
	To   time.Time `json:"window_to,omitzero"`
}

func (h *History) runsQuery(ctx context.Context) (string, error) {
	runs, err := h.oldestFirst(ctx)
	if err != nil {
		return "", err
	}

	type row struct {
		*Run
		windowColumns
	}

	rows := make([]row, len(runs))
	for i, run := range runs {
		rows[i] = row{run, windowColumns(run.Window)}
	}

	return rowsQuery(rows, `{"run_id": "VARCHAR", "pipeline": "VARCHAR", "version": "INTEGER", "spec_sha256": "VARCHAR",
		"params": "MAP(VARCHAR, VARCHAR)", "status": "VARCHAR", "error": "VARCHAR", "started_at": "TIMESTAMPTZ",
		"finished_at": "TIMESTAMPTZ", "input_count": "BIGINT", "output_count": "BIGINT", "dropped_count": "BIGINT",
		"drop_reasons": "MAP(VARCHAR, BIGINT)", "warnings": ["VARCHAR"], "tasks": "BIGINT", "tasks_reused": "BIGINT",
		"datasets_read": ["VARCHAR"], "window_from": "TIMESTAMPTZ", "window_to": "TIMESTAMPTZ",
		"outputs": [{"step": "VARCHAR", "dataset": "VARCHAR", "version": "INTEGER", "rows": "BIGINT",
		"content_sha256": "VARCHAR", "unchanged": "BOOLEAN"}]}`)
}

func (h *History) stepsQuery(ctx context.Context) (string, error) {
	type row struct {
		pipelines.Step
		windowColumns

		// Steps are fused and run at once, so the times are those of the run.
		RunID      string    `json:"run_id"`
		StartedAt  time.Time `json:"started_at"`
		FinishedAt time.Time `json:"finished_at,omitzero"`
	}

	runs, err := h.oldestFirst(ctx)
	if err != nil {
		return "", err
	}

	var rows []row

	for _, run := range runs {
		for _, step := range run.Steps {
			rows = append(rows, row{step, windowColumns(run.Window), run.RunID, run.StartedAt, run.FinishedAt})
		}
	}

	return rowsQuery(rows, `{"run_id": "VARCHAR", "id": "VARCHAR", "uses": "VARCHAR", "rows_in": "BIGINT",
		"rows_out": "BIGINT", "dropped": "BIGINT", "drop_reasons": "MAP(VARCHAR, BIGINT)", "lost": "BIGINT",
		"merged": "BIGINT", "made": "BIGINT", "tasks": "BIGINT", "tasks_reused": "BIGINT", "reused": "BOOLEAN",
		"started_at": "TIMESTAMPTZ", "finished_at": "TIMESTAMPTZ", "window_from": "TIMESTAMPTZ", "window_to": "TIMESTAMPTZ"}`)
}

func (h *History) datasetsQuery(ctx context.Context) (string, error) {
	type row struct {
		*lake.Summary

		FrozenBy  string    `json:"frozen_by,omitempty"`
		FrozenAt  time.Time `json:"frozen_at,omitzero"`
		RetiredBy string    `json:"retired_by,omitempty"`
		RetiredAt time.Time `json:"retired_at,omitzero"`
	}

	var rows []row

	for version, err := range h.Catalog.Versions(ctx, "") {
		if err != nil {
			return "", err
		}

		frozen := cmp.Or(version.Marked(lake.Frozen), &lake.Mark{})
		retired := cmp.Or(version.Marked(lake.Retired), &lake.Mark{})
		version.Columns = nil // the table has none, and they are most of a version's size
		rows = append(rows, row{version, frozen.By, frozen.At, retired.By, retired.At})
	}

	return rowsQuery(rows, `{"name": "VARCHAR", "version": "INTEGER", "purpose": "VARCHAR",
		"status": "VARCHAR", "item_count": "BIGINT", "content_sha256": "VARCHAR", "format": "VARCHAR",
		"partial": "BOOLEAN", "run_id": "VARCHAR", "created_at": "TIMESTAMPTZ",
		"frozen_by": "VARCHAR", "frozen_at": "TIMESTAMPTZ", "retired_by": "VARCHAR", "retired_at": "TIMESTAMPTZ",
		"marks": [{"status": "VARCHAR", "by": "VARCHAR", "at": "TIMESTAMPTZ", "note": "VARCHAR"}]}`)
}

// rowsQuery returns a query that holds a slice of rows in itself, with the columns that a structure names.
func rowsQuery(rows any, structure string) (string, error) {
	text, err := json.Marshal(rows)
	structure = "[" + strings.Join(strings.Fields(structure), " ") + "]"

	return fmt.Sprintf("SELECT unnest(r) FROM (SELECT unnest(from_json(%s, %s)) AS r)",
		duck.Literal(string(text)), duck.Literal(structure)), err
}
