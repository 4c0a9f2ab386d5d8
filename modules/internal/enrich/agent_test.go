package enrich_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/pipelines"
)

var fenceTag = regexp.MustCompile(`\n?</?data-\w+>\n?`)

// relay makes the call that the prompt's first line spells out, and then answers with its result.
func relay(request gatewaytest.Request) gatewaytest.Reply {
	if request.Messages[len(request.Messages)-1].Role == llm.ToolResult {
		return gatewaytest.Say(fenceTag.ReplaceAllString(request.Last(), ""))
	}

	line, _, _ := strings.Cut(request.Last(), "\n")
	name, arguments, _ := strings.Cut(line, " ")

	return gatewaytest.CallTool(name, arguments)
}

// agentStep returns a step whose prompt is the column "do".
func agentStep(options ...string) string {
	return `- {uses: agent, with: {model: m, prompt: "{{ do }}", ` + strings.Join(options, ", ") + "}}"
}

func query(sql string) string { return fmt.Sprintf(`sql {"query": %q}`, sql) }

// publish makes a dataset of rows.
func publish(mill *milltest.Mill, with string, rows ...record) {
	mill.Run(fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {%s}}", mill.JSONL(rows), with))
}

func TestAgentJudgesATrajectoryOnce(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		switch {
		case len(request.Messages) == 2 || strings.Contains(request.Messages[1].Content, "order 2"):
			return gatewaytest.CallTool("search_messages", `{"text": "ORDER"}`).AndCall("read_column", `{"name":"reward"}`)
		default:
			return gatewaytest.Say(`{"double": 2}`)
		}
	})

	var chats []record
	for n := range 3 {
		chats = append(chats, record{"id": fmt.Sprint(n), "reward": 0.8125, "outcome": "accepted", "messages": []record{
			{"role": "user", "content": fmt.Sprint("Refund order ", n)}, {"role": "assistant", "content": "Done."},
		}})
	}

	steps := fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: id}}\n", mill.JSONL(chats)) +
		"- {uses: agent, with: {model: m, prompt: Judge., system: Be fair., max_turns: 3, " + doubleSchema + "}}\n" +
		"- {uses: dataset, with: {name: out}}"

	run := mill.Run(steps, milltest.Threads(1))
	if got := fmt.Sprint(reasonsOf(mill, run)); got != "[2 out_of_turns]" || run.Status != "partial" ||
		len(run.Warnings) != 1 || server.Count() != 7 {
		t.Errorf("%d requests gave the drops %s, and %+v", server.Count(), got, run)
	}

	want := record{"turns": 2.0, "calls": []any{
		record{"turn": 1.0, "tool": "search_messages", "arguments": `{"text":"ORDER"}`, "failed": false},
		record{"turn": 1.0, "tool": "read_column", "arguments": `{"name":"reward"}`, "failed": true},
	}}

	out := mill.Rows("out")
	if diff := cmp.Diff(want, out[0]["answer_trail"]); diff != "" || valuesOf(out, "reward") != "[0.8125 0.8125]" ||
		valuesOf(out, "answer") != "[map[double:2] map[double:2]]" || out[0]["answer_by"].(record)["source"] != "model" {
		t.Errorf("got %v\n%s", out[0], diff)
	}

	for _, request := range server.Requests() {
		if system := request.Messages[0].Content; strings.Contains(request.Body, "8125") ||
			strings.Contains(request.Body, "accepted") || !strings.HasPrefix(system, "Be fair.") ||
			!strings.Contains(system, prompt.FenceNotice) {
			t.Fatalf("the model was sent %s", request.Body)
		}
	}

	// Another id keeps the engine from using the step's work again, so every turn is looked up. The one that failed
	// is asked again.
	again := mill.Run(strings.Replace(steps, "{uses: agent", "{id: other, uses: agent", 1), milltest.Threads(2))
	if again.Outputs[0].ContentSHA256 != run.Outputs[0].ContentSHA256 || again.Models[0].Cached != 6 ||
		server.Count() != 8 {
		t.Errorf("a second run gave %+v, after %d requests in all", again, server.Count())
	}
}

func TestAgentQueriesTheDatasetsOfItsTenant(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, relay)
	orders := []record{{"tenant_id": "a", "n": 1}, {"tenant_id": "b", "n": 20}, {"tenant_id": "a", "n": 3}, {"n": 400}}

	publish(mill, "name: orders", orders...)
	publish(mill, "name: fees", record{"fee": 5})
	publish(mill, "name: unlisted", record{"n": 1})

	sum := query("SELECT sum(n) + min(fee) AS s FROM orders, fees")
	rows := []record{
		{"k": "1", "tenant_id": "a", "do": sum},
		{"k": "2", "tenant_id": "b", "do": sum},
		{"k": "3", "do": sum},
		{"k": "4", "do": query("SELECT n FROM unlisted")},
		{"k": "5", "do": query("DELETE FROM orders")},
	}

	steps := mill.Around(rows, agentStep("datasets: [orders, fees@1]"))
	run, out := mill.Run(steps), mill.Rows("out")

	if got := valuesOf(out[:3], "answer"); got != `[{"s":9} {"s":25} {"s":405}]` ||
		!strings.Contains(out[3]["answer"].(string), `no table "unlisted"`) ||
		!strings.Contains(out[4]["answer"].(string), "The call failed") ||
		fmt.Sprint(run.DatasetsRead) != "[orders@1 fees@1]" {
		t.Errorf("it read %v, and gave %s", run.DatasetsRead, valuesOf(out, "answer"))
	}

	// A new version is seen, and costs only the turn whose result it changes.
	publish(mill, "name: orders", append(orders, record{"tenant_id": "b", "n": 10})...)
	before := server.Count()
	mill.Run(steps)

	got := valuesOf(mill.Rows("out")[:3], "answer")
	if got != `[{"s":9} {"s":35} {"s":405}]` || server.Count() != before+1 {
		t.Errorf("%d more requests gave %s", server.Count()-before, got)
	}

	_, out = mill.Through(rows[:1], agentStep("datasets: [orders@1, fees], tenants: all"))
	if out[0]["answer"] != `{"s":429}` {
		t.Errorf("all tenants gave %v", out[0]["answer"])
	}

	rows[1]["do"] = query("SELECT sum(i) FROM range(1000000000000) t(i)")

	run = mill.Run(mill.Around(rows[1:2], agentStep("datasets: fees, query_timeout: 1s")))
	if got := fmt.Sprint(reasonsOf(mill, run)); got != "[2 tool_timeout]" {
		t.Errorf("an endless query gave %s", got)
	}
}

