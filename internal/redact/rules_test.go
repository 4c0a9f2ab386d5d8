package redact

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestField(t *testing.T) {
	r := mustNew(t, Rules{Keys: []string{"customer number"}})

	for _, c := range []struct{ name, value, want string }{
		{"http.request.header.authorization", "Bearer abc", "[REDACTED:authorization]"},
		{"http.request.header.cookie.0", "sid=1", "[REDACTED:cookie]"},
		{"http.request.header.cookie", `["sid=1; a=b", "c=2"]`, `["[REDACTED:cookie]", "[REDACTED:cookie]"]`},
		{"cookies", `{"sid":"hunter2","path":"/a1b2c3"}`, `{"sid":"[REDACTED:cookie]","path":"/a1b2c3"}`},
		{"process.command_args", `["a","--api-key","abc","b"]`, `["a","--api-key","[REDACTED:api_key]","b"]`},
		{"db.password", "two words", "[REDACTED:password]"},
		{"apiKey", "abc", "[REDACTED:api_key]"},
		{"X-API-KEY", "abc", "[REDACTED:api_key]"},
		{"order.customerNumber", "none", "[REDACTED:custom]"},
		{"db.password", "[REDACTED:jwt]", "[REDACTED:jwt]"},
		{"db.password", "", ""},
		{"gen_ai.usage.input_tokens", "12345678", "12345678"},
		{"secretary", "Ann", "Ann"},
		{"bypass", "route66a", "route66a"},
		{"db.statement", "SET password = 'abc'", "SET password = '[REDACTED:password]'"},
	} {
		if got := r.Field(c.name, c.value); got != c.want {
			t.Errorf("Field(%q, %q) = %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestEveryNameCoversAList(t *testing.T) {
	r, list := mustNew(t, Rules{}), `["`+noise(24)+`"]`

	for _, rule := range builtInNames() {
		name := "app." + rule.words
		if rule.words == "key" {
			name = "APP_KEY"
		}

		for _, got := range []string{
			r.Field(name, list),
			r.Text(name + " = " + list),
			r.Text(fmt.Sprintf(`{%q: %s}`, name, list)),
			r.Text(fmt.Sprintf(`{%q: %q}`, name, list)),
		} {
			if isLeft := strings.Contains(got, noise(24)); isLeft != (r.Field(name, noise(24)) == noise(24)) {
				t.Errorf("under %s, a list gives %s, unlike its item alone", name, got)
			}
		}
	}
}

func TestNumbersBecomeStringsAtTheirDepth(t *testing.T) {
	r := mustNew(t, Rules{Patterns: []string{`\b9\d{8}\b`}})

	for input, want := range map[string]string{
		`{"password":123456,"n":123456}`: `{"password":"[REDACTED:password]","n":123456}`,
		`["{\"password\": 123456}"]`:     `["{\"password\": \"[REDACTED:password]\"}"]`,
		`[-912345678.5,1]`:               `["[REDACTED:custom]",1]`,
	} {
		if got := r.Text(input); got != want {
			t.Errorf("Text(%s) = %s, want %s", input, got, want)
		}
	}
}

func extraRules() Rules {
	return Rules{
		Patterns: []string{`ACME-\d+`, `badge (?P<secret>\d+)`, `(?i)café-\d`, `\bRED[A-Z]+\b`},
		Keys:     []string{"ssn", "pin_code", "contraseña"},
		PII:      []string{"email", "phone"},
	}
}

func extraExamples() []string {
	return []string{
		"see «custom|ACME-12», badge «custom|77» and «custom|CAFÉ-1», «custom|REDWOOD»",
		`{"note":"«custom|caf\u00e9-1» \ud83d\ude00 \ud83d «custom|ACME-1»"}`,
		`{"user_SSN":"«custom|a b»","pinCode":{"first":"«custom|12»"},"lessn":"x","contrase\u00f1a":"«custom|y»"}`,
		"ssn: «custom|123-45-6789», contraseña=«custom|abc»",
		`Write to «email|ann.lee+x@mail.example.org». Or\n«email|bo@example.com»`,
		"git@example.com:a/b.git, logo@2x.png, lodash@4.17.21, ssh://ann@example.com",
		"Call «phone|+1 415 555 0132», «phone|+44 (0) 20 7946 0958», «phone|(415) 555-0132» or «phone|415.555.0132».",
		"2024-05-15 10:00:00+05:30, 4155550132, +37.77492950, 192.168.100.1000, 1-415-555-0132-7",
	}
}

func TestExtraRules(t *testing.T) {
	r := mustNew(t, extraRules())

	for _, example := range extraExamples() {
		if input, want := unmark(example); r.Text(input) != want {
			t.Errorf("Text(%q)\n got %q\nwant %q", input, r.Text(input), want)
		}
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	rules := Rules{Patterns: []string{"ok", "(", "a*"}, Keys: []string{"_"}, PII: []string{"email", "name"}}

	var got []string
	for _, mistake := range rules.Check() {
		got = append(got, mistake.Error())
	}

	want := []string{
		"patterns.1: error parsing regexp: missing closing ): `(`",
		"patterns.2: the pattern matches empty text",
		"keys.0: a key needs at least two characters besides separators",
		`pii.1: "name" is neither "email" nor "phone"`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	var first *RuleError
	if _, err := New(rules); !errors.As(err, &first) || first.Index != 1 {
		t.Errorf("New gave %v", err)
	}
}

func TestFindGivesKindAndPlace(t *testing.T) {
	got := mustNew(t, Rules{}).Find(`{"a":"\u00e9 password=abc1","cookie":"b=c"}`)
	want := []Finding{{Kind: "password", Start: 22, End: 26}, {Kind: "cookie", Start: 38, End: 41}}

	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(Finding{})); diff != "" {
		t.Error(diff)
	}
}

func TestMarked(t *testing.T) {
	for text, want := range map[string]bool{
		"a [REDACTED:api_key] b": true, "[REDACTED:[REDACTED:jwt]": true,
		"[REDACTED]": false, "[REDACTED:]": false, "[REDACTED:jwt": false, "": false,
	} {
		if Marked(text) != want {
			t.Errorf("Marked(%q) = %v", text, !want)
		}
	}
}
