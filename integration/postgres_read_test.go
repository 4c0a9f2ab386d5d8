//go:build integration

package integration

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

func TestReadPostgres(t *testing.T) {
	startPostgres(t).each(t, map[string]func(*testing.T, *database){
		"types":      readsTypes,
		"order":      readsInAFixedOrder,
		"parameters": bindsParameters,
		"afresh":     readsAfresh,
		"refusals":   refusesToRead,
		"outages":    outlivesOutages,
		"variables":  readsPGVariables,
	})
}

func reading(with string) string {
	return "- {uses: read_postgres, with: {" + with + "}}\n- {uses: dataset, with: {name: out}}"
}

func querying(sql string) string { return reading(fmt.Sprintf("query: %q", sql)) }

// valueOf returns the one value of a query over the lake, as text.
func valueOf(m *milltest.Mill, sql string) any {
	return m.SQL("SELECT (" + sql + ")::VARCHAR AS value")[0]["value"]
}

func readsTypes(t *testing.T, db *database) {
	db.run("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN price AS numeric(6, 2)")

	cases := [][3]string{ // in PostgreSQL; the type and the value in DuckDB
		{"false", "BOOLEAN", "false"},
		{"(-7)::int2", "BIGINT", "-7"},
		{"9007199254740993", "BIGINT", "9007199254740993"},
		{"0.1::float4", "DOUBLE", "0.1"},
		{"0.1::float8 + 0.2::float8", "DOUBLE", "0.30000000000000004"},
		{"'-Infinity'::float8", "DOUBLE", "-inf"},
		{"(-0.05)::numeric(38, 4)", "DECIMAL(38,4)", "-0.0500"},
		{
			"12345678901234567890123456789012345.678::numeric(38, 3)", "DECIMAL(38,3)",
			"12345678901234567890123456789012345.678",
		},
		{"1 / 3.0", "VARCHAR", "0.33333333333333333333"},
		{"1200::numeric(4, -2)", "VARCHAR", "1200"},
		{"3::price", "DECIMAL(6,2)", "3.00"},
		{"ARRAY[3::price]", "DECIMAL(6,2)[]", "[3.00]"},
		{"''::text", "VARCHAR", ""},
		{`'\x00ff'::bytea`, "BLOB", `\x00\xFF`},
		{"'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid", "VARCHAR", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{`'{"b":1.10,"a":"é"}'::json`, "VARCHAR", `{"b":1.10,"a":"é"}`},
		{`'{"b":1.10}'::jsonb`, "VARCHAR", `{"b": 1.10}`},
		{"'ok'::mood", "VARCHAR", "ok"},
		{"'{ok,NULL}'::mood[]", "VARCHAR[]", "[ok, NULL]"},
		{`ARRAY['NULL', 'a,"b', '']`, "VARCHAR[]", `['NULL', 'a,"b', '']`},
		{"'{}'::int4[]", "BIGINT[]", "[]"},
		{"'1969-12-31'::date", "DATE", "1969-12-31"},
		{"'23:59:58.000001'::time", "TIME", "23:59:58.000001"},
		{"'1900-03-01 02:30:00.5'::timestamp", "TIMESTAMP", "1900-03-01 02:30:00.5"},
		{"'2026-03-01 02:30:00.000001+03'::timestamptz", "TIMESTAMP WITH TIME ZONE", "2026-02-28 23:30:00.000001+00"},
		{"ARRAY['2026-03-01 00:00Z'::timestamptz]", "TIMESTAMP WITH TIME ZONE[]", "['2026-03-01 00:00:00+00']"},
		{"'1 month 90 minutes'::interval", "VARCHAR", "P1MT1H30M"},
		{"int4range(1, 3)", "VARCHAR", "[1,3)"},
	}

	var values []string
	for i, c := range cases {
		values = append(values, fmt.Sprintf("%s AS c%d", c[0], i))
	}

	db.run("CREATE TABLE kinds AS SELECT " + strings.Join(values, ", ") + "; INSERT INTO kinds DEFAULT VALUES")

	m := milltest.New(t)
	m.Run(reading("table: kinds"))

	for i, c := range cases {
		got := m.SQL(fmt.Sprintf("SELECT _id, typeof(c%d) AS type, c%[1]d::VARCHAR AS value FROM out", i))
		want := []map[string]any{
			{"_id": "kinds:1", "type": c[1], "value": nil}, {"_id": "kinds:2", "type": c[1], "value": c[2]},
		}

		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c[0], diff)
		}
	}
}

