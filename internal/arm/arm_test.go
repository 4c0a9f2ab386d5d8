package arm_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/prices"
	"github.com/rowmill/rowmill/internal/process"
	"github.com/rowmill/rowmill/specs"
)

const short = specs.Duration(200 * time.Millisecond)

func request(t *testing.T) arm.Request {
	t.Helper()

	var fields []arrow.Field
	for _, name := range []string{"item_id", "input", "initial_state", "rubric", "expected_output", "locale", "note"} {
		fields = append(fields, columns.Field(name, arrow.BinaryTypes.String))
	}

	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(
		`[{"item_id": "a", "input": "Is 1 < 2?", "initial_state": "{\"n\":\n1}", "rubric": "r", "expected_output": "yes",
		"locale": "en"}]`))
	if err != nil {
		t.Fatal(err)
	}

	return arm.Request{Item: arm.Item{Rows: rows}, Trial: 2, Seed: 7, ID: "t1", Dir: "/trial"}
}

// try opens an arm in a folder, and runs one trial.
func try(t *testing.T, spec arm.Spec, dir string, role *gateway.Client) (*arm.Reply, error) {
	t.Helper()

	r := request(t)

	roles := map[string]*gateway.Client{"m": role}

	a, err := arm.Open(&spec, arm.Setting{Dir: dir, Items: r.Item.Rows.Schema(), Roles: roles})
	if err != nil {
		return nil, err
	}

	return a.Try(t.Context(), r)
}

func shell(script string) arm.Spec { return arm.Spec{Command: []string{"sh", "-c", script}} }

func mustTry(t *testing.T, spec arm.Spec) *arm.Reply {
	t.Helper()

	reply, err := try(t, spec, t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}

	return reply
}

// outcome sums up what came of a trial.
func outcome(reply *arm.Reply, err error) string {
	switch skipped, isSkipped := errors.AsType[*arm.Skipped](err); {
	case isSkipped:
		return "skipped " + skipped.Reason
	case err != nil:
		return "stopped: " + err.Error()
	case reply.Failure != nil:
		return reply.Failure.Reason + ": " + reply.Failure.Detail
	case reply.Output != nil:
		return "output " + *reply.Output
	default:
		return "transcript " + reply.Transcript
	}
}

func expect(t *testing.T, got, start string) {
	t.Helper()

	if !strings.HasPrefix(got, start) {
		t.Errorf("got  %s\nwant %s…", got, start)
	}
}

