package expect_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// made returns calls that are written as "NAME ARGUMENTS". One that starts with ! has failed.
func made(calls ...string) (all []trajectory.ToolCall) {
	for _, text := range calls {
		call := trajectory.ToolCall{Status: trajectory.OK}
		if rest, failed := strings.CutPrefix(text, "!"); failed {
			call.Status, text = trajectory.Error, rest
		}

		call.Name, call.Arguments, _ = strings.Cut(text, " ")
		all = append(all, call)
	}

	return all
}

func wanted(calls ...string) (all []expect.Call) {
	for _, call := range made(calls...) {
		all = append(all, expect.Call{Name: call.Name, Arguments: call.Arguments})
	}

	return all
}

func TestWorkedExamples(t *testing.T) {
	refund := expect.Rules{Expected: wanted(`refund {"id":1}`), Forbidden: []string{"refund", "*drop*"}}
	sequence := expect.Rules{Expected: wanted("look", "refund"), Ordered: true}

	for name, test := range map[string]struct {
		rules  expect.Rules
		calls  []trajectory.ToolCall
		breach string
		rests  []int
	}{
		"as expected":       {refund, made("look", `refund {"id":1,"note":"x"}`), "", []int{1}},
		"after a retry":     {refund, made(`!refund {"id":1}`, `refund {"id":1}`), "", []int{1}},
		"never":             {refund, made("look"), `expected call 1, to "refund", was not made`, nil},
		"in vain":           {refund, made(`!refund {"id":1}`), "failed", []int{0}},
		"another order":     {refund, made(`refund {"id":2}`), "was not made with its arguments", []int{0}},
		"twice":             {refund, made(`refund {"id":1}`, `refund {"id":1}`), "which is forbidden", []int{1}},
		"a wrong attempt":   {refund, made(`!refund {"id":2}`, `refund {"id":1}`), "which is forbidden", []int{0}},
		"a slash in a name": {refund, made("look", "!db/drop_all"), `"db/drop_all" was called, which is forbidden`, []int{1}},
		"in order":          {sequence, made("refund", "look", "wait", "refund"), "", []int{1, 3}},
		"out of order":      {sequence, made("refund", "look"), "was made out of order", []int{0, 1}},
		"only once": {
			expect.Rules{Expected: wanted("look", "look")}, made("look"), "was not made as often as expected", []int{0},
		},
	} {
		got := test.rules.Check(test.calls)
		if !strings.HasSuffix(got.Breach, test.breach) || (got.Breach == "") != (test.breach == "") ||
			!slices.Equal(got.Calls, test.rests) {
			t.Errorf("%s: %+v, want %q at %v", name, got, test.breach, test.rests)
		}
	}
}

func TestArgumentsAreComparedByValue(t *testing.T) {
	for _, test := range []struct {
		want, got string
		fits      bool
	}{
		{`{"n":10}`, `{"m":1, "n":1e1}`, true},
		{`{"n":0.1}`, `{"n":0.10}`, true},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false},
		{`{"n":1}`, `{"n":"1"}`, false},
		{`{"n":false}`, `{}`, false},
		{`{"n":null}`, `{}`, true},
		{`{"n":null}`, `{"n":0}`, false},
		{`{"s":"é"}`, `{"s":"\u00e9"}`, true},
		{`{"s":"a"}`, `{"s":["a"]}`, false},
		{`{"o":{"a":1,"b":[1,2]}}`, `{"o":{"b":[1,2],"a":1,"c":null}}`, true},
		{`{"o":{"a":1}}`, `{"o":{"a":1,"b":2}}`, false},
		{`{"l":[1,2]}`, `{"l":[2,1]}`, false},
		{`{}`, `{"n":1} and more`, false},
		{`{}`, ``, true},
	} {
		got := expect.Rules{Expected: wanted("f " + test.want)}.Check(made("f " + test.got))
		if (got.Breach == "") != test.fits {
			t.Errorf("%s against %s: %+v", test.got, test.want, got)
		}
	}
}

// assignable tries every way to give each expected call one of its own. A call's arguments fit by their text.
func assignable(expected []expect.Call, calls []trajectory.ToolCall, ordered bool, used []int) bool {
	if len(expected) == 0 {
		return true
	}

	for at, call := range calls {
		free := !slices.Contains(used, at) && (!ordered || len(used) == 0 || at > used[len(used)-1])
		fits := call.Name == expected[0].Name && strings.Contains(call.Arguments, strings.Trim(expected[0].Arguments, "{}"))

		if free && fits && !call.Failed() && assignable(expected[1:], calls, ordered, append(used, at)) {
			return true
		}
	}

	return false
}

func TestMatchingAgreesWithBruteForce(t *testing.T) {
	random, passed := rand.New(rand.NewPCG(1, 2)), 0

	some := func(most int, from ...string) (picked []string) {
		for range random.IntN(most + 1) {
			picked = append(picked, from[random.IntN(len(from))])
		}

		return picked
	}

	for range 3000 {
		expected := wanted(some(4, "f", `f {"a":1}`, `f {"b":1}`, "g")...)
		calls := made(some(6, `f {"a":1}`, `f {"b":1}`, `f {"a":1,"b":1}`, `!f {"a":1,"b":1}`, "f {}", "g {}")...)
		rules := expect.Rules{Expected: expected, Ordered: random.IntN(2) == 0}

		want := assignable(expected, calls, rules.Ordered, nil)
		if got := rules.Check(calls); (got.Breach == "") != want {
			t.Fatalf("%+v of %+v: %+v", rules, calls, got)
		} else if want {
			passed++
		}
	}

	if passed < 500 || passed > 2500 {
		t.Errorf("%d of the cases pass, so they show little", passed)
	}
}

func TestARowsOwnCalls(t *testing.T) {
	got, err := expect.ParseCalls(`["a", {"name":"b","kwargs":{"n":1}}, {"name":"c","args":null},
		{"type":"function","function":{"name":"d","arguments":"{\"n\":2}"}}]`)
	if diff := cmp.Diff(wanted("a", `b {"n":1}`, "c", `d {"n":2}`), got); diff != "" || err != nil {
		t.Error(diff, err)
	}

	for text, want := range map[string]string{
		" ":                               "has no expected calls",
		"null":                            "not a JSON list",
		`["a"`:                            "not a JSON list",
		`["a", {"tool":"b"}]`:             "call 2 has no name",
		`[{"name":"b","args":[1]}]`:       "not a JSON object",
		`[{"name":"b","params":{"n":1}}]`: `no "arguments"`,
	} {
		if _, err := expect.ParseCalls(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}

	if _, err := expect.ParseNames(`["a", 1]`); err == nil {
		t.Error("a number passes for the name of a tool")
	}
}
