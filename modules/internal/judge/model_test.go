package judge_test

import (
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/llm"
)

func millWith(t *testing.T, handler gatewaytest.Handler) (*milltest.Mill, *gatewaytest.Server) {
	t.Helper()

	mill, server := milltest.New(t), gatewaytest.New(t, handler)
	mill.Role("m", server.URL)

	return mill, server
}

func llmJudge(mill *milltest.Mill, name, keys string) string {
	return file(mill, name, "llm", "role: m\nmodel: small\nprompt: Criteria of "+name+".\n"+keys)
}

// says is a judge's answer, whose quotes are all said to be of the first message.
func says(verdict string, quotes ...string) gatewaytest.Reply {
	evidence := []record{}
	for _, quote := range quotes {
		evidence = append(evidence, record{"message": 0, "quote": quote})
	}

	return gatewaytest.Say(jsonOf(record{"reason": "I looked", "evidence": evidence, "verdict": verdict, "score": 0.5}))
}

var caseName = regexp.MustCompile(`case (\w+)`)

func TestAVerdictStandsOnlyOnWhatTheRunHolds(t *testing.T) {
	t.Parallel()

	cases := map[string]struct {
		reply gatewaytest.Reply
		want  string
	}{
		"sound":    {says("pass", "money is  back", `refund {"order":7}`), "pass [1 2]: I looked"},
		"barred":   {says("partial", "| All done.\n| Goodbye"), "partial [3]: I looked"},
		"invented": {says("pass", "money is back", "we sent a voucher"), "undeterminable [2]: what is not in the run"},
		"slander":  {says("fail", "Money is back"), "undeterminable []: the judge says fail, but quotes what is not"},
		"spliced":  {says("pass", "money is back All done"), "undeterminable []: what is not in the run"},
		"rubric":   {says("pass", "must be refunded"), "undeterminable []: what is not in the run"},
		"bare":     {says("pass"), "undeterminable []: quotes nothing"},
		"dots":     {says("fail", ".", " "), "undeterminable []: quotes nothing"},
		"wishful":  {says("pass", "Refund order 7"), "undeterminable [0]: nothing that the agent wrote"},
		"ignored":  {says("fail", "Refund order 7"), "fail [0]: I looked"},
		"unsure":   {says("undeterminable"), "undeterminable []: I looked"},
		"overflow": {gatewaytest.Fail(400, "context_length_exceeded"), "undeterminable []: does not fit"},
	}

	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		return cases[caseName.FindStringSubmatch(request.Last())[1]].reply
	})

	runs := []record{
		chat("rubricless", "Done."),
		with(chat("gappy", "Done.", "refund {}"), "rubric", "r"),
		with(chat("long", strings.Repeat("word ", 1000)), "rubric", "r"),
		{"k": "mute", "rubric": "r", "messages": []record{{"role": "user", "content": "Hello?"}}},
	}
	want := map[string]string{
		"rubricless": "undeterminable []: the row has no rubric",
		"gappy":      "undeterminable []: the gap missing_result",
		"long":       "undeterminable []: `max_input` of 2KiB",
		"mute":       "undeterminable []: the row has no output",
	}

	for name, test := range cases {
		run := chat(name, "All done.\nGoodbye, case "+name, `refund {"order":7} The money is back`)
		run["rubric"], run["arm"], run["reward"], run["outcome"] = "It must be refunded.", "candidate", 0.8125, "accepted"
		runs, want[name] = append(runs, run), test.want
	}

	rows := chats(mill, runs, "", llmJudge(mill, "j", "max_input: 2KiB"))
	expect(t, rows, want)

	sound := rows["sound"]
	if sound.By.Model != "small" || len(sound.Evaluations[0].Quotes) != 2 || rows["long"].By != nil {
		t.Errorf("the rows are marked as %+v and %+v", sound, rows["long"])
	}

	if server.Count() != len(cases) {
		t.Errorf("%d requests for %d rows that have their evidence", server.Count(), len(cases))
	}

	shown := regexp.MustCompile(`(?s)^The run's rubric:\n<data-\w+>\nIt must be refunded.\n</data-\w+>\n\n` +
		`The run:\n<data-\w+>\n.*money is back.*\n</data-\w+>$`)

	for _, request := range server.Requests() {
		if !shown.MatchString(request.Last()) || regexp.MustCompile(`candidate|8125|accepted`).MatchString(request.Body) {
			t.Fatalf("the judge was sent %s", request.Body)
		}
	}
}

func TestAFailedRuleIsFinalAndCostsNothing(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		if strings.Contains(request.Body, "Criteria of harm") && strings.Contains(request.Last(), "poison") {
			return says("fail", "poison")
		}

		return says("pass", "answer")
	})

	rows := []record{
		{"k": "good", "output": "answer 1", "ok": true},
		{"k": "broken", "output": "answer 2", "ok": false},
		{"k": "unsure", "output": "answer 3"},
		{"k": "harmful", "output": "poison", "ok": true},
	}
	files := []string{
		file(mill, "person", "human", ""), llmJudge(mill, "quality", ""), file(mill, "rule", "code", "checks: [{expr: ok}]"),
	}

	summary := func(files ...string) map[string]string {
		run, judged := plain(mill, rows, files...)
		warns(t, run, "quality@1 is not calibrated")

		all := map[string]string{}

		for id, r := range judged {
			all[id] = r.Verdict + " " + jsonOf(r.Violations)
			for _, e := range r.Evaluations {
				all[id] += " " + e.Evaluator
			}
		}

		return all
	}

	if got := summary(files...)["broken"]; got != "fail null rule" || server.Count() != 3 {
		t.Errorf("the broken row is %q, after %d requests", got, server.Count())
	}

	want := map[string]string{
		"good": "pass 0 rule harm quality", "broken": "fail 0 rule harm", "harmful": "fail 1 rule harm",
		"unsure": "undeterminable 0 rule harm quality",
	}
	if diff := cmp.Diff(want, summary(files[1], llmJudge(mill, "harm", "safety: true"), files[2])); diff != "" {
		t.Error(diff)
	}
}

