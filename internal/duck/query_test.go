package duck_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
)

func table(name string, batches ...arrow.RecordBatch) duck.Table {
	scan := func(_ context.Context, visit func(arrow.RecordBatch) error) error {
		for _, rows := range batches {
			if err := visit(rows); err != nil {
				return err
			}
		}

		return nil
	}

	return duck.Table{Name: name, Schema: batches[0].Schema(), Scan: scan}
}

func shop(t *testing.T) []duck.Table {
	unread := table("unread", counted(0))
	unread.Scan = func(context.Context, func(arrow.RecordBatch) error) error { return errors.New("the disk is gone") }

	return []duck.Table{
		table("sales", batch(t, `[{"k": 2, "price": 5}, {"k": 1, "price": 7}, {"k": 2, "price": 1}]`,
			field("k", integer), field("price", integer))),
		table("items", batch(t, `[{"k": 1, "name": "pen"}, {"k": 2, "name": "ink"}]`,
			field("k", integer), field("name", text))),
		table("logins", batch(t, `[]`, field("user", text))),
		table("empty", counted(0)),
		table("people", people(t)),
		unread,
	}
}

// run returns the columns of a query's result.
func run(t *testing.T, db *duck.DB, tables []duck.Table, sql string) (*duck.Query, []arrow.Array, error) {
	t.Helper()

	query, err := db.BindQuery(t.Context(), tables, sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}

	result := make([]arrow.Array, query.Schema().NumFields())
	for i, f := range query.Schema().Fields() {
		result[i] = columns.Nulls(f.Type, 0)
	}

	err = query.Run(t.Context(), func(rows arrow.RecordBatch) (err error) {
		for i, values := range rows.Columns() {
			if result[i], err = array.Concatenate([]arrow.Array{result[i], values}, memory.DefaultAllocator); err != nil {
				return err
			}
		}

		return nil
	}, nil)

	return query, result, err
}

func TestQueries(t *testing.T) {
	db, tables := open(t), shop(t)

	for _, c := range []struct{ sql, want string }{
		{"select * from Sales; -- all", "k int64: 2 | 1 | 2; price int64: 5 | 7 | 1"},
		{"select 'é;' as s -- no table", "s string: é;"},
		{"select count(*) from sales", "count_star() int64: 3"},
		{"select n from empty", "n int64: "},
		{"select count(n) as c from empty", "c int64: 0"},
		{
			"select name, sum(price) as total from sales join items using (k) group by all order by total desc",
			"name string: pen | ink; total decimal(38,0): 7 | 6",
		},
		{"select count(*) as c from sales natural join items", "c int64: 3"},
		{"select to_json(i) as j from items i limit 1", `j string: {"k":1,"name":"pen"}`},
		{"select i.to_json() as j from items i limit 1", `j string: {"k":1,"name":"pen"}`},
		{"select b from items t(a, b)", "b string: pen | ink"},
		{"select #2 from items", "name string: pen | ink"},
		{"with sales as (from sales where k = 1) select price from sales", "price int64: 7"},
		{"with recursive r(i) as (select 1 union all select i + 1 from r where i < 3) from r", "i int32: 1 | 2 | 3"},
		{"select name as user from items order by user", "user string: ink | pen"},
		{"select unnest(tags) as tag from people", "tag string: a | b"},
		{"select key, nothing from people", "key string: lower | (null); nothing null: (null) | (null)"},
		{"pivot sales on k in (1, 2) using max(price)", "1 int64: 7; 2 int64: 5"},
	} {
		query, result, err := run(t, db, tables, c.sql)
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)

			continue
		}

		shown := make([]string, len(result))
		for i, values := range result {
			shown[i] = query.Schema().Field(i).Name + " " + show(values)
		}

		if got := strings.Join(shown, "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestRefusedQueries(t *testing.T) {
	db, tables := open(t), shop(t)

	for want, all := range map[string][]string{
		"expected one SELECT": {
			"", "-- nothing", "select 1; select 2", "drop table sales", "copy sales to 'a.csv'", "set threads = 2",
			"pivot sales on k using sum(price)",
		},
		"only SELECT":                    {"describe sales", "show tables", "with d as (delete from sales) select 1"},
		"syntax error":                   {"select 1) t, (select 2", "selec 1"},
		`did you mean "sales"?`:          {"from sale"},
		`did you mean "price"?`:          {"select prize from sales", "select s.prize from sales s"},
		`no table "duckdb_tables"`:       {"from duckdb_tables", "with duckdb_tables as (from duckdb_tables) select 1"},
		"the read module reads files":    {"from 'a.csv'", "from read_text('a')", "from glob('*')", "from query('select 1')"},
		"draws random numbers":           {"from sales using sample 1", "from sales tablesample 5%"},
		"random() draws":                 {"from sales order by random()"},
		`"user" is not in the tables`:    {"select user from logins union all select user from sales"},
		"reads the clock":                {"with c as (select now() as t) from c", "select current_date as day"},
		`no column "user"`:               {"select user from sales"},
		"two columns named":              {"select * from sales, items", "select 1 as a, 2 as A"},
		`column "span" has the type INT`: {"select to_days(k) as span from sales"},
		"rename one with project":        {"select * from people"},
	} {
		for _, sql := range all {
			_, err := db.BindQuery(t.Context(), tables, sql)
			wantMistake(t, sql, err, want)
		}
	}
}

