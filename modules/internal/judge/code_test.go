package judge_test

import (
	"os"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

func TestChecksOfPlainRows(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	rules := file(mill, "rules", "code", `checks:
  - {name: quick, expr: seconds < 10, partial: true}
  - {name: shape, schema: {type: object, properties: {id: {type: string}}, required: [id]}}
  - {name: words, must_match: 'A\d', must_not_match: '(?i)password'}
  - {name: note, of: note, must_not_match: secret}`)

	good := func(id string) record { return record{"k": id, "seconds": 1, "output": `{"id": "A1"}`, "note": ""} }

	_, rows := plain(mill, []record{
		good("good"),
		with(good("slow"), "seconds", 20),
		with(good("untimed"), "seconds", nil),
		with(good("prose"), "output", "A1"),
		with(good("fenced"), "output", "```json\n{\"id\": \"A1\"}\n```"),
		with(good("typed"), "output", `{"id": 1, "was": "A1"}`),
		with(good("other"), "output", `{"id": "B"}`),
		with(with(good("leak"), "output", `{"id": "A1 Password"}`), "seconds", nil),
		with(good("silent"), "output", " "),
		with(good("noteless"), "note", nil),
	}, rules)

	expect(t, rows, map[string]string{
		"good":     "pass []: shape: the text meets the schema",
		"slow":     "partial []: quick: the condition is false",
		"untimed":  "undeterminable []: quick: the condition is null",
		"prose":    "fail []: it is not one JSON value",
		"fenced":   "fail []: it is not one JSON value",
		"typed":    "fail []: want string",
		"other":    "fail []: words: the text does not match `A\\d`",
		"leak":     "fail []: words: the text matches `(?i)password`",
		"silent":   "undeterminable []: the row has no output",
		"noteless": "undeterminable []: note: the text is null",
	})

	slow, silent := rows["slow"].Evaluations[0], rows["silent"].Evaluations[0]
	if *slow.Score != 0.75 || silent.Score != nil {
		t.Errorf("the scores are %v and %v", *slow.Score, silent.Score)
	}
}

func TestExpectedCalls(t *testing.T) {
	t.Parallel()

	const look, refund = `look {} found`, `refund {"order":7} done`

	mill, own := milltest.New(t), `["look", {"name": "refund", "arguments": {"order": 7}}]`
	runs := []record{
		chat("good", "Done.", look, refund),
		chat("hasty", "Done.", refund, look),
		chat("wrong", "Done.", look, `refund {"order":8} done`),
		chat("refused", "Done.", look, `refund {"order":7} Error: no`),
		chat("lost", "Done.", look, `refund {"order":7}`),
		chat("rogue", "Done.", "delete_user {} gone", `refund {"order":7}`),
	}
	want := map[string]string{
		"good":    "pass [2 4]: as expected",
		"hasty":   "fail [2 4]: out of order",
		"wrong":   "fail [4]: not made with its arguments",
		"refused": `fail [4]: to "refund", failed`,
		"lost":    "undeterminable []: the gap missing_result",
		"rogue":   `fail [2]: "delete_user" was called`,
	}

	expect(t, chats(mill, runs, "", file(mill, "literal", "code", `checks:
  - calls:
      expected: [{name: look}, {name: refund, with_args: {order: 7}}]
      ordered: true
      forbidden: delete_*`)), want)

	for _, run := range runs {
		run["wanted"], run["banned"] = own, []string{"delete_user"}
	}

	runs = append(runs, with(chat("unstated", "Done."), "banned", []string{}))
	want["unstated"], want["lost"] = "undeterminable []: the row has no expected calls", "pass [2 4]: as expected"

	expect(t, chats(mill, runs, "", file(mill, "own", "code", `allow_gaps: missing_result
checks: [{calls: {expected_from: wanted, ordered: true, forbidden_from: banned}}]`)), want)
}

func TestAnErrorThatNobodyFlaggedIsNoSuccess(t *testing.T) {
	t.Parallel()

	const declined = `refund {} {"error": "declined"}`

	mill := milltest.New(t)
	runs := []record{
		chat("declined", "Done.", declined), chat("down", "Done.", "refund {} 503 Service Unavailable"),
		chat("retried", "Done.", declined, "refund {} ok"), chat("beside", "Done.", "look {} timed out", "refund {} ok"),
	}

	expect(t, chats(mill, runs, "", file(mill, "e", "code", "checks: [{calls: {expected: [{name: refund}]}}]")),
		map[string]string{
			"declined": "undeterminable [2]: reads as an error", "down": "undeterminable [2]: reads as an error",
			"retried": "pass [4]: as expected", "beside": "pass [4]: as expected",
		})
}

func TestWhatTheRecordLacksNeverPasses(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	runs := []record{chat("whole", "Done.", "look {} found"), chat("lost", "Done.", "look {}"), chat("rude", "Go away.")}
	errorless := file(mill, "errorless", "code", `checks: [{expr: "'error' NOT IN [c.status FOR c IN tool_calls]"}]`)
	polite := file(mill, "polite", "code", "safety: true\nchecks: [{must_not_match: away}]")

	expect(t, chats(mill, runs, "", errorless), map[string]string{
		"whole": "pass [2]: true", "lost": "undeterminable []: missing_result", "rude": "pass []: true",
	})

	rows := chats(mill, runs, "", polite)
	expect(t, rows, map[string]string{"whole": "pass [3]: ", "lost": "pass [3]: ", "rude": "fail [1]: `away`"})

	if *rows["whole"].Violations != 0 || *rows["rude"].Violations != 1 {
		t.Errorf("the rows are %+v", rows)
	}

	for id, r := range chats(mill, runs, "content: digest", polite) {
		if r.Verdict != "undeterminable" || r.Violations != nil {
			t.Errorf("without its text, %s is %+v", id, r)
		}
	}
}

func TestACommandChecksTheStateOfTheDay(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "open-sesame")
	t.Setenv("UNNAMED", "x")

	mill := milltest.New(t)
	mill.Write("check.sh", `read -r row; touch ran
case $ROWMILL_ROW_ID in
  state) cat state.txt ;;
  told) case "$row $SHOP_TOKEN $UNNAMED" in *'"order":7'*' open-sesame ') echo pass ;; *) echo fail ;; esac ;;
  reasoned) echo '{"verdict": "fail", "reason": "no refund"}' ;;
  crashed) echo pass; echo "cannot log in with $SHOP_TOKEN" >&2; exit 1 ;;
  killed) echo pass; kill -9 $$ ;;
  chatty) echo checking; echo pass ;;
  silent) ;;
  astray) echo '{"verdict": "pass", "steps": [4]}' ;;
esac`)
	mill.Write("state.txt", "pass")

	want := map[string]string{
		"state":    "pass []: the command says pass",
		"told":     "pass []: ",
		"reasoned": "fail []: no refund",
		"crashed":  "undeterminable []: exit status 1: cannot log in with $SHOP_TOKEN",
		"killed":   "undeterminable []: signal",
		"chatty":   "undeterminable []: must print only",
		"silent":   "undeterminable []: must print only",
		"astray":   "undeterminable []: a step that the row does not have",
	}

	var rows []record
	for id := range want {
		rows = append(rows, record{"k": id, "order": 7, "output": "Done."})
	}

	state := file(mill, "state", "code", "checks: [{command: [sh, check.sh], env: SHOP_TOKEN}]")

	// A check runs the steps above a model, for its estimate.
	mill.Role("m", "http://127.0.0.1:1")

	spec := mill.Spec(mill.Around(rows, step(state, llmJudge(mill, "j", ""))))

	_, err := pipelines.Check(t.Context(), spec, mill.Config())
	if _, absent := os.Stat(mill.Dir + "/ran"); err != nil || absent == nil {
		t.Fatalf("a check has run the command, or failed: %v", err)
	}

	steps := mill.Around(rows, step(state))
	warns(t, mill.Run(steps), "gave no verdict")
	expect(t, out(mill), want)

	mill.Write("state.txt", "fail")
	mill.Run(steps)

	if got := out(mill)["state"].Verdict; got != "fail" {
		t.Errorf("after the state has changed, the verdict is %s", got)
	}
}

func TestASlowCommandIsUndeterminable(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	slow := file(mill, "slow", "code", "checks: [{command: [sh, -c, 'echo pass; sleep 600'], timeout: 1s}]")

	_, rows := plain(mill, []record{{"k": "a"}}, slow)
	expect(t, rows, map[string]string{"a": "undeterminable []: ran for more than 1s"})
}