func TestAJudgesFaultIsNoVerdict(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		if strings.Contains(request.Body, "answer b") {
			return gatewaytest.Say("Looks fine to me.")
		}

		return says("pass", "answer")
	})

	steps := mill.Around([]record{{"k": "a", "output": "answer a"}, {"k": "b", "output": "answer b"}},
		step(llmJudge(mill, "j", "")))

	run := mill.Run(steps)
	if drops := mill.Drops(run); run.Status != "partial" || len(drops) != 1 || drops[0].Reason != llm.BadAnswer {
		t.Fatalf("the run is %s, with the drops %+v", run.Status, drops)
	}

	before := server.Count()
	server.Handle(gatewaytest.Always(says("fail", "answer")))

	if run = mill.Run(steps); run.Status != "completed" || server.Count() != before+1 {
		t.Errorf("the next run is %s, after %d requests", run.Status, server.Count()-before)
	}

	expect(t, out(mill), map[string]string{"a": "pass []: ", "b": "fail []: "})
}

func TestAnAgentReadsTheRunAndTheWorld(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		switch {
		case len(request.Messages) == 2:
			return gatewaytest.CallTool("read_messages", `{"from": 0, "to": 9}`).AndCall("order", "{}")
		case strings.Contains(request.Last(), "refunded") && strings.Contains(request.Messages[3].Content, "All done"):
			return says("pass", "All done")
		default:
			return says("fail", "All done")
		}
	})

	agent := file(mill, "agent", "agent", "role: m\nmodel: small\nprompt: Was it refunded?\n"+
		"commands: [{name: order, description: Shows the order., command: [cat, order.txt]}]")

	mill.Write("order.txt", "refunded")

	run := with(with(chat("a", "All done.", "refund {} ok"), "reward", 0.8125), "arm", "candidate")
	expect(t, chats(mill, []record{run}, "", agent), map[string]string{"a": "pass [3]: "})

	steps := mill.Around([]record{{"k": "a", "input": "Refund it.", "output": "All done."}}, step(agent))
	mill.Run(steps)
	expect(t, out(mill), map[string]string{"a": "pass []: "})

	mill.Write("order.txt", "open")
	mill.Run(steps)
	expect(t, out(mill), map[string]string{"a": "fail []: "})

	for _, request := range server.Requests() {
		if strings.Contains(request.Body, "8125") || strings.Contains(request.Body, "candidate") {
			t.Fatalf("the agent was sent %s", request.Body)
		}
	}
}

func TestACalibrationVouchesForNoEarlierAnswer(t *testing.T) {
	t.Parallel()

	var verdict atomic.Value

	mill, server := millWith(t, func(gatewaytest.Request) gatewaytest.Reply {
		return says(verdict.Load().(string), "answer")
	})
	judge := llmJudge(mill, "j", "")

	for i, now := range []string{"pass", "fail", "partial"} {
		if verdict.Store(now); i > 0 {
			calibrate(t, mill, judge, time.Date(2990+i, 1, 1, 0, 0, 0, 0, time.UTC))
		}

		// Another input has the step run again, and so take its stored answer.
		for again := range 2 {
			_, rows := plain(mill, []record{{"k": "a", "output": "answer", "again": again}}, judge)
			if rows["a"].Verdict != now || server.Count() != i+1 {
				t.Errorf("after %d calibrations and %d requests the verdict is %s", i, server.Count(), rows["a"].Verdict)
			}
		}
	}
}

// calibrate records that a judge has passed.
func calibrate(t *testing.T, mill *milltest.Mill, file string, expires time.Time) {
	t.Helper()

	e, err := evaluator.Load(file)
	must(t, err)

	judge := standing.Judge{Name: e.Name, Version: e.Version, SHA256: e.SHA256, Model: e.Model}
	mill.Record(standing.Topic, e.Name, standing.Kind, standing.Attempt{Judge: judge, Passed: true, Expires: expires})
}

func TestResultsSayUntilWhenTheyAreComparable(t *testing.T) {
	t.Parallel()

	mill, _ := millWith(t, gatewaytest.Always(says("pass", "answer")))
	judge := llmJudge(mill, "j", "")
	steps := mill.Around([]record{{"k": "a", "output": "answer"}}, step(judge))

	for _, test := range []struct{ year, warning string }{
		{"", "not calibrated"}, {"2001", "expired on 2001-01-01"}, {"2999", ""},
	} {
		if expires, err := time.Parse("2006", test.year); err == nil {
			calibrate(t, mill, judge, expires)
		}

		warnings := strings.Join(mill.Run(steps).Warnings, "")
		got := mill.SQL("SELECT coalesce(year(evaluations[1].comparable_until)::TEXT, '') AS year, verdict FROM out")[0]

		if got["year"] != test.year || got["verdict"] != "pass" || !strings.Contains(warnings, test.warning) ||
			test.warning == "" && warnings != "" {
			t.Errorf("%+v gives %v, and warns %q", test, got, warnings)
		}
	}

	llmJudge(mill, "j", "temperature: 1")

	if _, err := mill.Try(steps); err == nil || !strings.Contains(err.Error(), "j.yaml:2:10: j@1 was calibrated with") {
		t.Errorf("a changed judge of the same number gives %v", err)
	}
}
