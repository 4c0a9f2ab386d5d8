package duck

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/rounds"
)

type drawer struct{ *rand.Rand }

func (d drawer) one(choices ...string) string { return choices[d.IntN(len(choices))] }

// rows has values at the edges of each type. Only the column far can make a sum overflow.
func (d drawer) rows(t *testing.T) arrow.RecordBatch {
	var (
		fields []arrow.Field
		arrays []arrow.Array
	)

	add := func(name string, of arrow.DataType, choices ...string) {
		drawn := each(300, func(int) string { return d.one(choices...) })

		values, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader("["+strings.Join(drawn, ",")+"]"))
		if err != nil {
			t.Fatal(err)
		}

		fields, arrays = append(fields, columns.Field(name, of)), append(arrays, values)
	}

	texts := []string{
		`""`, `"a"`, `"A"`, `"a "`, `"it's"`, `"é"`, `"e\u0301"`, `"a\u0000"`, `"你好, wörld 👩‍👩‍👧 and on"`,
		`null`,
	}
	floats := []string{`0`, `-0.0`, `0.1`, `0.3`, `0.30000000000000004`, `-3`, `"NaN"`, `"+Inf"`, `"-Inf"`, `null`}

	add("big", arrow.PrimitiveTypes.Int64, `0`, `1`, `-3`, `3000000000`, `null`)
	add("Whole", arrow.PrimitiveTypes.Int64, `0`, `1`, `2`)
	add("far", arrow.PrimitiveTypes.Int64, `"9223372036854775807"`, `"-9223372036854775808"`, `0`)
	add("small", arrow.PrimitiveTypes.Int32, `0`, `1`, `2147483647`, `-2147483648`, `null`)
	add("x", arrow.PrimitiveTypes.Float64, floats...)
	add("y", arrow.PrimitiveTypes.Float64, floats...)
	add("single", arrow.PrimitiveTypes.Float32, floats...)
	add("s", arrow.BinaryTypes.String, texts...)
	add("u", arrow.BinaryTypes.String, texts...)
	add("flag", arrow.FixedWidthTypes.Boolean, `true`, `false`, `null`)
	add("items", arrow.ListOf(arrow.PrimitiveTypes.Int64), `[]`, `[null]`, `[1, 2]`, `null`)
	add("pair", arrow.StructOf(columns.Field("big", arrow.PrimitiveTypes.Int64)), `{}`, `{"big": 1}`, `null`)
	add("void", arrow.Null, `null`)

	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, 300).NewSlice(3, 300)
}

func (d drawer) integer() string {
	if d.IntN(5) == 0 {
		return "(" + d.integer() + d.one(" + ", " - ") + d.integer() + ")"
	}

	return d.one("big", "big", "whole", `"Whole"`, "far", "small", "len(s)", "LENGTH(u)", "len(items)", "pair.big",
		"0", "1", "-3", "010", "3000000000", "9223372036854775807", "9223372036854775808", "1.5", "x")
}

func (d drawer) float() string {
	return d.one("x", "x", "y", "y", "single", "0", "-0.0", ".1", "0.3", "-3", "0.30000000000000004", "1e-1", "NULL")
}

func (d drawer) text() string {
	return d.one("s", "s", "u", "u", "''", "'a'", "'A'", "'it''s'", "'é'", `e'a\x20'`, "$$a$$", "'A' COLLATE nocase")
}

func (d drawer) condition(depth int) string {
	value := []func() string{d.integer, d.float, d.text}[d.IntN(3)]

	switch draw := d.IntN(10); {
	case draw < 3 && depth > 0:
		return "(" + d.condition(depth-1) + d.one(" AND ", " OR ") + d.one("", "NOT ") + d.condition(depth-1) + ")"
	case draw < 4:
		return d.one("flag", "big", "s", "items", "pair", "void") + d.one(" IS NULL", " IS NOT NULL")
	case draw < 5:
		return d.one("flag", "NOT flag", "flag = true", "flag IS TRUE")
	case draw < 6:
		return fmt.Sprint(value(), d.one(" IN (", " NOT IN ("), value(), ", ", value(), ")")
	case draw < 7:
		return fmt.Sprint(value(), d.one(" BETWEEN ", " NOT BETWEEN "), value(), " AND ", value())
	default:
		return value() + d.one(" = ", " <> ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM ") + value()
	}
}

func TestShortcutsAgreeWithDuckDB(t *testing.T) {
	db := New(Config{Scratch: t.TempDir()})
	defer db.Close()

	d, tries, taken := drawer{rand.New(rand.NewPCG(1, 2))}, rounds.Of(600), 0
	rows := d.rows(t)

	for i := range tries {
		sql := d.condition(2)
		if i%5 == 0 {
			sql = d.integer() + d.one(" + ", " - ") + d.integer()
		}

		e, err := db.Bind(t.Context(), rows.Schema(), sql, Any)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}

		if e.shortcut == nil || e.shortcut(rows) == nil {
			continue
		}

		taken++

		want, err := e.askDuckDB(t.Context(), rows)
		if got := e.shortcut(rows); err != nil || !array.Equal(got, want) {
			t.Errorf("%s\ngives %v\nnot   %v, %v", sql, got, want, err)
		}
	}

	if taken < tries/4 {
		t.Errorf("only %d of %d expressions took the shortcut", taken, tries)
	}
}