func TestUnordered(t *testing.T) {
	db, tables := open(t), shop(t)

	for sql, want := range map[string]bool{
		"from sales": false,
		"select k + 1 from sales where price > 1 limit 2":          false,
		"select k from sales group by k order by k":                false,
		"select k from sales union select k from items order by 1": false,
		"select distinct k from sales":                             true,
		"select k from sales group by k":                           true,
		"select k, count(*) from sales group by all":               true,
		"from sales join items using (k)":                          true,
		"from sales where k in (select k from items)":              true,
		"select sum(price) over (partition by k) from sales":       true,
		"select k from sales union all select k from items":        true,
		"with sales as (select distinct k from sales) from sales":  true,
	} {
		if query, err := db.BindQuery(t.Context(), tables, sql); err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if query.Unordered() != want {
			t.Errorf("%s: Unordered is %t", sql, !want)
		}
	}
}

func TestOrderSurvivesManyRowGroups(t *testing.T) {
	const count = 150_000

	db, rows := open(t), counted(count)
	tables := []duck.Table{table("t", rows.NewSlice(0, 70_000), rows.NewSlice(70_000, count))}

	for sql, want := range map[string]func(i int) int{
		"from t":                         func(i int) int { return i },
		"from t where n % 2 = 1":         func(i int) int { return 2*i + 1 },
		"from t limit 5000 offset 69000": func(i int) int { return 69_000 + i },
		"from t order by n desc":         func(i int) int { return count - 1 - i },
	} {
		_, result, err := run(t, db, tables, sql)
		if err != nil || result[0].Len() < 5000 {
			t.Fatalf("%s: %d rows, %v", sql, result[0].Len(), err)
		}

		for i, got := range result[0].(*array.Int64).Int64Values() {
			if got != int64(want(i)) {
				t.Fatalf("%s: row %d is %d", sql, i, got)
			}
		}
	}
}

