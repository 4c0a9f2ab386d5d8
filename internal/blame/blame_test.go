package blame_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/action/actiontest"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/stall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	outage = "503 Service Unavailable"
	pytest = `bash {"command": "pytest"}`
	tools  = `[{"type": "function", "function": {"name": "book", "parameters": {"type": "object", "title": "Book",
		"properties": {"seats": {"type": "integer", "default": 1}}, "required": ["seats"]}}}]`
)

func runOf(t *trajectory.Trajectory) blame.Run {
	run := blame.Run{Trajectory: t, Actions: action.Of(t)}
	run.Stalls, _ = stall.Find(t, run.Actions, stall.DefaultLimits())

	return run
}

// explain takes the lines of a run joined by semicolons.
func explain(script string, change func(*trajectory.Trajectory)) blame.Finding {
	t := actiontest.Run(strings.Split(script, "; ")...)
	if change != nil {
		change(t)
	}

	return blame.Explain(runOf(t), nil)
}

func thrice(line string) string { return strings.Join(slices.Repeat([]string{line}, 3), "; ") }

func TestRules(t *testing.T) {
	const none = "undetermined []"

	for script, want := range map[string]string{
		thrice("read -> " + outage):                              "environment [2 4 6]",
		thrice("read -> "+outage) + "; read":                     "environment [2 4 6]",
		"get -> 429 rate limit":                                  "environment [2]",
		"get -> Error: timeout while reading":                    "environment [2]",
		"get -> Error: timeout must be an integer":               "tool_schema [2]",
		"pay -> Error: not allowed by policy":                    "permission [2]",
		`get -> {"status": 429}`:                                 "environment [2]",
		`get {"n":1} !> timed out & get {"n":2} -> a`:            "environment [2]",
		"book !> " + outage + "; send_apology -> ok":             "environment [2]",
		"get !> 403 Forbidden; book !> " + outage:                "environment [4]",
		"say: a; mark: wait build timeout":                       "environment [2]",
		"say: a; mark: state exit exit_api":                      "environment [2]",
		`say: a; mark: state trial error {"error": "HTTP 502"}`:  "environment [2]",
		"get !> " + outage + "; get -> a":                        none,
		"get !> " + outage + "; search -> a; read -> b":          none,
		"book !> " + outage + "; book !> Error: no seats":        "undetermined [4]",
		"read -> The log says that the request timed out.":       none,
		"book -> Error: not enough seats on flight 503":          "undetermined [2]",
		"book -> Error: 500 is more than the balance":            "undetermined [2]",
		pytest + " !> a\nb: timed out\nc\nd\n1 failed":           "undetermined [2]",
		pytest + " !> FAILED a.py::test_it - timed out":          "undetermined [2]",
		pytest + " !> TypeError: missing 1 required argument":    "undetermined [2]",
		pytest + " !> ModuleNotFoundError: No module named 'a'":  "undetermined [2]",
		`get {"order_id": "A17"} -> Error: order not found`:      "context [2]",
		"search_docs -> []; say: I guess so.":                    "context [2]",
		"say: a; mark: state exit exit_context":                  "context [2]",
		"search_flights -> []":                                   none,
		`user: It is a17.; get {"id": "A17"} !> order not found`: "undetermined [3]",

		"get_a -> 1; get_b -> 2; mark: state context compacted; get_a -> 1; get_b -> 2":            "context [5 7 9]",
		"get_a -> 1; get_b -> 2; mark: state context compacted; get_a -> 1; get_b -> 2; set -> ok": none,

		"save -> 409 Conflict":                                       "state [2]",
		"pay -> ok; pay !> already paid":                             "state [2 4]",
		"mark: state checkpoint failed; a -> 1; b -> 2":              "state [1]",
		"pay !> already paid":                                        "undetermined [2]",
		thrice("book !> missing required parameter 'seats'"):         "tool_schema [2 4 6]",
		thrice("book -> Permission denied"):                          "permission [2 4 6]",
		"say: a; mark: approval refund denied":                       "permission [2]",
		"say: a; mark: approval refund requested":                    "permission [2]",
		"mark: approval refund requested; refund -> ok":              none,
		"mark: approval x denied; mark: approval x approved; say: a": none,
		thrice("read -> a"):                                          "loop [2 4 6]",
		thrice("book -> Error: no seats"):                            "loop [2 4 6]",
		thrice("read -> a") + "; edit -> ok":                         none,
		thrice("read -> a") + "; mark: verify tests error":           "loop [2 4 6]",
		"say: a; mark: verify tests error":                           "verifier [2]",
		"say: a; mark: verify t pass; mark: verify t fail":           "verifier [2 3]",
		"mark: verify t pass; edit -> ok; mark: verify t fail":       none,
		"say: a; mark: verify t error; mark: verify t fail":          none,
	} {
		if got := explain(script, nil); fmt.Sprint(got.Class, " ", got.Steps) != want || got.Reason == "" {
			t.Errorf("%q: got %+v, want %s", script, got, want)
		}
	}
}

