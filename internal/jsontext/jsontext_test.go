package jsontext_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/jsontext"
)

func TestCompactKeepsDigitsAndOrder(t *testing.T) {
	got := jsontext.Compact(` {"b": [12345678901234567890, 1.50, null], "a": "\u738b <&>\n"} `)
	if want := `{"b":[12345678901234567890,1.50,null],"a":"王 <&>\n"}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestFingerprintsAreEqualOnlyWithinAGroup(t *testing.T) {
	owners := map[uint64]int{}

	for i, group := range [][]string{
		{`{"a":1,"b":"é"}`, ` { "b" : "\u00e9", "a" : 1.0 }`},
		{`{"a":"é","b":1}`},
		{`{"a":"1","b":"é"}`},
		{`{"a":10,"b":"é"}`},
		{`[1,2]`},
		{`[2,1]`},
		{`[[1],2]`},
		{`[[1,2]]`},
		{`12345678901234567890`},
		{`12345678901234567891`},
		{`1 apple`},
		{`1 pear`},
		{`{}`},
		{`[]`},
		{`""`},
		{``},
	} {
		for _, text := range group {
			sum := jsontext.Fingerprint(text)
			if owner, taken := owners[sum]; taken && owner != i || sum != jsontext.Fingerprint(group[0]) {
				t.Errorf("wrong fingerprint for %s", text)
			}

			owners[sum] = i
		}
	}
}

func FuzzCompact(f *testing.F) {
	for _, seed := range []string{
		``, `{"a":[1,{}]}`, `"\ud800"`, `{"a":1}x`, `1 2`, `[1,]`, `{} "`, strings.Repeat("[", 20000),
	} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, text string) {
		if jsontext.Valid(text) != json.Valid([]byte(text)) {
			t.Fatalf("Valid is %v", jsontext.Valid(text))
		}

		var before, after any

		if utf8.ValidString(text) && json.Unmarshal([]byte(text), &before) == nil {
			if err := json.Unmarshal([]byte(jsontext.Compact(text)), &after); err != nil || !reflect.DeepEqual(before, after) {
				t.Errorf("got %v, want %v: %v", after, before, err)
			}
		}
	})
}
