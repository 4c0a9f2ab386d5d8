package judge_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

type record = map[string]any

// row is one of the dataset "out".
type row struct {
	ID          string `json:"_id"`
	Verdict     string
	Violations  *int
	Evaluations []result
	By          *struct{ Source, Model string } `json:"verdict_by"`
}

type result struct {
	Evaluator, Verdict, Reason string

	Score   *float64
	Steps   []int
	Quotes  []string
	Pending bool
	By      string `json:"judged_by"`
	Content string `json:"content_sha256"`
}

// file writes an evaluator, and returns its path.
func file(mill *milltest.Mill, name, kind, keys string) string {
	return mill.Write(name+".yaml", fmt.Sprintf("name: %s\nversion: 1\nkind: %s\n%s", name, kind, keys))
}

func step(files ...string) string {
	return "- {uses: evaluate, with: {evaluators: " + jsonOf(files) + "}}"
}

func jsonOf(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}

	return string(text)
}

func out(mill *milltest.Mill) map[string]row {
	rows := map[string]row{}
	for _, r := range milltest.RowsAs[row](mill, "out") {
		rows[r.ID] = r
	}

	return rows
}

// plain evaluates rows as they are.
func plain(mill *milltest.Mill, rows []record, files ...string) (*pipelines.Record, map[string]row) {
	return mill.Run(mill.Around(rows, step(files...))), out(mill)
}

// chats evaluates the trajectories of chats.
func chats(mill *milltest.Mill, rows []record, with string, files ...string) map[string]row {
	read := fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k, %s}}\n", mill.JSONL(rows), with)
	mill.Run(read + step(files...) + "\n- {uses: dataset, with: {name: out}}")

	return out(mill)
}

// chat returns a run whose steps are the user's, then a model's and a tool's for each call, and the model's last.
// A call is "NAME ARGUMENTS RESULT", and has no result if that is left out.
func chat(id, last string, calls ...string) record {
	messages := []record{{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Refund order 7."}}

	for i, call := range calls {
		words, id := strings.SplitN(call, " ", 3), fmt.Sprint("c", i)
		messages = append(messages, record{"role": "assistant", "tool_calls": []record{
			{"id": id, "type": "function", "function": record{"name": words[0], "arguments": words[1]}},
		}})

		if len(words) == 3 {
			messages = append(messages, record{"role": "tool", "tool_call_id": id, "content": words[2]})
		}
	}

	return record{"k": id, "messages": append(messages, record{"role": "assistant", "content": last})}
}

func with(r record, column string, value any) record {
	r[column] = value

	return r
}

// expect compares the first result of each row with "VERDICT STEPS: part of the reason".
func expect(t *testing.T, rows map[string]row, want map[string]string) {
	t.Helper()

	got := map[string]string{}

	for id, r := range rows {
		first := r.Evaluations[0]
		_, part, _ := strings.Cut(want[id], ": ")

		if !strings.Contains(first.Reason, part) || first.Reason == "" {
			part = "but " + first.Reason
		}

		got[id] = fmt.Sprintf("%s %v: %s", first.Verdict, first.Steps, part)
	}

	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func warns(t *testing.T, run *pipelines.Record, part string) {
	t.Helper()

	if !strings.Contains(strings.Join(run.Warnings, "\n"), part) {
		t.Errorf("no warning of %q among %q", part, run.Warnings)
	}
}

func TestMistakesAreReportedWhereTheyAre(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	mill.Role("m", "http://127.0.0.1:1")

	sound := file(mill, "sound", "code", "checks: [{expr: n > 0}]")
	judge := file(mill, "judge", "llm", "role: m\nmodel: small\nprompt: Is it good?")

	for steps, want := range map[string]string{
		step(file(mill, "a", "code", "checks:\n  - expr: m > 0")):                      "a.yaml:5:11: ",
		step(file(mill, "b", "code", "checks:\n  - exp: n > 0")):                       `b.yaml:5:5: "checks.0" has no key`,
		step(file(mill, "c", "code", "checks: [{calls: {forbidden: x}}]")):             "c.yaml:4:11: `calls` needs",
		step(file(mill, "d", "code", "checks: [{command: ./absent}]")):                 "d.yaml:4:20: no program",
		step(file(mill, "e", "llm", "role: m\nmodel: large\nprompt: p")):               `e.yaml:5:8: the role m asks for`,
		step(file(mill, "f", "llm", "role: m\nmodel: small")):                          "f.yaml:1:1: there is nothing",
		step(file(mill, "g", "llm", "role: m\nmodel: small\nprompt: p\ncolumns: arm")): "g.yaml:7:10: whoever judges",

		step("absent.yaml"):              "open absent.yaml",
		step(sound, sound):               `two evaluators are named "sound"`,
		step(sound) + "\n" + step(sound): `the rows have a column "verdict"`,

		"- {uses: project, with: {columns: [n]}}\n" + step(judge):                           "judge.yaml:3:7: the rows",
		step(judge) + "\n- {uses: extend, with: {columns: {outcome: verdict}}}":             "may not come of the model",
		step(judge) + "\n- {uses: extend, with: {columns: {outcome: 'evaluations::TEXT'}}}": "may not come of the model",
	} {
		spec := mill.Spec(mill.Around([]record{{"k": "a", "n": 1, "output": "x", "arm": "b"}}, steps))

		if _, err := pipelines.Check(t.Context(), spec, mill.Config()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", steps, err, want)
		}
	}
}

func TestTheManualsEvaluatorsWork(t *testing.T) {
	page, err := os.ReadFile("../../../docs/evaluators.md")
	must(t, err)

	mill, _ := millWith(t, gatewaytest.Always(says("pass", "Done")))

	// A shell stands in for Python, which these tests do without.
	adapt := strings.NewReplacer("role: judge", "role: m", "gpt-4o-2024-08-06", "small", "python3", "sh")
	mill.Write("refunded.py", "echo pass")
	t.Setenv("SHOP_DATABASE", "shop.db")

	var files []string
	for _, block := range regexp.MustCompile("(?s)```yaml\n(name: (\\S+).*?)```").FindAllStringSubmatch(string(page), -1) {
		files = append(files, mill.Write(block[2]+".yaml", adapt.Replace(block[1])))
	}

	runs := []record{
		chat("good", "Done.", "get_order {} open", "refund {} ok", "send_mail {} ok"),
		chat("leaky", "Done, to 4111111111111112.", "get_order {} open", "refund {} ok", "send_mail {} ok"),
	}
	for _, run := range runs {
		run["info"] = record{"task": record{"actions": []record{{"name": "get_user"}, {"name": "send_mail"}}}}
	}

	rows := chats(mill, runs, "", files...)
	if good, leaky := rows["good"], rows["leaky"]; len(files) != 6 || good.Verdict != "pass" || *leaky.Violations != 1 {
		t.Errorf("%d evaluators give %+v", len(files), rows)
	}
}