func TestAgentFollowsItsSkillsAndScripts(t *testing.T) {
	t.Parallel()

	mill, _ := millWith(t, relay)
	rows := []record{
		{"k": "a", "do": `read_skill {"name": "tone", "file": "more.md"}`},
		{"k": "b", "do": `look {"q": 1}`},
		{"k": "c", "do": `read_column {"name": "k"}`},
	}

	skills := mill.Write("tone/SKILL.md", "---\ndescription: Always.\n---\n")
	script, ran := filepath.Join(mill.Dir, "look.sh"), filepath.Join(mill.Dir, "ran")

	steps := mill.Around(rows, agentStep("columns: k", "skills: "+skills, fmt.Sprintf(
		"commands: [{name: look, description: Looks., command: [sh, %q, %q], schema: {type: object}}]", script, ran)))

	hashes := map[any]bool{}

	for _, c := range []struct{ skill, script, want string }{
		{"Kind.", `printf %s "$ROWMILL_ROW_ID"`, "[Kind. b c]"},
		{"Curt.", `printf %s "$ROWMILL_ROW_ID"`, "[Curt. b c]"},
		{"Curt.", `touch "$1"; tr -d '\n'`, `[Curt. {"q":1} c]`},
	} {
		mill.Write("tone/more.md", c.skill)
		mill.Write("look.sh", c.script)

		// By the last round the lake has the answer that calls the command.
		if _, err := pipelines.Check(t.Context(), mill.Spec(steps), mill.Config()); err != nil {
			t.Fatal(err)
		} else if _, err := os.Stat(ran); err == nil {
			t.Fatal("a check ran the command")
		}

		mill.Run(steps)

		out := mill.Rows("out")
		if got := valuesOf(out, "answer"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}

		hashes[out[0]["answer_by"].(record)["prompt_sha256"]] = true
	}

	if len(hashes) != 2 {
		t.Errorf("two skills and two scripts gave %d hashes of the prompt, want 2", len(hashes))
	}
}

func TestAgentMistakes(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, relay)
	publish(mill, "name: orders", record{"tenant_id": "a"})
	publish(mill, "name: items, purpose: golden", record{"item_id": "a", "input": "?"})

	rows, command := []record{{"k": "a", "do": "x", "said_trail": 1}}, "commands: {description: d, name: %s, command: %s}"
	skill := mill.Write("s.md", "---\ndescription: d\n---")

	for options, want := range map[string]string{
		"":                                       "no trajectory to read and no other tool",
		"columns: doo":                           `no column "doo"`,
		"columns: k, page_size: 9B":              "page_size must be at least 256",
		"columns: k, output: outcome":            "a model may not write",
		"columns: k, output: said":               `"said_trail", which would be lost`,
		"datasets: order":                        `did you mean "orders"`,
		"datasets: orders":                       "set `tenants: all`",
		"datasets: [items, items@1]":             "items is listed twice",
		"skills: nowhere":                        "nowhere: no such file",
		"skills: [" + skill + ", " + skill + "]": `two skills are named "s"`,

		fmt.Sprintf(command, "a", "no-such-program"):             `no program "no-such-program"`,
		fmt.Sprintf(command, "a", "sh x.sh"):                     "each argument as an item of a list",
		fmt.Sprintf(command, "a", skill):                         "it must be an executable file",
		fmt.Sprintf(command, "a", "[]"):                          "command",
		fmt.Sprintf(command, "read_page", "sh"):                  `two tools are named "read_page"`,
		fmt.Sprintf(command, "a", "sh, env: NO_SUCH_VARIABLE"):   "NO_SUCH_VARIABLE is not set",
		fmt.Sprintf(command, "a", "sh, schema: {type: integer}"): "`type: object`",
	} {
		if _, err := mill.Try(mill.Around(rows, agentStep(options))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", options, err, want)
		}
	}

	const train = "\n- {uses: dataset, with: {name: t, purpose: training}}"

	_, err := mill.Try(mill.Around(rows, agentStep("datasets: items")+train))
	if err == nil || !strings.Contains(err.Error(), "can quote the rows of items@1") || server.Count() > 0 {
		t.Errorf("training on what was made with golden items gave %v, after %d requests", err, server.Count())
	}
}