func TestErrorsAsToolsWordThem(t *testing.T) {
	for want, results := range map[blame.Class][]string{
		blame.Environment: {
			"MCP error -32001: Request timed out", "httpx.ConnectTimeout", "Request failed with status code 502",
			"Server error '503 Service Unavailable' for url 'https://a'", "Error: socket hang up",
			`Get "http://a": dial tcp: i/o timeout`, "<html>\n<title>502 Bad Gateway</title>\n<body>\n</body>\n</html>",
			`{"error": {"type": "rate_limit_error", "message": "Slow down"}}`, `{"errcode": -1, "errmsg": "system busy"}`,
			"请求超时，请稍后重试", "调用失败：请求过于频繁", `{"code": 500, "msg": "稍后再试"}`,
		},
		blame.Context: {`{"detail": "Order A17 not found"}`, "错误：订单 A17 不存在"},
		blame.State:   {`{"error": "version_conflict"}`, "Error: stale version", "会话已过期"},
		blame.ToolSchema: {
			"1 validation error for pay\namount\n  Input should be a valid integer\n    For further information",
			`{"detail": [{"loc": ["amount"], "msg": "Field required"}]}`, "pay is not a valid tool, try one of [get].",
			`{"error": {"code": -32601, "message": "Method not found"}}`, "参数错误：缺少必填参数 amount",
		},
		blame.Permission: {
			`{"message": "Bad credentials", "status": "401"}`, `{"ok": false, "error": "missing_scope"}`,
			"rpc error: code = PermissionDenied desc = no", "Error: Forbidden", "权限不足",
		},
		blame.Undetermined: {
			"Error: forbidden character in name", "Error: an unauthorized charge needs a dispute", "Timeout: 30",
			"Error: stale bread is not sold", "Error: rate limit must be positive", `{"code": 500, "name": "Fiat"}`,
			`{"status": "error", "title": "Login timed out"}`, "Connection refused errors are in chapter 3.",
			"错误：订单已超时取消", "权限不足时请联系管理员。",
		},
	} {
		for _, result := range results {
			if got := explain(`pay {"order_id": "A17"} -> `+result, nil); got.Class != want {
				t.Errorf("%q: got %+v, want %s", result, got, want)
			}
		}
	}
}

