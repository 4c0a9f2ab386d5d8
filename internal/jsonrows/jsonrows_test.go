package jsonrows_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/jsonrows"
	"github.com/rowmill/rowmill/internal/tape"
)

func parse(t *testing.T, record string) tape.Value {
	t.Helper()

	value, err := new(tape.Tape).Parse([]byte(record))
	if err != nil {
		t.Fatalf("%s: %v", record, err)
	}

	return value
}

// load makes a batch of the records, and checks that seeing them one by one gives the same schema as all together.
func load(t *testing.T, records ...string) (arrow.RecordBatch, []jsonrows.Compromise) {
	t.Helper()

	var together, merged jsonrows.Shape

	for _, record := range records {
		var alone jsonrows.Shape

		alone.Observe(parse(t, record))
		merged.Merge(&alone)
		together.Observe(parse(t, record))
	}

	schema, compromises, err := together.Schema(arrow.BinaryTypes.String)
	if other, _, _ := merged.Schema(arrow.BinaryTypes.String); err != nil || !schema.Equal(other) {
		t.Fatalf("together: %v and %v; merged: %v", schema, err, other)
	}

	builder := jsonrows.NewBuilder(schema, 1<<20)

	// The second batch shows that nothing is left over from the first.
	var rows arrow.RecordBatch

	for range 2 {
		for _, record := range records {
			builder.Append(parse(t, record))
		}

		rows = builder.Batch()
	}

	if err := array.ValidateRecordFull(rows); err != nil {
		t.Fatal(err)
	}

	return rows, compromises
}

func manyKeys(prefix string, count int, value string) string {
	members := make([]string, count)
	for i := range members {
		members[i] = fmt.Sprintf(`"%s%d":%s`, prefix, i, value)
	}

	return "{" + strings.Join(members, ",") + "}"
}

// column loads values as the one column of as many records.
func column(t *testing.T, values ...string) (arrow.Array, string) {
	t.Helper()

	records := make([]string, len(values))
	for i, value := range values {
		records[i] = `{"v":` + value + `}`
	}

	rows, compromises := load(t, records...)

	var why []string
	for _, each := range compromises {
		why = append(why, each.Path+" "+each.Why)
	}

	return rows.Column(0), strings.Join(why, "; ")
}

func TestTypesHoldEveryValue(t *testing.T) {
	for _, c := range []struct{ values, typeName, want, why string }{
		{`1 null -9223372036854775808`, "int64", `[1 (null) -9223372036854775808]`, ""},
		{`1 0.5 1e3 9007199254740992 0e-999`, "float64", `[1 0.5 1000 9.007199254740992e+15 0]`, ""},
		{`true null false`, "bool", `[true (null) false]`, ""},
		{`"007" "2026-01-02" "\u00e9"`, "string", `["007" "2026-01-02" "é"]`, ""},
		{`null`, "string", `[(null)]`, ""},
		{`[]`, "list<string>", `[[]]`, ""},
		{`[] null [1,null] [0.5]`, "list<float64>", `[[] (null) [1 (null)] [0.5]]`, ""},
		{`{} {"b":1} {"a":"x","b":2}`, "struct<b: int64, a: string>", `{[(null) 1 2] [(null) (null) "x"]}`, ""},
		{`{"a":1,"b":2,"a":3}`, "struct<a: int64, b: int64>", `{[3] [2]}`, ""},
		{
			`"a" 1.50 ["b"] null`, "string", `["a" "1.50" "[\"b\"]" (null)]`,
			"v is sometimes a number, sometimes a string, sometimes an array",
		},
		{
			`[{"c":"a"},{"c":[]}]`, "list<struct<c: string>>", `[{["a" "[]"]}]`,
			"v[].c is sometimes a string, sometimes an array",
		},
		{`1 9223372036854775808`, "string", `["1" "9223372036854775808"]`, "v holds numbers that do not fit 64 bits"},
		{`1e999`, "string", `["1e999"]`, "v holds numbers that do not fit 64 bits"},
		{`1e-999`, "string", `["1e-999"]`, "v holds numbers that do not fit 64 bits"},
		{
			`0.5 9007199254740993`, "string", `["0.5" "9007199254740993"]`,
			"v holds both fractions and integers that a float would round",
		},
		{`{} null`, "string", `["{}" (null)]`, "v holds only empty objects"},
		{`{"a":1} {"A":2}`, "string", `["{\"a\":1}" "{\"A\":2}"]`, "v has keys that differ only in case"},
		{`{"":1}`, "string", `["{\"\":1}"]`, "v has a key that cannot name a field"},
	} {
		values, why := column(t, strings.Fields(c.values)...)
		if name := columns.TypeName(values.DataType()); name != c.typeName || values.String() != c.want || why != c.why {
			t.Errorf("%s: got %s %s because %q", c.values, name, values, why)
		}
	}
}