func readsInAFixedOrder(t *testing.T, db *database) {
	db.run(`CREATE TABLE "Odd Name" (label text, n int PRIMARY KEY, doc json);
		INSERT INTO "Odd Name" VALUES ('b', 10, '{}'), ('a', 11, '{}'), ('B', 9, '{}')`)

	for with, want := range map[string]string{
		`table: '"Odd Name"'`:                                          "[9, 10, 11]",
		`query: 'SELECT -n, * FROM "Odd Name"'`:                        "[11, 10, 9]",
		`query: 'SELECT -n, * FROM "Odd Name"', id_column: n`:          "[9, 10, 11]",
		`query: 'SELECT * FROM "Odd Name"'`:                            "[9, 11, 10]",
		`query: 'SELECT * FROM "Odd Name" order by n % 3, n; -- done'`: "[9, 10, 11]",
	} {
		m := milltest.New(t)
		m.Run(reading(with))

		if got := valueOf(m, "SELECT list(n) FROM out"); got != want {
			t.Errorf("%s: got %v, want %s", with, got, want)
		}
	}

	// These are more than the sorter holds, and make several pieces.
	const many = "SELECT * FROM (SELECT n, repeat(md5(n::text), 8) FROM generate_series(1, 100000) n ORDER BY %s) shuffled"

	m := milltest.New(t)
	first, second := m.Run(querying(fmt.Sprintf(many, "n"))), m.Run(querying(fmt.Sprintf(many, "2")), milltest.Threads(1))

	if !second.Outputs[0].Unchanged || first.OutputCount != 100000 || first.Tasks < 3 ||
		valueOf(m, "SELECT bool_and(_id = 'query:' || n) FROM out") != "true" {
		t.Errorf("got %+v and then %+v", first, second)
	}
}

func bindsParameters(t *testing.T, db *database) {
	db.run(`CREATE TABLE events AS SELECT n, 'o''brien' AS who, '2026-03-01Z'::timestamptz + n * interval '12h' AS at
		FROM generate_series(-1, 3) n`)

	m := milltest.New(t)
	m.Run(`
		- uses: read_postgres
		  with:
		    query: SELECT n FROM events WHERE at >= $1 AND at < $2 AND who = $3 AND $4 = ''
		    parameters: ["${window.from}", "${window.to}", "o'brien", ""]
		- {uses: dataset, with: {name: out, mode: append}}`, milltest.Window("2026-03-01..2026-03-02"))

	if got := valueOf(m, "SELECT list(n) FROM out"); got != "[0, 1]" {
		t.Errorf("got %v", got)
	}
}

func readsAfresh(t *testing.T, db *database) {
	db.run("CREATE TABLE t (n int)")

	m, steps := milltest.New(t), reading("table: t")

	// A check runs nothing, or it would divide by zero.
	plan, err := pipelines.Check(t.Context(),
		m.Spec(querying("SELECT 1 / (n - n) AS x FROM generate_series(1, 2) n")), m.Config())
	if _, missing := os.Stat(m.Lake); err != nil || missing == nil || plan.Steps[0].Columns[1].Name != "x" {
		t.Errorf("the check gave %+v, %v", plan, err)
	}

	for i, change := range []string{"SELECT", "INSERT INTO t VALUES (1), (2)", "UPDATE t SET n = 3 WHERE n = 2"} {
		db.run(change)

		if record := m.Run(steps); record.Outputs[0].Version != i+1 || record.TasksReused > 0 {
			t.Errorf("after %s: %+v", change, record)
		}
	}

	db.run("UPDATE t SET n = n WHERE n = 1") // which moves the row

	if record := m.Run(steps); !record.Outputs[0].Unchanged || record.TasksReused != record.Tasks {
		t.Errorf("with the same rows: %+v", record)
	}
}