func TestACommandIsGivenTheItemButNotItsAnswerKey(t *testing.T) {
	t.Setenv("PASSED", "p")
	t.Setenv("WITHHELD", "w")

	spec := shell(`cat; echo "$ROWMILL_TRIAL_ID $ROWMILL_TRIAL_DIR $PASSED $WITHHELD."`)
	spec.Env, spec.Columns = []string{"PASSED"}, []string{"locale"}

	want := `{"item_id":"a","input":"Is 1 < 2?","initial_state":{"n":1},"columns":{"locale":"en"},"trial":2,"seed":7,` +
		`"trial_id":"t1","trial_dir":"/trial"}` + "\nt1 /trial p ."
	if got := *mustTry(t, spec).Output; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhatComesOfACommand(t *testing.T) {
	t.Parallel()

	for script, want := range map[string]string{
		`printf '\357\273\277yes\r\n'`:          "output yes",
		`echo '{"answer": 4}'`:                  `output {"answer": 4}`,
		`echo '{"output": {"a": 1.50}}'`:        `output {"a":1.50}`,
		`echo '{"output": "x", "error": null}'`: "output x",
		`sleep 60 & echo done`:                  "output done",
		`true`:                                  "bad_reply: the reply is empty",
		`echo log; echo '{"output": "x"}'`:      "bad_reply: the reply's JSON comes after other lines",
		`echo '{"output": null}'`:               "bad_reply: the reply has no `output`",
		`echo '{"output": "x", "cost": -1}'`:    "bad_reply: `cost` must be a number",
		`echo '{"output": "x", "cost": "1"}'`:   "bad_reply: `cost` must be a number",
		`echo '{"output": "", "retries": 0.5}'`: "bad_reply: `retries` must be a whole number",
		`echo '{"transcript": {"a": 1}}'`:       "bad_reply: the transcript cannot be read",
		`yes`:                                   "bad_reply: the reply has more than 32 MiB",
		`echo '{"error": "no such order"}'`:     "error: no such order",
		`echo yes; printf 'a\nb\n' >&2; exit 3`: "crash: the command ended with exit status 3: b",
		`kill -9 $$`:                            "crash: the command ended with signal: killed",
		`no-such-program-here`:                  "stopped: sh could not start a program (exit status 127)",

		`echo '{"output": "x", "metrics": {"a": "1"}}'`: "bad_reply: the metric a must be a number",
		`echo '{"output": "x", "metrics": {"A B": 1}}'`: "bad_reply: the name of a metric",
	} {
		expect(t, outcome(try(t, shell(script), t.TempDir(), nil)), want)
	}
}

func TestFiguresAreKnownOnlyIfReported(t *testing.T) {
	t.Parallel()

	got := mustTry(t, shell(`echo '{"output": "x", "cost": 0, "violations": 2, "retries": null, "input_tokens": 9, `+
		`"final_state": {"n": 2}, "metrics": {"hit": true, "hops": 3, "unknown": null}}'; exit 1`))
	got.Took = 0

	want := &arm.Reply{
		Output: new("x"), Cost: new(0.0), Violations: new(int64(2)), InputTokens: new(int64(9)), FinalState: `{"n":2}`,
		Metrics: map[string]float64{"hit": 1, "hops": 3},
		Failure: &arm.Failure{Reason: arm.Crashed, Detail: "the command ended with exit status 1"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestATimeoutKillsTheWholeGroup(t *testing.T) {
	t.Parallel()

	dir, spec := t.TempDir(), shell(`sleep 60 & echo $! > child; wait`)
	spec.Timeout = 5 * short

	expect(t, outcome(try(t, spec, dir, nil)), "timeout: no reply came within 1s")

	written, _ := os.ReadFile(filepath.Join(dir, "child"))

	pid, err := strconv.Atoi(strings.TrimSpace(string(written)))
	if err != nil {
		t.Skip("the machine was too busy to start the child")
	}

	for tries := 0; process.Of(pid).Alive(); tries++ {
		if time.Sleep(10 * time.Millisecond); tries > 2000 {
			t.Fatal("the command's child lives on")
		}
	}
}

func TestAnInterruptedTrialHasNoResult(t *testing.T) {
	t.Parallel()

	r, spec := request(t), shell("sleep 60")

	a, err := arm.Open(&spec, arm.Setting{Items: r.Item.Rows.Schema()})
	if err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Duration(short))
	defer cancel()

	expect(t, outcome(a.Try(ctx, r)), "stopped: ")
}

func TestCredentialsAreRemovedFromAllOfAReply(t *testing.T) {
	t.Setenv("AGENT_PASSWORD", "plain words")

	known := "ghp_" + strings.Repeat("a1B2", 9)
	both := `\"$AGENT_PASSWORD ` + known + `\"`

	for _, script := range []string{
		`echo "{\"output\": ` + both + `, \"final_state\": [` + both + `], \"error\": ` + both +
			`, \"messages\": [{\"role\": \"user\", \"content\": ` + both + `}]}"`,
		`echo "` + both + `" >&2; exit 1`,
	} {
		spec := shell(script)
		spec.Env = []string{"AGENT_PASSWORD"}
		reply := mustTry(t, spec)

		all := reply.Failure.Detail + reply.Transcript + reply.FinalState
		if reply.Output != nil {
			all += *reply.Output
		}

		if strings.Contains(all, "plain words") || strings.Contains(all, known) || !strings.Contains(all, "[REDACTED:") {
			t.Errorf("the reply holds %s", all)
		}
	}
}

func TestACredentialOfDigitsLeavesJSONValid(t *testing.T) {
	t.Setenv("AGENT_PASSWORD", "12345678")

	spec := shell(`echo '{"output": "x", "final_state": ["12345678", 9123456789]}'`)
	spec.Env = []string{"AGENT_PASSWORD"}

	expect(t, mustTry(t, spec).FinalState, `["[REDACTED:token]",9123456789]`)
}

func TestATranscriptBecomesATrajectoryWithoutTheAgentsOwnVerdict(t *testing.T) {
	t.Parallel()

	reply := mustTry(t, shell(`echo '{"cost": 0.5, "transcript": {"reward": 1, "conversations": [`+
		`{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]}}'`))

	got, err := reply.Trajectory("id", request(t).Item)
	if err != nil {
		t.Fatal(err)
	}

	if got.Output != "Hello" || len(got.Messages) != 2 || *got.Cost != 0.5 || got.Outcome != "" || got.Reward != nil {
		t.Errorf("got %+v", got)
	}
}

func TestWhatComesOfAnEndpoint(t *testing.T) {
	t.Setenv("AGENT_TOKEN", "open-sesame")

	var followed atomic.Bool

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)

		switch path := r.URL.Path[1:]; path {
		case "echo":
			_, _ = io.WriteString(w, r.Method+" "+strconv.Itoa(len(r.Header.Get("Authorization")))+" "+string(body))
		case "elsewhere":
			followed.Store(true)
		case "slow":
			<-r.Context().Done()
		case "abort":
			panic(http.ErrAbortHandler)
		default:
			status, _ := strconv.Atoi(path)

			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "of open-sesame", status)
		}
	}))
	defer server.Close()

	spec := func(path string) arm.Spec {
		s := arm.Spec{URL: server.URL + "/" + path, TokenEnv: "AGENT_TOKEN"}
		if path == "slow" {
			s.Timeout = 5 * short
		}

		return s
	}

	for path, want := range map[string]string{
		"echo": `output POST 18 {"item_id":"a","input":"Is 1 < 2?","initial_state":{"n":1},"trial":2,"seed":7,` +
			`"trial_id":"t1"}`,
		"500":   "crash: the endpoint answered HTTP 500: of [REDACTED:token]",
		"abort": "crash: the connection broke off",
		"slow":  "timeout: ",
		"504":   "timeout: ",
		"429":   "skipped unanswered",
		"401":   "stopped: the endpoint answered HTTP 401",
		"404":   "stopped: the endpoint answered HTTP 404",
		"307":   "stopped: the endpoint answered HTTP 307, and no redirect is followed",
	} {
		expect(t, outcome(try(t, spec(path), "", nil)), want)
	}

	if followed.Load() {
		t.Error("a redirect was followed")
	}

	server.Close()
	expect(t, outcome(try(t, spec("echo"), "", nil)), "stopped: "+server.URL+"/echo cannot be reached")
}

