package duck_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/duck"
)

func browser(t *testing.T, tables ...duck.Table) *duck.Browser {
	scratch := t.TempDir()
	b := duck.NewBrowser(duck.Config{Scratch: scratch, Memory: 256 << 20}, tables, 2)

	t.Cleanup(func() {
		err := b.Close()
		if left, _ := os.ReadDir(scratch); err != nil || len(left) > 0 {
			t.Errorf("closing gave %v, and left %v", err, left)
		}
	})

	return b
}

func request(sql string) duck.Request {
	return duck.Request{SQL: sql, Rows: 3, Width: 40, Timeout: time.Minute}
}

// browse returns the rows of a result, or the message of its mistake.
func browse(t *testing.T, b *duck.Browser, request duck.Request) string {
	t.Helper()

	rows, err := b.Query(t.Context(), request)
	if mistake, ok := errors.AsType[*duck.Mistake](err); ok {
		return "mistake: " + mistake.Message
	} else if err != nil {
		t.Errorf("%s: %v", request.SQL, err)
	}

	return strings.Join(rows, " ")
}

func TestBrowserAnswers(t *testing.T) {
	b := browser(t, shop(t)...)

	for sql, want := range map[string]string{
		"SELECT price FROM sales;":                             `{"price":5} {"price":7} {"price":1}`,
		"SELECT price FROM sales ORDER BY 1 DESC -- c":         `{"price":7} {"price":5} {"price":1}`,
		"SELECT k, sum(price) AS s FROM sales GROUP BY 1":      `{"k":1,"s":7} {"k":2,"s":6}`,
		"SELECT DISTINCT name FROM sales JOIN ITEMS USING (k)": `{"name":"ink"} {"name":"pen"}`,
		"WITH a AS (FROM items) SELECT count(*) n FROM a":      `{"n":2}`,
		"SELECT * FROM range(10) t(i)":                         `{"i":0} {"i":1} {"i":2}`,
		"SELECT DISTINCT i FROM range(20) t(i)":                `{"i":0} {"i":1} {"i":2}`,
		"FROM (VALUES (10, 1), (9, 10), (9, 2)) t(b, a)":       `{"b":9,"a":2} {"b":9,"a":10} {"b":10,"a":1}`,
		"SELECT repeat('é', 99) AS s":                          `{"s":"` + strings.Repeat("é", 34),
		"SELECT 1 AS a, NULL AS a":                             `{"a":1,"a_1":null}`,
		"FROM logins":                                          "",
		"SELECT prise FROM sales":                              `mistake: no column "prise"; did you mean "price"?`,
		"FROM sale":                                            `mistake: no table "sale"; did you mean "sales"?`,
		"FROM sales USING SAMPLE 1":                            "mistake: a SAMPLE clause draws random numbers",
	} {
		if got := browse(t, b, request(sql)); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}

	if _, err := b.Query(t.Context(), request("FROM unread")); err == nil || err.Error() != "the disk is gone" {
		t.Errorf("a table that cannot be read gave %v", err)
	}
}

func TestBrowserOnlyReadsItsTables(t *testing.T) {
	folder := t.TempDir()
	private, made := filepath.Join(folder, "private.csv"), filepath.Join(folder, "made.csv")

	if err := os.WriteFile(private, []byte("a\nhidden\n"), 0o600); err != nil {
		t.Fatal(err)
	}

	b := browser(t, shop(t)...)

	for _, sql := range []string{
		"", "SELECT 1; SELECT 2", "SELECT 1) AS a, (SELECT 2", "SELECT '\x00'", "SELECT ?",
		"CREATE TABLE t AS SELECT 1", "DELETE FROM sales", "WITH d AS (DELETE FROM sales RETURNING *) FROM d",
		"COPY sales TO '" + made + "'", "ATTACH '" + made + "'", "LOAD json", "SET threads = 2", "PRAGMA version",
		"FROM '" + private + "'", "FROM read_text('" + private + "')", "FROM glob('" + folder + "/*')",
		"SELECT (FROM read_csv('" + private + "'))", "FROM query('FROM sales')", "FROM query_table('sales')",
		"FROM duckdb_settings()", "FROM information_schema.tables", "DESCRIBE sales", "EXPLAIN FROM sales",
		"SELECT current_setting('allowed_directories')", "SELECT current_query()", "SELECT stats(k) FROM sales",
		"SELECT now()", "SELECT current_date", "SELECT random()", "SELECT uuid()", "SELECT filename FROM sales",
	} {
		if got := browse(t, b, request(sql)); !strings.HasPrefix(got, "mistake: ") || strings.Contains(got, "module") {
			t.Errorf("%s gave %s", sql, got)
		}
	}

	if _, err := os.Stat(made); err == nil {
		t.Error("a query wrote a file")
	}
}

func TestBrowserHidesRows(t *testing.T) {
	var scans atomic.Int64

	notes := table("notes", batch(t, `[{"who": "b", "v": "secret"}, {"who": "a", "v": "1"}, {"v": "2"},
		{"who": "it's", "v": "3"}, {"who": "", "v": "4"}, {"who": "a", "v": "5"}]`, field("who", text), field("v", text)))
	scan := notes.Scan
	notes.Scan = func(ctx context.Context, visit func(arrow.RecordBatch) error) error {
		scans.Add(1)

		return scan(ctx, visit)
	}

	b := browser(t, append(shop(t), notes)...)

	var running sync.WaitGroup

	for want, who := range map[string]*string{
		"[1,5]": new("a"), "[2]": nil, "[3]": new("it's"), "[4]": new(""), "null": new("a' OR true --\x00"),
	} {
		running.Go(func() {
			asked := request("SELECT list(v::INT) AS v, (SELECT count(*) FROM items) AS n FROM notes WHERE v::INT > 0")
			asked.Within = &duck.Within{Column: "who", Value: who}

			if got, want := browse(t, b, asked), fmt.Sprintf(`{"v":%s,"n":2}`, want); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}

	ada := request(`SELECT home.city AS c, year("at") AS y, nothing AS n FROM people`)
	ada.Within = &duck.Within{Column: "n", Value: new("1")}

	if got := browse(t, b, ada); got != `{"c":"Zürich","y":2024,"n":null}` {
		t.Errorf("rows of every type gave %s", got)
	}

	if running.Wait(); scans.Load() != 1 {
		t.Errorf("the table was scanned %d times", scans.Load())
	}
}

func TestBrowserLimits(t *testing.T) {
	b := browser(t, shop(t)...)

	slow := request("SELECT sum(i) FROM range(1000000000000) t(i)")
	slow.Timeout = 50 * time.Millisecond

	if _, err := b.Query(t.Context(), slow); !errors.Is(err, duck.ErrTooSlow) {
		t.Errorf("an endless query gave %v", err)
	}

	large := request("SELECT len(list(repeat('x', 100000) || i)) FROM range(10000) t(i)")
	if _, err := b.Query(t.Context(), large); !errors.Is(err, duck.ErrTooLarge) {
		t.Errorf("a query for a gigabyte gave %v", err)
	}

	if got := browse(t, b, request("SELECT count(*) AS n FROM sales")); got != `{"n":3}` {
		t.Errorf("after those, a query gave %s", got)
	}
}
