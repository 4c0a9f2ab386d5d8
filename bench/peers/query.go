package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

// callsTable has DuckDB write a log of model calls, as it does by default but for zstd. Each draw is a hash of the
// row's number and the seed. It takes the seed, the count of rows and the columns that hold text.
const callsTable = `
CREATE MACRO draw(i, what, below) AS (hash(i, what, %d) %% below)::BIGINT;
SET VARIABLE prose = (SELECT paragraphs FROM 'prose.json');
CREATE MACRO prose(i, what) AS getvariable('prose')[1 + draw(i, what, len(getvariable('prose')))];
COPY (
	SELECT md5(i::VARCHAR)[:16] AS call_id, TIMESTAMP '2026-01-01' + to_milliseconds(250 * i) AS started_at,
		'tenant-' || draw(i, 'tenant', 200) AS tenant, ['small', 'medium', 'large'][1 + draw(i, 'model', 3)] AS model,
		if(draw(i, 'status', 20) = 0, 'error', 'ok') AS status, draw(i, 'latency', 9000) / 1000 AS seconds,
		draw(i, 'in', 8000) AS input_tokens, draw(i, 'out', 1000) AS output_tokens %[3]s
	FROM range(%[2]d) AS numbers(i)
) TO 'calls.parquet' (COMPRESSION zstd)`

// query is a filter and a projection of the table of calls.
type query struct {
	work, input string
	rows        int64

	// text is what the table has besides its short columns.
	text string

	where   string
	columns [][2]string // name and expression
}

func textQuery(a *arena) (*match, error) {
	return query{
		work: "`filter` and `project` on Parquet, rows of text", input: "calls with 1 KB of text", rows: a.size(1_200_000),
		text: `, prose(i, 1) || ' ' || prose(i, 2) AS prompt,
			prose(i, 3) || ' ' || prose(i, 4) || ' ' || prose(i, 5) AS answer`,

		where: "status = 'ok' AND output_tokens >= 300 AND length(prompt) >= 250",
		columns: [][2]string{
			{"call_id", "call_id"},
			{"model", "upper(model)"},
			{"prompt", "prompt"},
			{"answer", "answer"},
			{"tokens", "input_tokens + output_tokens"},
		},
	}.match(a)
}

func shortQuery(a *arena) (*match, error) {
	return query{
		work: "`filter` and `project` on Parquet, short rows", input: "calls without text", rows: a.size(10_000_000),
		where: "status = 'ok' AND output_tokens >= 300 AND seconds < 8",
		columns: [][2]string{
			{"call_id", "call_id"},
			{"started_at", "started_at"},
			{"tenant", "tenant"},
			{"model", "upper(model)"},
			{"tokens", "input_tokens + output_tokens"},
		},
	}.match(a)
}

func (q query) match(a *arena) (*match, error) {
	copying, err := a.duckDB("COPY (" + q.sql() + ") TO 'out/picked.parquet' (COMPRESSION zstd)")
	if err = errors.Join(err, q.writeTable(a), a.write("query.yaml", q.spec())); err != nil {
		return nil, err
	}

	want, err := q.digest(a, "("+q.sql()+")")
	if err != nil {
		return nil, err
	}

	check := func(folder string) func([]byte) (findings, error) {
		return func([]byte) (found findings, err error) {
			got, err := q.digest(a, "'"+folder+"/*.parquet'")
			if err == nil && !bytes.Equal(got, want) {
				err = fmt.Errorf("the count and hash of its rows are %q, not %q", got, want)
			}

			if err == nil {
				found.FileBytes, err = a.parquetBytes(folder)
			}

			return found, err
		}
	}

	ours := &side{name: "Rowmill", command: a.run("query.yaml"), check: check("out/datasets/picked")}
	theirs := &side{name: "DuckDB", command: copying, check: check(outFolder)}

	return &match{
		input:  fmt.Sprintf("%g million %s", float64(q.rows)/1e6, q.input),
		sides:  []*side{ours, theirs},
		claims: []claim{within(q.work, "the same query in DuckDB", 1.5, wallTime, ours, theirs)},
	}, nil
}

func (q query) writeTable(a *arena) error {
	library, err := corpus.NewLibrary()
	if err != nil {
		return err
	}

	prose, err := json.Marshal(map[string]any{"paragraphs": library.Paragraphs()})
	if err = errors.Join(err, a.write("prose.json", string(prose))); err != nil {
		return err
	}

	_, err = a.askDuckDB(fmt.Sprintf(callsTable, a.seed, q.rows, q.text))

	return err
}

// list joins the columns, each as format words its name and its expression.
func (q query) list(format string) string {
	items := make([]string, len(q.columns))
	for i, column := range q.columns {
		items[i] = fmt.Sprintf(format, column[0], column[1])
	}

	return strings.Join(items, ", ")
}

func (q query) sql() string {
	return "SELECT " + q.list("%[2]s AS %[1]s") + " FROM 'calls.parquet' WHERE " + q.where
}

func (q query) spec() string {
	return fmt.Sprintf(`name: bench
steps:
  - {uses: read, with: {path: calls.parquet}}
  - {uses: filter, with: {where: %q}}
  - {uses: project, with: {columns: {%s}}}
  - {uses: dataset, with: {name: picked}}
`, q.where, q.list("%s: %q"))
}

// digest counts and hashes the query's columns in a table.
func (q query) digest(a *arena, table string) ([]byte, error) {
	return a.askDuckDB("SELECT count(*), sum(hash(" + q.list("%[1]s") + ")) FROM " + table)
}