func client(t *testing.T, config gateway.Config, handler gatewaytest.Handler) (*gateway.Client, *gatewaytest.Server) {
	t.Helper()

	server := gatewaytest.New(t, handler)
	config.Role, config.Model, config.BaseURL = "m", "small", server.URL
	c := gateway.New(config)
	t.Cleanup(c.Close)

	return c, server
}

func TestARoleIsAskedWithTheSeedAndCharged(t *testing.T) {
	t.Parallel()

	c, server := client(t, gateway.Config{Price: &prices.Price{Input: 1e6, Output: 2e6}},
		func(r gatewaytest.Request) gatewaytest.Reply {
			if r.Attempt == 0 {
				return gatewaytest.Fail(http.StatusServiceUnavailable, "busy")
			}

			return gatewaytest.Say("yes").Using(3, 4)
		})

	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "s.txt"), []byte("\ufeffSpeak\r\n{{ locale }}."), 0o666); err != nil {
		t.Fatal(err)
	}

	reply, err := try(t, arm.Spec{Role: "m", Prompt: "Q: {{ input }}", SystemFile: "s.txt"}, dir, c)
	expect(t, outcome(reply, err), `transcript {"messages":[{"role":"system","content":"Speak\nen."},`+
		`{"role":"user","content":"Q: Is 1 < 2?"},{"role":"assistant","content":"yes"}]}`)

	if seed := server.Requests()[1].Get("seed").Int(); seed != 7 || *reply.Cost != 3+2*4 || *reply.Retries != 1 {
		t.Errorf("the seed is %d, the cost %v and the retries %d", seed, *reply.Cost, *reply.Retries)
	}
}

