package duck_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
)

var (
	integer = arrow.PrimitiveTypes.Int64
	text    = arrow.BinaryTypes.String
	field   = columns.Field
)

// open returns a DB whose folder has an awkward name, and checks in the end that no file is left in it.
func open(t testing.TB) *duck.DB {
	t.Helper()

	scratch := filepath.Join(t.TempDir(), "it's [a] c0=1 & more?")
	db := duck.New(duck.Config{Scratch: scratch, Memory: 1 << 20})

	t.Cleanup(func() {
		_ = filepath.WalkDir(scratch, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				t.Errorf("%s outlived its statement", path)
			}

			return err
		})

		if err := db.Close(); err != nil {
			t.Error(err)
		}

		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("%s outlived the DB", left[0].Name())
		}
	})

	return db
}

func batch(t testing.TB, rows string, fields ...arrow.Field) arrow.RecordBatch {
	t.Helper()

	made, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}

	return made
}

// counted returns rows whose column n counts up from 0.
func counted(count int) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{field("n", integer)}, nil))
	for n := range count {
		builder.Field(0).(*array.Int64Builder).Append(int64(n))
	}

	return builder.NewRecordBatch()
}

func people(t testing.TB) arrow.RecordBatch {
	return batch(t, `[
		{"n": 1, "name": "Ada", "tags": ["a", "b"], "home": {"city": "Zürich"}, "at": "2024-03-01T23:30:00Z",
		 "ok": true, "odd \"one\"": 7, "key": "lower", "KEY": "upper"},
		{"n": 2, "tags": []}]`,
		field("n", integer), field("name", text), field("tags", arrow.ListOf(text)),
		field("home", arrow.StructOf(field("city", text))), field("at", arrow.FixedWidthTypes.Timestamp_ns),
		field("ok", arrow.FixedWidthTypes.Boolean), field("nothing", arrow.Null), field("none", arrow.ListOf(arrow.Null)),
		field(`odd "one"`, integer), field("key", text), field("KEY", text),
		field("twins", arrow.StructOf(field("id", text), field("ID", text))),
		field("vast", &arrow.Decimal256Type{Precision: 60}))
}

// show returns values as their type and text, such as "int64: 1 | (null)".
func show(values arrow.Array) string {
	shown := make([]string, values.Len())
	for i := range shown {
		shown[i] = values.ValueStr(i)
	}

	return columns.TypeName(values.DataType()) + ": " + strings.Join(shown, " | ")
}

func eval(t *testing.T, db *duck.DB, rows arrow.RecordBatch, sql string, as duck.Kind) (arrow.Array, error) {
	t.Helper()

	expr, err := db.Bind(t.Context(), rows.Schema(), sql, as)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}

	values, err := expr.Eval(t.Context(), rows)
	if err == nil && !arrow.TypeEqual(values.DataType(), expr.Type()) {
		t.Errorf("%s: promised %s, gave %s", sql, expr.Type(), values.DataType())
	}

	return values, err
}

func wantMistake(t *testing.T, sql string, err error, want string) {
	t.Helper()

	if _, ok := errors.AsType[*duck.Mistake](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %T %v, want a mistake with %q", sql, err, err, want)
	} else if strings.ContainsAny(err.Error(), "\n^") {
		t.Errorf("%s: the message is not one plain line: %q", sql, err)
	}
}