func TestSelectStarKeepsEveryType(t *testing.T) {
	db, fixed := open(t), arrow.FixedWidthTypes

	for _, c := range []struct {
		t     arrow.DataType
		value string
	}{
		{arrow.Null, "null"},
		{fixed.Boolean, "true"},
		{arrow.PrimitiveTypes.Int8, "-128"},
		{arrow.PrimitiveTypes.Uint16, "65535"},
		{arrow.PrimitiveTypes.Uint32, "4294967295"},
		{arrow.PrimitiveTypes.Uint64, `"18446744073709551615"`},
		{fixed.Float16, "-1.5"},
		{arrow.PrimitiveTypes.Float32, "0.1"},
		{&arrow.Decimal128Type{Precision: 4, Scale: 2}, `"-12.34"`},
		{&arrow.Decimal128Type{Precision: 38, Scale: 2}, `"-123456789012345678901234567890.12"`},
		{&arrow.Decimal256Type{Precision: 30, Scale: 2}, `"-12.34"`},
		{fixed.Date32, `"1969-07-20"`},
		{fixed.Time32s, `"10:20:30"`},
		{fixed.Time32ms, `"10:20:30.123"`},
		{fixed.Time64us, `"10:20:30.123456"`},
		{fixed.Time64ns, `"10:20:30.123456789"`},
		{fixed.Timestamp_s, `"1969-07-20T20:17:40Z"`},
		{fixed.Timestamp_ms, `"2024-01-02T03:04:05.678Z"`},
		{fixed.Timestamp_ns, `"2024-01-02T03:04:05.123456789Z"`},
		{&arrow.TimestampType{Unit: arrow.Second}, `"2024-01-02T03:04:05"`},
		{&arrow.TimestampType{Unit: arrow.Nanosecond}, `"2024-01-02T03:04:05.123456789"`},
		{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "Asia/Tokyo"}, `"2024-01-02T03:04:05Z"`},
		{text, `"a\u0000é"`},
		{arrow.BinaryTypes.Binary, `"/wA="`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 16}, `"AAECAwQFBgcICQoLDA0ODw=="`},
		{arrow.MapOf(text, fixed.Timestamp_ms), `[{"key": "a", "value": "2024-01-02T03:04:05Z"}]`},
		{arrow.StructOf(field("a.b", text), field(`"`, arrow.Null)), `{"a.b": "x"}`},
	} {
		rows := batch(t, `[{"v": `+c.value+`, "in": [null, {"v": `+c.value+`}, {}]}, {}]`,
			field("v", c.t), field("in", arrow.ListOf(arrow.StructOf(field("v", c.t)))))

		_, result, err := run(t, db, []duck.Table{table("t", rows)}, "select * from t")
		if err != nil {
			t.Errorf("%s: %v", c.t, err)

			continue
		}

		for i, got := range result {
			if !array.Equal(got, rows.Column(i)) {
				t.Errorf("%s came back as %s", show(rows.Column(i)), show(got))
			}
		}
	}
}

func TestAChangedColumnIsNeverCutToItsOldType(t *testing.T) {
	db := open(t)
	tables := []duck.Table{table("t", batch(t, `[{"v": "10:20:30"}]`, field("v", arrow.FixedWidthTypes.Time32s)))}

	for _, sql := range []string{
		"select v + to_milliseconds(5) as v from t",
		"select * replace (v + to_milliseconds(5) as v) from t",
	} {
		if _, result, err := run(t, db, tables, sql); err != nil || show(result[0]) != "time(us): 10:20:30.005000" {
			t.Errorf("%s: got %s, %v", sql, show(result[0]), err)
		}
	}

	_, _, err := run(t, db, tables, "from t union all select time '01:02:03.5'")
	if err == nil || !strings.Contains(err.Error(), "does not fit time(s)") {
		t.Errorf("got %v", err)
	}
}

// Parquet's statistics leave NaN out, so a filter that trusted them would skip the row.
func TestNaNIsNotSkipped(t *testing.T) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator,
		arrow.NewSchema([]arrow.Field{field("x", arrow.PrimitiveTypes.Float64)}, nil))
	builder.Field(0).(*array.Float64Builder).AppendValues([]float64{1, math.NaN(), 2}, nil)

	_, result, err := run(t, open(t), []duck.Table{table("t", builder.NewRecordBatch())}, "from t where x > 5")
	if err != nil || show(result[0]) != "float64: NaN" {
		t.Errorf("got %s, %v", show(result[0]), err)
	}
}

func TestARunEndsWithItsCause(t *testing.T) {
	db := open(t)

	if _, _, err := run(t, db, shop(t), "from unread"); err == nil || err.Error() != "the disk is gone" {
		t.Errorf("got %v", err)
	}

	_, _, err := run(t, db, shop(t), "select name::int from items")
	if err == nil || strings.Contains(err.Error(), "pen") {
		t.Errorf("got %v", err)
	}

	endless, err := db.BindQuery(t.Context(), nil, "select max(hash(i)) from range(1e15::bigint) t(i)")
	if err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()

	discard := func(arrow.RecordBatch) error { return nil }
	if err := endless.Run(ctx, discard, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

// DuckDB puts a whole vector of lists on one Parquet page, however large that makes it.
func TestAResultOfVeryWideRows(t *testing.T) {
	db := duck.New(duck.Config{Scratch: t.TempDir()})
	defer db.Close()

	query, err := db.BindQuery(t.Context(), nil, "select [repeat('x', 34000) || i] from range(2048) t(i)")
	if err != nil {
		t.Fatal(err)
	}

	var count int64

	err = query.Run(t.Context(), func(rows arrow.RecordBatch) error {
		count += rows.NumRows()

		return nil
	}, nil)
	if err != nil || count != 2048 {
		t.Errorf("got %d rows, %v", count, err)
	}
}
