package mine_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/asset"
)

// varied returns three tasks, each with its own number in place of # in the value of a tool's argument.
func varied(tool, argument, value string) runs {
	own := func(number string) string { return strings.ReplaceAll(value, "#", number) }

	return each(tool, argument, own("101"), own("102"), own("103"))
}

func TestLiteralsThatVaryBecomeParameters(t *testing.T) {
	for _, c := range [][2]string{
		{
			"SELECT a FROM t WHERE b = 'it''s -- #; /*' AND c = 'open' LIMIT #;",
			"SELECT a FROM t WHERE b = :b AND c = 'open' LIMIT :limit",
		},
		{"/* for # */ SELECT a -- it's #\nFROM t WHERE b=-#.5e3", "SELECT a FROM t WHERE b=:b"},
		{
			"SELECT a - # FROM t WHERE \"it's 1\" = 'x#' AND `b 2` > $$#$$",
			"SELECT a - :a FROM t WHERE \"it's 1\" = :it_s_1 AND `b 2` > :b_2",
		},
		{
			"SELECT a FROM t WHERE b BETWEEN # AND #0 OR c = #",
			"SELECT a FROM t WHERE b BETWEEN :b AND :b_2 OR c = :b",
		},
		{
			"SELECT a::text FROM t WHERE d > DATE '2#-01-01' ORDER BY 1, 2",
			"SELECT a::text FROM t WHERE d > CAST(:d AS DATE) ORDER BY 1, 2",
		},
		{"UPDATE t SET password = 'correcthorse' WHERE id = #", "UPDATE t SET password = :password WHERE id = :id"},
		{"SELECT a FROM t WHERE who = 'ada@example.com'", "SELECT a FROM t WHERE who = :who"},
		{"SELECT a FROM t WHERE d > '2#-01-01'::date", "SELECT a FROM t WHERE d > :d ::date"},
		{"SELECT a FROM t WHERE b IN (#) OR c = #", "SELECT a FROM t WHERE b IN (:b) OR c = :c"},

		// These have no template: no literal varies, the statement does, or it cannot be read for sure.
		{"SELECT a FROM t WHERE b = 1", ""},
		{"SELECT a FROM t# WHERE b = #", ""},
		{"SELECT a FROM t WHERE b = 1 ORDER BY #", ""},
		{"SELECT DISTINCT ON (#) a FROM t LIMIT 1", ""},
		{"SELECT a FROM t GROUP BY ROLLUP (1, #)", ""},
		{"SELECT a FROM t WHERE d > timestamptz '2#-01-01'", ""},
		{"SELECT a FROM t WHERE b = 1 USING SAMPLE #", ""},
		{"SELECT CAST(a AS DECIMAL(10, #)) FROM t LIMIT 1", ""},
		{"SELECT a FROM t WHERE d > now() - INTERVAL '# day'", ""},
		{`SELECT a FROM t WHERE b = 'x\' AND c = ' OR d = #`, ""},
		{"SELECT a FROM t WHERE b = E'#'", ""},
		{"SELECT a FROM t WHERE b = '#", ""},
		{"SELECT a FROM t WHERE b = # /* open", ""},
		{"SELECT a FROM t WHERE b = ? AND c = #", ""},
		{"SELECT a FROM t WHERE b = #; DELETE FROM t", ""},
		{"select # flights from Boston", ""},
	} {
		query, want, got := c[0], c[1], ""

		for _, a := range mined(t, varied("db", "query", query), asset.SQL) {
			lines := strings.Split(strings.TrimSuffix(a.Content, ";\n"), "\n")
			got = lines[len(lines)-1]
		}

		if got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestListsOfAnyLengthAndAnySpellingAreOneQuery(t *testing.T) {
	const want = "-- Bind these parameters. Never paste values into the text.\n" +
		"-- :id (list; give each item a parameter of its own)\nSELECT a FROM s.t WHERE id IN (:id);\n"

	a := only(t, each("db", "sql", "select a from s.t where id in(1)", "SELECT a\n\tFROM s.t WHERE id IN (-2, 3)",
		"Select A From s.t Where id In ('a)', 'b', 'c');"), asset.SQL)
	if a.Content != want || !strings.HasPrefix(a.Name, "select-t-by-id-") {
		t.Errorf("%s is\n%s", a.Name, a.Content)
	}
}

func TestAQueryInACommandLine(t *testing.T) {
	for command, want := range map[string]int{
		`cd db && sqlite3 -header shop.db "SELECT a FROM t WHERE b = 'x#'"`:    1,
		`docker exec db psql -U app -tAc 'SELECT a FROM t WHERE b = #;'`:       1,
		`psql -c "SELECT a FROM t WHERE b = #" | head`:                         0,
		`psql -c "SELECT a FROM t WHERE b = #" || true`:                        0,
		`psql -c "SELECT a FROM t WHERE b = # AND c = $C"`:                     0,
		`psql -c "DELETE FROM t WHERE b = #" -c "SELECT a FROM t WHERE b = #"`: 0,
		`psql -l && echo "SELECT a FROM t WHERE b = #"`:                        0,
	} {
		found := mined(t, varied("Bash", "command", command), asset.SQL)
		if len(found) != want || want > 0 && !strings.HasSuffix(found[0].Content, "\nSELECT a FROM t WHERE b = :b;\n") {
			t.Errorf("%s gave %+v", command, found)
		}
	}
}

func TestWhatAnUnknownUserSaidIsNeverKept(t *testing.T) {
	all := thrice("user: I am Ada Lovelace.", `db {"sql":"SELECT a FROM t WHERE who = 'Ada Lovelace' AND b = 'x'"} -> 1`,
		`db {"sql":"SELECT a FROM t WHERE who = \"Ada\" AND b = #"} -> 1`, `sh {"command":"ls lovelace* | wc"} -> 1`)
	for _, run := range all {
		run.UserID = ""
	}

	if a := only(t, all, asset.SQL); !strings.HasSuffix(a.Content, "who = :who AND b = 'x';\n") {
		t.Error(a.Content)
	}

	if found := mined(t, all, asset.Script); len(found) > 0 {
		t.Error(found[0].Content)
	}
}