func TestExpressions(t *testing.T) {
	db, rows := open(t), people(t)

	for _, c := range []struct {
		sql  string
		as   duck.Kind
		want string
	}{
		{"n * 2 -- doubled", duck.Any, "int64: 2 | 4"},
		{"40 + 2", duck.Any, "int32: 42 | 42"},
		{"upper(NAME)", duck.Any, "string: ADA | (null)"},
		{"name.lower()", duck.Any, "string: ada | (null)"},
		{"home.city || ';'", duck.Any, "string: Zürich; | (null)"},
		{`"odd ""one""" + 1`, duck.Any, "int64: 8 | (null)"},
		{`"KEY" || '!'`, duck.Any, "string: upper! | (null)"},
		{`key || '!'`, duck.Any, "string: lower! | (null)"},
		{"[upper(user) for user in tags]", duck.Any, `list<string>: ["A","B"] | []`},
		{"(select max(tag) from unnest(tags) t(tag))", duck.Any, "string: b | (null)"},
		{"list_sum([n, 9223372036854775807])", duck.Any, "decimal(38,0): 9223372036854775808 | 9223372036854775809"},
		{"{'sum': n::hugeint}", duck.Any, `struct<sum: decimal(38,0)>: {"sum":"1"} | {"sum":"2"}`},
		{"md5('a')::uuid", duck.Any, "string: 0cc175b9-c0f1-b6a8-31c3-99e269772661 | 0cc175b9-c0f1-b6a8-31c3-99e269772661"},
		{"'b'::enum('a', 'b')", duck.Any, "string: b | b"},
		{"to_json(tags)", duck.Any, `string: ["a","b"] | []`},
		{"array_value(n, 0)", duck.Any, "list<int64>: [1,0] | [2,0]"},
		{"map {'n': n}", duck.Any, `map<string, int64>: [{"key":"n","value":1}] | [{"key":"n","value":2}]`},
		{"map {}", duck.Any, "map<string, null>: [] | []"},
		{"null", duck.Any, "null: (null) | (null)"},
		{"[]", duck.Any, "list<null>: [] | []"},
		{"[null]", duck.Any, "list<null>: [null] | [null]"},
		{"coalesce(nothing, name)", duck.Any, "string: Ada | (null)"},
		{"len(none)", duck.Any, "int64: (null) | (null)"},
		{`"at"::date`, duck.Any, "date: 2024-03-01 | (null)"},
		{`hour("at")`, duck.Any, "int64: 23 | (null)"},
		{`"at" > '2024-03-01'`, duck.Condition, "bool: true | (null)"},
		{`epoch(age("at", timestamp '2024-03-01 23:00:00'))`, duck.Any, "float64: 1800 | (null)"},
		{"if(n > 5, error('too big'), n)", duck.Any, "int64: 1 | 2"},
		{"n > 1", duck.Condition, "bool: false | true"},
		{"true", duck.Condition, "bool: true | true"},
		{"nothing", duck.Condition, "bool: (null) | (null)"},
		{"n", duck.Text, "string: 1 | 2"},
		{"nothing", duck.Text, "string: (null) | (null)"},
		{"home", duck.Text, `string: {"city":"Zürich"} | (null)`},
		{"tags", duck.Text, `string: ["a","b"] | []`},
		{"(n, name)", duck.Text, `string: [1,"Ada"] | [2,null]`},
		{"to_days(n)", duck.Text, "string: 1 day | 2 days"},
	} {
		if values, err := eval(t, db, rows, c.sql, c.as); err != nil {
			t.Errorf("%s: %v", c.sql, err)
		} else if got := show(values); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestRefusedExpressions(t *testing.T) {
	db, schema := open(t), people(t).Schema()

	for want, all := range map[string][]string{
		`no column "naem"; did you mean "name"?`: {"naem", "len(naem) > 1"},
		`no column "hoem"; did you mean "home"?`: {"hoem.city"},
		`no column "user"`:                       {"user = 'ada'"},
		`nearest: "city"`:                        {"home.ctiy"},
		`did you mean "lower"?`:                  {"lowr(name)"},
		"lower(BIGINT)":                          {"lower(n)"},
		"syntax error":                           {"1) from x --", "n >", "1) + (2"},
		"unterminated":                           {"'open", "n /* open"},
		"NUL":                                    {"n\x00 + 1"},
		"expected one expression": {
			"", "n, n", "n,", "n;", "n as m", "n from x", "n where true", "n; select 1", "n; drop table x", "distinct n",
			"n union select 2", "n order by 1", "n limit 1", "n group by all", "select n",
		},
		"reads the clock": {
			"now()", "current_date", "CURRENT_TIMESTAMP", "localtime", "today()", "ago(interval 1 day)", `age("at")`,
			`"at".age()`, `main.age("at")`, "current_localtimestamp()", "[now() for tag in tags]", "(select now())",
			"pg_postmaster_start_time()",
		},
		"draws random numbers": {"random()", "uuid()", "uuidv7()", "(select 1 from range(9) using sample 1)"},
		"depends on more than its arguments": {
			"current_setting('threads')", "getenv('HOME')", "version()", "stats(n)",
			"get_block_size('memory')",
		},
		"the read module":             {"(select count(*) from read_csv('a.csv'))"},
		"an expression sees one row":  {"(select count(*) from 'a.csv')", "(select count(*) from duckdb_tables)"},
		"cannot use aggregates":       {"sum(n)", "count(*)", "geomean(n)", "(select max(n))"},
		"cannot use window functions": {"row_number() over ()", "n - lag(n) over ()"},
		"cannot use UNNEST":           {"unnest(tags)", "generate_subscripts(tags, 1)"},
		"must name its columns":       {"*", "columns('n')", "#1", "greatest(*columns(*))"},
		"${name}":                     {"n > $1", "n > ?"},
		"INTERVAL":                    {`"at" - "at"`, "[to_days(n)]"},
		"fields without names":        {"(n, name)"},
		"cast it":                     {"'101'::bit", "n::variant", "union_value(a := 1)", "'10:00'::timetz"},
		`"key" and "KEY" apart`:       {`key = "KEY"`, "Key"},
		"differ only in case":         {"twins.id"},
		"more than 38 digits":         {"vast + 1"},
	} {
		for _, sql := range all {
			_, err := db.Bind(t.Context(), schema, sql, duck.Any)
			wantMistake(t, sql, err, want)
		}
	}

	for _, sql := range []string{"n", "name || 'x'"} {
		_, err := db.Bind(t.Context(), schema, sql, duck.Condition)
		wantMistake(t, sql, err, "true or false")
	}
}

func TestColumnsMayHaveTheNamesOfSQLWords(t *testing.T) {
	rows := batch(t, `[{"user": "ada", "current_date": "then", "true": "no"}]`,
		field("user", text), field("current_date", text), field("true", text))
	db := open(t)

	for sql, want := range map[string]string{"user || current_date": "string: adathen", "true": "bool: true"} {
		if values, err := eval(t, db, rows, sql, duck.Any); err != nil || show(values) != want {
			t.Errorf("%s: got %v, %v; want %s", sql, values, err, want)
		}
	}
}

func TestABareColumnNeedsNoDuckDB(t *testing.T) {
	db, rows := open(t), people(t)
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}

	for sql, as := range map[string]duck.Kind{" Name\n": duck.Text, "ok": duck.Condition, `"odd ""one"""`: duck.Any} {
		if values, err := eval(t, db, rows, sql, as); err != nil || values.IsNull(0) || !values.IsNull(1) {
			t.Errorf("%s: got %v, %v", sql, values, err)
		}
	}

	if _, err := db.Bind(t.Context(), rows.Schema(), "n + 1", duck.Any); err == nil {
		t.Error("a closed DB bound SQL")
	}
}

func TestColumnsAreThoseRead(t *testing.T) {
	db, schema := open(t), people(t).Schema()

	for sql, want := range map[string][]string{
		"1":                          {},
		"'name' /* tags */":          {},
		"home.city || N":             {"n", "home"},
		"name.len() + len(\"KEY\")":  {"name", "KEY"},
		"[x || name for x in tags ]": {"name", "tags"},
	} {
		expr, err := db.Bind(t.Context(), schema, sql, duck.Any)
		if err != nil {
			t.Fatal(err)
		}

		if got := expr.Columns(); got == nil || !slices.Equal(got, want) {
			t.Errorf("%s reads %#v, want %q", sql, got, want)
		}
	}
}

func TestValuesKeepTheOrderOfTheirRows(t *testing.T) {
	db, rows := open(t), counted(20_000).NewSlice(3, 20_000)

	for sql, want := range map[string]func(n int64) int64{
		"n + 1": func(n int64) int64 { return n + 1 },
		"(select count(*) from range(7) t(i) where i < n % 7)": func(n int64) int64 { return n % 7 },
		"(n in (1, 5, 9, 13, 17, 21, 25, 29))::bigint": func(n int64) int64 {
			if n < 30 && n%4 == 1 {
				return 1
			}

			return 0
		},
	} {
		values, err := eval(t, db, rows, sql, duck.Any)
		if err != nil {
			t.Fatal(err)
		}

		for i, got := range values.(*array.Int64).Int64Values() {
			if n := int64(i + 3); got != want(n) {
				t.Fatalf("%s is %d where n is %d", sql, got, n)
			}
		}
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	db := open(t)
	rows := batch(t, `[{"s": "hunter' \"hunter\" to hunter\n\nLINE 1: (hunter", "w": "hunter", "n": 7654321}]`,
		field("s", text), field("w", text), field("n", integer))

	for sql, want := range map[string]string{
		"s::int":                         "Conversion Error: Could not convert string … to INT32",
		"w::double":                      "Could not convert string … to DOUBLE",
		"n::tinyint":                     "Type INT64 with value … to INT8",
		"n * 9223372036854775807":        "Overflow in multiplication of INT64 …",
		"n // 0":                         "Division by zero",
		"s::date":                        "invalid date field format …",
		"s::json":                        "Malformed JSON",
		"w->>'a'":                        "Malformed JSON",
		"w::uuid":                        "Could not convert string",
		"w::int[]":                       "Type VARCHAR with value …",
		"w::decimal(5,2)":                "Could not convert string",
		"w::enum('a')":                   "Could not convert string",
		"strptime(w, '%Y')":              "Could not parse string …",
		"from_base64(w)":                 "Could not decode string …",
		"unhex(w)":                       "Invalid input for hex digit …",
		"regexp_matches('a', s)":         "missing",
		"timezone(w, timestamp 'epoch')": "Unknown TimeZone …",
		"date_part(w, date 'epoch')":     "specifier …",
		"json_extract('{}', '$' || w)":   "JSON path error",
		"map([w, w], [1, 2])":            "Map keys must be unique",
		"chr(n::int)":                    "Invalid",
		"make_date(n, n, n)":             "Date out of range",
		"to_json(w)::int":                "Failed to cast value",
		"error(w)":                       "Invalid Input Error: …",
		"if(n > 0, error('too big'), 1)": "too big",
	} {
		_, err := eval(t, db, rows, sql, duck.Any)
		if err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "7654321") {
			t.Errorf("%s: got %v, want %q and no value", sql, err, want)
		}
	}
}

func TestManyGoroutinesAtOnce(t *testing.T) {
	db, rows := open(t), counted(100)

	var group errgroup.Group

	for k := range int64(16) {
		group.Go(func() error {
			expr, err := db.Bind(t.Context(), rows.Schema(), fmt.Sprintf("abs(n) + %d", k), duck.Any)
			if err != nil {
				return err
			}

			for n := range int64(10) {
				values, err := expr.Eval(t.Context(), rows.NewSlice(n, 100))
				if err != nil {
					return err
				}

				if got := values.(*array.Int64).Value(0); got != n+k {
					return fmt.Errorf("%d + %d = %d", n, k, got)
				}
			}

			return nil
		})
	}

	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestACancelledBindIsNoMistake(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	if _, err := open(t).Bind(ctx, counted(1).Schema(), "n + 1", duck.Any); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkEval shows the cost of a call. With -cpu 1,2 it shows whether calls run side by side.
func BenchmarkEval(b *testing.B) {
	db := open(b)

	for _, c := range []struct {
		name, sql string
		rows      int
	}{{"one row", "n > 5", 1}, {"light", "n > 5", 10_000}, {"heavy", "sha256(repeat(n::varchar, 100)) < '8'", 10_000}} {
		rows := counted(c.rows)

		expr, err := db.Bind(b.Context(), rows.Schema(), c.sql, duck.Condition)
		if err != nil {
			b.Fatal(err)
		}

		b.Run(c.name, func(b *testing.B) {
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if _, err := expr.Eval(b.Context(), rows); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
