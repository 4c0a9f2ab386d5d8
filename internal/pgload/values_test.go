package pgload

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
)

var documents = map[string]bool{
	`{"a": [1.10, -2e300, true, null], "e1234": "\\u0000 \" \u00e9 \ud83d\ude00\\"}`: true,

	`"` + strings.Repeat("[1", 2000) + `"`: true,

	``:                 false,
	`{"a": `:           false,
	`NaN`:              false,
	`"\u0000"`:         false,
	`"\ud83d"`:         false,
	`"\ud83d\n"`:       false,
	`"\ude00\ud83d"`:   false,
	`[1E+0200000]`:     false,
	"\"\xed\xa0\xbd\"": false,

	strings.Repeat("9", 140000):                           false,
	strings.Repeat("[", 9000) + strings.Repeat("]", 9000): false,
}

func TestFitsJSONB(t *testing.T) {
	for document, want := range documents {
		if fitsJSONB([]byte(document)) != want {
			t.Errorf("%.60s: want %t", document, want)
		}
	}
}

func FuzzFitsJSONB(f *testing.F) {
	for document := range documents {
		f.Add([]byte(document[:min(len(document), 100)]))
	}

	f.Fuzz(func(t *testing.T, document []byte) {
		var decoded string
		if fitsJSONB(document) && json.Unmarshal(document, &decoded) == nil && strings.Contains(decoded, "\x00") {
			t.Error("a NUL fits")
		}
	})
}

func TestStorable(t *testing.T) {
	for _, c := range []struct{ sqlType, value, want string }{
		{text, "é \uFFFD \\u0000", "é \uFFFD \\u0000"},
		{text, "a\x00b\xed\xa0\xbdc", "a\uFFFDb\uFFFDc"},
		{jsonb, `"\\u0000"`, `"\\u0000"`},
		{jsonb, `"\\\u0000"`, `"\\\ufffd"`},
	} {
		if got, altered := storable([]byte(c.value), c.sqlType); string(got) != c.want || altered != (c.want != c.value) {
			t.Errorf("%q: got %q, %t", c.value, got, altered)
		}
	}
}

// A field that trajectories gain must not be left out of the database in silence.
func TestTablesHaveEveryField(t *testing.T) {
	schema := trajectory.Schema()

	for _, table := range allTables {
		fields := schema.Fields()
		if table.isList() {
			fields = fields[columns.Index(schema, table.name)].Type.(*arrow.ListType).Elem().(*arrow.StructType).Fields()
		}

		stored := list("%[1]s", table.stored()) + `"_id" "steps" "tool_calls"`

		for _, field := range fields {
			if !strings.Contains(stored, `"`+field.Name+`"`) {
				t.Errorf("%s has no column %s", table.name, field.Name)
			}
		}
	}
}