func refusesToRead(t *testing.T, db *database) {
	db.run("CREATE TABLE t AS SELECT 'private' AS word")
	t.Setenv("WRONG", strings.Replace(db.url(db.name), db.password, "private", 1))

	for _, c := range []struct {
		with, want string
		mistake    bool
	}{
		{"table: absent", `4:39: PostgreSQL says: relation "absent" does not exist`, true},
		{"table: 't WHERE false'", "invalid name syntax", true},
		{"query: SELECT wrd FROM t", `Perhaps you meant to reference the column "t.word"`, true},
		{"query: SELECT 1; SELECT 2", "multiple commands", true},
		{"query: DELETE FROM t", "expected a query that gives columns", true},
		{"query: 'SELECT *, word FROM t'", `two columns named "word"`, true},
		{"query: SELECT $1", "takes 1 parameters, but `parameters` has 0", true},
		{"table: t, id_column: wor", `did you mean "word"?`, true},
		{"table: t, url_env: WRONG", "password authentication failed", false},
		{"query: DELETE FROM t RETURNING *", "read-only transaction", false},
		{"query: SELECT word::int FROM t", "SQLSTATE 22P02", false},
		{"query: SELECT 'infinity'::timestamptz AS until", `column "until" cannot be read: it is infinite`, false},
		{"query: SELECT '0044-03-15 BC'::date", "outside the years", false},
		{"query: SELECT 'NaN'::numeric(3)", "it is NaN", false},
		{"query: 'SELECT ARRAY[[1], [2]]'", "several dimensions", false},
	} {
		_, err := milltest.New(t).Try(reading(c.with))
		if _, mistake := errors.AsType[specs.Problems](err); err == nil || mistake != c.mistake ||
			!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v, want %s", c.with, err, c.want)
		}
	}

	db.expect("TABLE t", "private")
}

// relay passes connections on to an address, and cuts each after so many bytes in either direction.
func relay(t *testing.T, to string, limit int64) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })

	pass := func(from, to net.Conn) {
		_, _ = io.CopyN(to, from, limit)

		from.Close()
		to.Close()
	}

	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", to); err == nil {
				go pass(client, server)
				go pass(server, client)
			}
		}
	}()

	return listener.Addr().String()
}

func outlivesOutages(t *testing.T, db *database) {
	t.Setenv("CUT", strings.Replace(db.url(db.name), db.address, relay(t, db.address, 3<<20), 1))

	for with, want := range map[string]string{
		"url_env: CUT, query: 'SELECT generate_series(1, 1000000)'": "the connection was lost",
		"query: SELECT pg_terminate_backend(pg_backend_pid())":      "SQLSTATE 57P01",
		"query: SELECT pg_sleep(60), timeout: 1s":                   "silent for 1s",
	} {
		m := milltest.New(t)
		record := m.Run(reading(with))

		if drops := m.Drops(record); record.Status != pipelines.Partial || len(record.Outputs) > 0 || len(drops) != 1 ||
			!strings.Contains(drops[0].Detail, want) {
			t.Errorf("%s: got %+v and %+v", with, record, drops)
		}
	}
}

func readsPGVariables(t *testing.T, db *database) {
	host, port, _ := net.SplitHostPort(db.address)

	for name, value := range map[string]string{
		"DATABASE_URL": "", "PGHOST": host, "PGPORT": port, "PGUSER": "tester", "PGPASSWORD": db.password,
		"PGDATABASE": db.name,
	} {
		t.Setenv(name, value)
	}

	m := milltest.New(t)

	for url, want := range map[string]string{"null": db.name, "postgres://" + db.address + "/postgres": "postgres"} {
		m.Run(reading("query: SELECT current_database() AS name, url: " + url))

		if got := valueOf(m, "SELECT name FROM out"); got != want {
			t.Errorf("url %s: got %v", url, got)
		}
	}
}