func TestMapsAndDeepNestsAreText(t *testing.T) {
	for _, maps := range [][]string{
		{manyKeys("a", 600, "1"), manyKeys("b", 600, "1")},
		{manyKeys("a", 40, manyKeys("b", 40, "{}"))},
	} {
		values, why := column(t, maps...)
		if values.ValueStr(0) != maps[0] || why != "v holds objects with too many different keys for a struct" {
			t.Errorf("got %.50s because %q", values, why)
		}
	}

	values, why := column(t, strings.Repeat("[", 100)+strings.Repeat("]", 100))
	if depth := strings.Count(columns.TypeName(values.DataType()), "list"); depth != 16 || !strings.Contains(why, "deep") {
		t.Errorf("got %d levels because %q", depth, why)
	}

	var shape jsonrows.Shape

	shape.Observe(parse(t, manyKeys("k", jsonrows.MaxColumns+1, "1")))

	if _, _, err := shape.Schema(arrow.Null); err == nil {
		t.Error("too many columns are accepted")
	}
}

// randomValue returns a value whose kind follows from its key, so that no place needs JSON text.
func randomValue(random *rand.Rand, key string, depth int) any {
	switch {
	case random.IntN(6) == 0:
		return nil
	case key == "number":
		return float64(random.IntN(100)) / 2
	case key == "flag":
		return random.IntN(2) == 0
	case key == "text" || depth == 0:
		return []string{"", "plain", "é\n\"<😀"}[random.IntN(3)]
	case key == "list":
		items := []any{}
		for range random.IntN(4) {
			items = append(items, randomValue(random, "object", depth-1))
		}

		return items
	default:
		object := map[string]any{"text": "some"}
		for _, key := range []string{"number", "flag", "list", "object"}[random.IntN(4):] {
			object[key] = randomValue(random, key, depth-1)
		}

		return object
	}
}

// withoutNulls decodes JSON and leaves out null members, as a struct has those for missing ones.
func withoutNulls(t *testing.T, text []byte) any {
	var (
		value any
		prune func(any)
	)

	prune = func(value any) {
		items, _ := value.([]any)
		for _, item := range items {
			prune(item)
		}

		object, _ := value.(map[string]any)
		for key, member := range object {
			if prune(member); member == nil {
				delete(object, key)
			}
		}
	}

	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}

	prune(value)

	return value
}

func TestRandomRecordsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))

	for range 200 {
		records := make([]string, 1+random.IntN(20))
		for i := range records {
			record, _ := json.Marshal(map[string]any{"v": randomValue(random, "object", 4)})
			records[i] = string(record)
		}

		rows, _ := load(t, records...)
		got, _ := rows.MarshalJSON()

		if want := "[" + strings.Join(records, ",") + "]"; !reflect.DeepEqual(
			withoutNulls(t, got), withoutNulls(t, []byte(want))) {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	}
}

func TestValuesThatTheShapeNeverSawAreNull(t *testing.T) {
	rows, _ := load(t, `{"n":1,"l":[true],"s":{"x":0.5}}`)
	builder := jsonrows.NewBuilder(rows.Schema(), 1<<20)
	builder.Append(parse(t, `{"n":0.5,"l":{},"s":[1],"new":1}`))

	got, _ := builder.Batch().MarshalJSON()
	if !reflect.DeepEqual(withoutNulls(t, got), []any{map[string]any{}}) || builder.SawRepeatedKey() {
		t.Errorf("got %s", got)
	}
}