func TestWhatComesOfARole(t *testing.T) {
	t.Parallel()

	priced := gateway.Config{Price: &prices.Price{Input: 1}, Retries: new(0)}

	for want, c := range map[string]struct {
		config gateway.Config
		reply  gatewaytest.Reply
		prompt string
	}{
		"truncated: ":         {priced, gatewaytest.CutOff("ye"), "x"},
		"refused: ":           {priced, gatewaytest.Refuse(), "x"},
		"skipped unanswered":  {priced, gatewaytest.Fail(http.StatusInternalServerError, ""), "x"},
		"skipped over_budget": {gateway.Config{MaxCalls: new(int64(0))}, gatewaytest.Say("x"), "x"},
		"skipped bad_prompt":  {priced, gatewaytest.Say("x"), "{{ note }}"},
		`stopped: model "m"`:  {priced, gatewaytest.Fail(http.StatusUnauthorized, "invalid_api_key"), "x"},

		`stopped: prompt: the column "expected_output" is part of`: {priced, gatewaytest.Say("x"), "{{ expected_output }}"},
	} {
		role, _ := client(t, c.config, gatewaytest.Always(c.reply))
		expect(t, outcome(try(t, arm.Spec{Role: "m", Prompt: c.prompt}, "", role)), want)
	}
}

func TestARoleThatTimesOutIsNotAskedAgainAndHasNoKnownCost(t *testing.T) {
	t.Parallel()

	c, server := client(t, gateway.Config{Price: &prices.Price{Input: 1}},
		gatewaytest.Always(gatewaytest.Say("late").After(time.Minute)))

	reply, err := try(t, arm.Spec{Role: "m", Prompt: "x", Timeout: 5 * short}, "", c)
	if expect(t, outcome(reply, err), "timeout: "); server.Count() != 1 || reply.Cost != nil {
		t.Errorf("%d requests were sent, at a cost of %v", server.Count(), reply.Cost)
	}
}

func TestMistakesInASpec(t *testing.T) {
	t.Parallel()

	for want, spec := range map[string]arm.Spec{
		"role: an arm has one of":                  {Role: "m", Prompt: "x", Command: []string{"a"}},
		`role: ` + "`models`" + ` has no role "n"`: {Role: "n", Prompt: "x"},
		"role: an arm with a `role` needs":         {Role: "m"},
		"prompt: `prompt` needs `role`":            {Command: []string{"a"}, Prompt: "x"},
		"url: `url` must start with":               {URL: "localhost:8000"},
		"url: `url` must hold no credentials":      {URL: "http://me:secret@localhost"},
		"token_env: `token_env` must be the name":  {URL: "http://localhost", TokenEnv: "sk-abc"},
		`columns: the column "Expected_calls" is`:  {URL: "http://localhost", Columns: []string{"Expected_calls"}},
		"request_args: `request_args`: the field":  {Role: "m", Prompt: "x", Args: specs.JSON{Text: `{"stream": true}`}},
	} {
		mistakes := spec.Check(map[string]specs.Model{"m": {}})
		if len(mistakes) != 1 {
			t.Fatalf("for %s: %v", want, mistakes)
		}

		expect(t, mistakes[0].Key+": "+mistakes[0].Message, want)
	}
}

func TestWhatAMachineLacksIsFoundBeforeAnyTrial(t *testing.T) {
	t.Parallel()

	for want, spec := range map[string]arm.Spec{
		`no program "/no/agent"`:        {Command: []string{"/no/agent"}},
		`no program "sh agent.sh"`:      {Command: []string{"sh agent.sh"}},
		"the variable NOT_SET is not":   {Command: []string{"sh"}, Env: []string{"NOT_SET"}},
		"the variable NO_TOKEN is not":  {URL: "http://localhost", TokenEnv: "NO_TOKEN"},
		`the items have no column "lo"`: {Command: []string{"sh"}, Columns: []string{"lo"}},
	} {
		_, err := arm.Open(&spec, arm.Setting{Dir: t.TempDir(), Items: request(t).Item.Rows.Schema()})
		expect(t, outcome(nil, err), "stopped: "+want)
	}
}