func TestRulesThatReadMoreThanTheSteps(t *testing.T) {
	defined := func(t *trajectory.Trajectory) { t.Tools = tools }
	spent := func(t *trajectory.Trajectory) { t.BudgetExhausted = true }
	unanswered := func(t *trajectory.Trajectory) { t.Steps[len(t.Steps)-1].Status = trajectory.Error }
	marked := func(t *trajectory.Trajectory) { t.ToolCalls[0].SideEffect = new(true) }
	partial := func(t *trajectory.Trajectory) { t.AddGap(trajectory.MissingSystem, "always") }
	ended := func(outcome string) func(*trajectory.Trajectory) {
		return func(t *trajectory.Trajectory) { t.Outcome, t.OutcomeSource = outcome, trajectory.ByHuman }
	}

	for _, c := range []struct {
		script string
		change func(*trajectory.Trajectory)
		want   blame.Class
	}{
		{`book {"seats": "two"} !> no`, defined, blame.ToolSchema},
		{`book {"seats": !> no`, defined, blame.ToolSchema},
		{`reserve {"seats": 2} !> no`, defined, blame.ToolSchema},
		{`book {"seats": 2} !> no`, defined, blame.Undetermined},
		{`book {"seats": "two"} -> booked`, defined, blame.Undetermined},
		{thrice("read -> a") + "; edit -> ok", spent, blame.Loop},
		{"read -> a", spent, blame.Undetermined},
		{"say: a", unanswered, blame.Environment},
		{"pay -> ok; mark: state task resumed; pay -> ok", marked, blame.State},
		{"pay -> ok; pay -> ok", marked, blame.Undetermined},
		{`get {"id": "A17"} !> not found`, partial, blame.Undetermined},
		{"say: a; mark: verify tests pass", ended(trajectory.Failed), blame.Verifier},
		{"say: a; mark: verify toxicity pass", ended(trajectory.Failed), blame.Undetermined},
		{"say: a", ended(trajectory.Accepted), blame.Verifier},
	} {
		if got := explain(c.script, c.change); got.Class != c.want {
			t.Errorf("%q: got %+v, want %s", c.script, got, c.want)
		}
	}
}

func TestAGapIsNoMistake(t *testing.T) {
	gap := func(t *trajectory.Trajectory) { t.AddGap(trajectory.MissingMessages, "a span") }

	if got := explain("book !> no seats", gap); !got.Incomplete || got.Error != "" || got.Patch() == got.Class.Patch() {
		t.Errorf("got %+v", got)
	}

	if got := explain("book !> "+outage, gap); got.Incomplete || got.Class != blame.Environment {
		t.Errorf("a gap hid an outage: %+v", got)
	}
}

func TestErrorsAreComparedWithoutTheirParticulars(t *testing.T) {
	errorOf := func(script string) string { return explain(script, nil).Error }

	first := errorOf("book !> Error: flight HAT030 is full for 'Ann'")
	if first == "" || first != errorOf("book !> error: Flight X9 is full for 'Bo Li'") {
		t.Errorf("%q is not that of its like", first)
	}

	if first == errorOf("book !> Error: flight HAT030 is late for 'Ann'") {
		t.Error("two errors are taken for one")
	}

	for _, script := range []string{
		"book !>", "book !> Error: something went wrong", pytest + " !> 2 tests failed", "book !> full; refund -> ok",
		pytest + " !> ModuleNotFoundError: No module named 'a'",
	} {
		if got := errorOf(script); got != "" {
			t.Errorf("%q could be the model's as %q", script, got)
		}
	}
}

func TestOwnPatternsComeFirst(t *testing.T) {
	own := blame.Patterns{blame.State: {regexp.MustCompile(`^LOCKED`)}}

	for script, want := range map[string]blame.Class{
		"save -> LOCKED": blame.State, "save !> LOCKED, timed out": blame.State,
		"save -> LOCKED; save -> ok": blame.Undetermined,
	} {
		if got := blame.Explain(runOf(actiontest.Run(strings.Split(script, "; ")...)), own); got.Class != want {
			t.Errorf("%q: got %+v", script, got)
		}
	}
}

func TestAJudgeMustCiteWhatItWasShown(t *testing.T) {
	line := "read -> a\nstep 7: " + strings.Repeat("b", 9000)
	brief := runOf(actiontest.Run(slices.Repeat([]string{line}, 100)...)).Brief()

	if len(brief.Text) > 60<<10 || strings.Count(brief.Text, "\nstep 7: ") != 1 ||
		!strings.Contains(brief.Text, "step 200") {
		t.Errorf("the brief has %d bytes:\n%.2000s", len(brief.Text), brief.Text)
	}

	for answer, usable := range map[string]bool{
		`"state", "steps": [200, 2]`: true, `"undetermined", "steps": []`: true, `"state", "steps": []`: false,
		`"state", "steps": [100]`: false, `"state", "steps": [201]`: false, `"model", "steps": [2]`: false,
	} {
		if _, err := brief.Accept(`{"reason": "So.", "class": ` + answer + `}`); (err == nil) != usable {
			t.Errorf("%s: %v", answer, err)
		}
	}
}
