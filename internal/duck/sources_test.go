package duck_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/duck"
)

func TestSources(t *testing.T) {
	db := duck.New(duck.Config{Scratch: t.TempDir(), Memory: 256 << 20})
	t.Cleanup(func() { _ = db.Close() })

	tables := []duck.Table{table("t", batch(t, `[]`,
		field("x", text), field("k", text), field("said", arrow.StructOf(field("x", text), field("why", text))),
		field("more", arrow.StructOf(field("y", text)))))}

	sources := func(sql string) []string {
		q, err := db.BindQuery(t.Context(), tables, sql)
		if err != nil {
			t.Errorf("%s: %v", sql, err)

			return nil
		}

		return q.Sources()["x"]
	}

	for _, sql := range []string{
		"SELECT said.x FROM t",
		"SELECT T.SAID.x FROM t",
		"SELECT * EXCLUDE (x), said.* FROM t",
		"SELECT * EXCLUDE (t.x), said.* FROM t",
		"SELECT * RENAME (x AS old), said.* FROM t",
		"SELECT * EXCLUDE (x), unnest(said) FROM t",
		"SELECT unlist(said) AS other FROM t",
		"SELECT x FROM (SELECT s.* FROM (SELECT said AS s FROM t))",
		"SELECT * REPLACE (said.why AS x) FROM t",
		"SELECT why AS x FROM (SELECT said.why FROM t)",
		"SELECT said.why AS a, upper(a) AS x FROM t",
		"SELECT * RENAME (said AS x) FROM (SELECT said FROM t)",
		"SELECT #3 AS x FROM t",
		"SELECT x FROM t AS u(a, b, x)",
		"WITH u(x) AS (SELECT said FROM t) FROM u",
		"SELECT x FROM t UNION ALL SELECT said.why FROM t",
		"SELECT to_json(t) AS x FROM t",
		"SELECT u.to_json() AS x FROM (FROM t) u",
		"SELECT unnamed_subquery AS x FROM (FROM t)",
		"SELECT COLUMNS('sa.d') AS x FROM t",
		`SELECT COLUMNS('(x)x') AS '\1' FROM (SELECT said AS xx FROM t)`,
		`SELECT "upper(said.why)" AS x FROM (SELECT upper(said.why) FROM t)`,
		"SELECT said_1 AS x FROM (SELECT said, said FROM t)",
		"SELECT (SELECT max(c) FROM t AS u(a, b, c)) AS x",
		"SELECT value AS x FROM t, json_each(to_json(said))",
		"SELECT col0 AS x FROM t, (VALUES (said))",
		"UNPIVOT (SELECT said FROM t) ON said INTO NAME n VALUE x",
		"PIVOT (SELECT k, said FROM t) ON k IN ('x') USING first(said)",
	} {
		if got := sources(sql); !slices.Contains(got, "said") {
			t.Errorf("in %s, x comes only of %v", sql, got)
		}
	}

	for sql, want := range map[string][]string{
		"SELECT *, more.* FROM t":                                       nil,
		"SELECT * EXCLUDE (k), unnest(more) FROM t":                     nil,
		"SELECT x, said.why, count(*) FROM t GROUP BY ALL ORDER BY ALL": nil,
		"SELECT a.* FROM t a JOIN t b ON a.said = b.said":               nil,
		"FROM t WHERE said = (SELECT max(said) FROM t)":                 nil,
		"WITH u AS (SELECT *, said.why AS why FROM t) FROM u":           nil,
		"FROM t UNION ALL BY NAME FROM t":                               nil,
		"SELECT upper(k) AS x, said FROM t":                             {"x", "k"},
	} {
		if got := sources(sql); !slices.Equal(got, want) {
			t.Errorf("in %s, x comes of %v, want %v", sql, got, want)
		}
	}
}
