package jinja

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func dumps(t testing.TB, v Value) string {
	out, err := mustParse(t, "{{ v | tojson }}").NewRenderer(now).Render([]Entry{{"v", v}})
	if err != nil {
		t.Fatal(err)
	}

	return string(out.Text)
}

func TestParseJSONReadsAsPythonDoes(t *testing.T) {
	for text, want := range map[string]string{
		` [1, -0, -0.0, 1.50, 1E2, 1e400, NaN, -Infinity] `: `[1, 0, -0.0, 1.5, 100.0, Infinity, NaN, -Infinity]`,
		`[9223372036854775808, -123456789012345678901234]`:  `[9223372036854775808, -123456789012345678901234]`,
		`{"b": 1, "a": {}, "b": [true, null]}`:              `{"b": [true, null], "a": {}}`,
		`"\u00e9\ud83d\ude00\/\b\"\u0000é"`:                 `"é😀/\b\"\u0000é"`,
	} {
		if got := dumps(t, mustJSON(t, text, 1)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestTheLastOfManyEqualKeysCounts(t *testing.T) {
	var entries []Entry
	var want []string

	for i := range 60 {
		entries = append(entries, Entry{fmt.Sprint(i % 30), integer(i)})
		want = append(want, fmt.Sprintf(`"%d": %d`, i%30, i))
	}

	if got := dumps(t, Dict(entries)); got != "{"+strings.Join(want[30:], ", ")+"}" {
		t.Errorf("got %s", got)
	}
}

func TestParseJSONNamesThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		``:                        "0: expected a value or a digit",
		`[1,]`:                    "3: expected a value or a digit",
		`{"a" 1}`:                 "5: expected ':'",
		`{"a": 1,}`:               `8: expected '"'`,
		`01`:                      "1: text follows the value",
		"\"a\nb\"":                "2: the string has no end, or holds a control character",
		`"\x"`:                    "2: the escape is not valid",
		`"\ud800"`:                "7: the string holds half a surrogate pair",
		"\"\xff\"":                "1: the string is not UTF-8",
		strings.Repeat("[", 9999): "901: values are nested more than 900 deep",
		strings.Repeat("1", 4301): "4301: the integer has more than 4300 digits",
	} {
		if _, err := ParseJSON(text, 1); err == nil || err.Error() != "invalid JSON at byte "+want {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, "\u00e9\n", null, true], "a": {"": false}}`)

	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseJSON(text, 1)

		var want, got any
		if json.Unmarshal([]byte(text), &want) != nil {
			if err == nil && !json.Valid([]byte(text)) && !strings.ContainsAny(text, "NI") {
				t.Fatal("accepted invalid JSON")
			}

			return
		}

		if err != nil {
			if utf8.ValidString(text) && len(text) < maxDepth && !strings.Contains(err.Error(), "surrogate") {
				t.Fatal(err)
			}

			return
		}
		if err := json.Unmarshal([]byte(dumps(t, v)), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, error %v, want %v", got, err, want)
		}
	})
}
