package mine_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/rowmill/rowmill/internal/asset"
)

func TestAWorkflowTellsWhatIsConstant(t *testing.T) {
	all := thrice(`get_user {"user":"u#"} -> {"cards":{"c#":{"id":"c#"}},"town":"Oslo"}`, "think {} -> ok",
		`get_order {"of":"u#"} -> o#`, `get_order {"of":"u#"} -> p#`, "say: Pay?", "user: Yes.",
		`pay:"x" {} !> Error: what?`, `pay:"x" {"orders":["o#","p#"],"card":"c#","town":"Oslo"} -> ok`)
	all[0].Messages[2].Content = strings.Replace(all[0].Messages[2].Content, "Oslo", "Rome", 1)

	const steps = `
- {step: 1, tool: get_user}
- {step: 2, tool: get_order, may_repeat: true, arguments: {of: {step: 1, arguments: user}}}
- step: 3
  tool: 'pay:"x"'
  ask_user_first: true
  arguments: {card: {step: 1, result: cards.*.id}, orders.*: {step: 2, result: ""}}
`

	var got, want struct{ Steps []any }

	if err := yaml.Unmarshal([]byte(only(t, all, asset.Workflow).Content), &got); err != nil {
		t.Fatal(err)
	}

	if err := yaml.Unmarshal([]byte(steps), &want.Steps); err != nil {
		t.Fatal(err)
	}

	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func callsOf(letters string) (lines []string) {
	for _, tool := range letters {
		lines = append(lines, string(tool)+" {} -> ok")
	}

	return lines
}

func TestASequenceThatMostlyFailsIsNoWorkflow(t *testing.T) {
	for failures, want := range map[int]int{3: 1, 4: 0} {
		all := thrice(callsOf("abc")...)
		for task := range failures {
			all = append(all, ended(false, 10+task, callsOf("abc")...))
		}

		if found := mined(t, all, asset.Workflow); len(found) != want {
			t.Errorf("%d failures gave %+v", failures, found)
		}
	}
}

// closed finds by brute force the substrings of three different letters that three tasks have, and that are in no
// longer one which as many tasks have.
func closed(trials map[int][]string) (found []string) {
	tasks := map[string]map[int]bool{}

	for task, texts := range trials {
		for _, text := range texts {
			for to := range len(text) + 1 {
				for from := range to {
					if tasks[text[from:to]] == nil {
						tasks[text[from:to]] = map[int]bool{}
					}

					tasks[text[from:to]][task] = true
				}
			}
		}
	}

	all := slices.Sorted(maps.Keys(tasks))

	for _, part := range all {
		covers := func(s string) bool {
			return s != part && strings.Contains(s, part) && len(tasks[s]) == len(tasks[part])
		}
		letters := slices.Compact(slices.Sorted(slices.Values([]byte(part))))

		if len(tasks[part]) >= 3 && len(letters) >= 3 && !slices.ContainsFunc(all, covers) {
			found = append(found, part)
		}
	}

	return found
}

func TestWorkflowsAreTheClosedSequences(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))

	for range 30 {
		all, trials := runs{}, map[int][]string{}

		for run := range 12 {
			letters := make([]byte, 10)
			for i := range letters {
				letters[i] = "abcd"[random.IntN(4)]
			}

			all = append(all, passed(run/2, callsOf(string(letters))...))
			trials[run/2] = append(trials[run/2], string(slices.Compact(letters)))
		}

		var got []string
		for _, a := range mined(t, all, asset.Workflow) {
			got = append(got, strings.Join(a.Tools, ""))
		}

		if slices.Sort(got); !slices.Equal(got, closed(trials)) {
			t.Fatalf("%v gave %v, want %v", trials, got, closed(trials))
		}
	}
}

func TestALongSequenceGivesOneWorkflow(t *testing.T) {
	if a := only(t, thrice(callsOf("abcdefghijklm")...), asset.Workflow); strings.Join(a.Tools, "") != "abcdefghij" {
		t.Error(a.Tools)
	}
}
