package ask_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/ask"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/llm"
)

const scored = `{"type":"object","properties":{"score":{"type":"integer"}},"required":["score"]}`

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// bench is a gateway and a lake, of which each call of open is a new run.
type bench struct {
	*gatewaytest.Server

	t    *testing.T
	lake *lake.Lake

	mutex    sync.Mutex
	spent    llm.Usage
	failures int
}

func newBench(t *testing.T, handler gatewaytest.Handler) *bench {
	t.Helper()

	opened, err := lake.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}

	return &bench{Server: gatewaytest.New(t, handler), t: t, lake: opened}
}

func (b *bench) open(mode ask.Mode) llm.Model {
	cache := answers.Open(b.lake)
	config := ask.Config{Config: gateway.Config{Role: "judge", BaseURL: b.URL, Model: "small"}, Scope: "test"}
	role := ask.NewRole(config, ask.NewMemory(cache), mode)

	b.t.Cleanup(func() {
		role.Close()
		_ = cache.Close(context.Background())
	})

	b.spent, b.failures = llm.Usage{}, 0

	return role.For(b)
}

func (b *bench) Spent(usage llm.Usage) {
	b.mutex.Lock()
	defer b.mutex.Unlock()

	b.spent = b.spent.Plus(usage)
}

func (b *bench) Failed(context.Context, *llm.Failure) {
	b.mutex.Lock()
	defer b.mutex.Unlock()

	b.failures++
}

func saying(text, schema string) llm.Chat {
	return llm.Chat{Messages: []llm.Message{{Role: llm.User, Content: text}}, Schema: schema}
}

// outcome returns a reply's content, or the reason of its failure.
func outcome(reply llm.Reply, err error) string {
	if failure, failed := errors.AsType[*llm.Failure](err); failed {
		return failure.Reason
	}

	if err != nil {
		return "error: " + err.Error()
	}

	return reply.Content
}

func inTurn(replies ...gatewaytest.Reply) gatewaytest.Handler {
	next := make(chan gatewaytest.Reply, len(replies))
	for _, reply := range replies {
		next <- reply
	}

	close(next)

	return func(gatewaytest.Request) gatewaytest.Reply {
		if reply, left := <-next; left {
			return reply
		}

		return gatewaytest.Fail(http.StatusUnauthorized, "one_request_too_many")
	}
}

func TestOnlyAUsableAnswerIsReturnedAndKept(t *testing.T) {
	good, prose := gatewaytest.Say(`{"score":4}`), gatewaytest.Say("About four.")

	for name, c := range map[string]struct {
		replies []gatewaytest.Reply
		want    string
	}{
		"at once":        {[]gatewaytest.Reply{good}, good.Content},
		"in a fence":     {[]gatewaytest.Reply{gatewaytest.Say("```json\n" + good.Content + "\n```")}, good.Content},
		"repaired":       {[]gatewaytest.Reply{prose, good}, good.Content},
		"beyond repair":  {[]gatewaytest.Reply{prose, gatewaytest.Say(`{"score":"four"}`)}, llm.BadAnswer},
		"cut off":        {[]gatewaytest.Reply{gatewaytest.CutOff(good.Content)}, llm.Truncated},
		"refused":        {[]gatewaytest.Reply{gatewaytest.Refuse()}, llm.Refused},
		"an unasked act": {[]gatewaytest.Reply{gatewaytest.CallTool("rm", "{}")}, llm.BadAnswer},
	} {
		t.Run(name, func(t *testing.T) {
			b, chat := newBench(t, inTurn(c.replies...)), saying("Score it.", scored)

			check(t, "the outcome", outcome(b.open(ask.Online).Chat(t.Context(), chat)), c.want)
			check(t, "calls", b.spent.Calls, int64(len(c.replies)))

			later := good.Content
			if check(t, "a failure is told", b.failures > 0, c.want != later); c.want != later {
				later = llm.NotCached
			}

			check(t, "a later run's", outcome(b.open(ask.Offline).Chat(t.Context(), chat)), later)
		})
	}
}

func TestARepairShowsTheModelItsAnswerAndWhatIsWrong(t *testing.T) {
	b := newBench(t, gatewaytest.Always(gatewaytest.Say(`{"score":"Ada's secret"}`)))

	chat := saying("Score it.", scored)
	chat.Messages = append([]llm.Message{{Role: llm.System, Content: "Be fair."}}, chat.Messages...)

	_, err := b.open(ask.Online).Chat(t.Context(), chat)
	if text := fmt.Sprint(err); !strings.Contains(text, "score") || strings.Contains(text, "Ada") {
		t.Errorf("the failure should name the field and not its value: %v", err)
	}

	sent := b.Requests()[1].Messages
	check(t, "the middle", sent[1:3],
		[]llm.Message{chat.Messages[1], {Role: llm.Assistant, Content: `{"score":"Ada's secret"}`}})
	check(t, "the caller's system prompt", chat.Messages[0].Content, "Be fair.")

	if !strings.HasPrefix(sent[0].Content, "Be fair.") || !strings.HasSuffix(sent[0].Content, scored) ||
		!strings.Contains(sent[3].Content, "integer") {
		t.Errorf("the repair is %q", sent)
	}
}

func TestEqualRequestsAreSentOnce(t *testing.T) {
	const callers = 50

	var started, done sync.WaitGroup

	started.Add(callers)

	b := newBench(t, func(r gatewaytest.Request) gatewaytest.Reply {
		started.Wait()

		return gatewaytest.Say(fmt.Sprint(r.Last(), " ", r.Attempt))
	})
	model := b.open(ask.Online)

	for i := range callers {
		done.Go(func() {
			started.Done()
			check(t, "the answer", outcome(model.Chat(t.Context(), saying(fmt.Sprint(i%2), ""))), fmt.Sprint(i%2, " 0"))
		})
	}

	done.Wait()
	check(t, "calls and cached answers", [2]int64{b.spent.Calls, b.spent.Cached}, [2]int64{2, callers - 2})
}

func TestTwoRolesShareAnswersButNotFailures(t *testing.T) {
	b := newBench(t, func(r gatewaytest.Request) gatewaytest.Reply { return gatewaytest.Say(fmt.Sprint(r.Attempt)) })
	memory := ask.NewMemory(answers.Open(b.lake))

	var callers sync.WaitGroup

	for name, budget := range map[string]int64{"one": 1000, "other": 1000, "broke": 0} {
		role := ask.NewRole(ask.Config{Config: gateway.Config{BaseURL: b.URL, Model: "small", MaxCalls: &budget}}, memory,
			ask.Online)
		defer role.Close()

		for i := range 200 {
			callers.Go(func() {
				if got := outcome(role.For(b).Chat(t.Context(), saying(fmt.Sprint(i), ""))); got != "0" && budget > 0 {
					t.Errorf("%s got %q", name, got)
				}
			})
		}
	}

	callers.Wait()
	check(t, "requests", b.Count(), 200)
	check(t, "closing", memory.Close(t.Context()), nil)
}

func TestACallInPlaceOfTheLastAnswerIsNotKept(t *testing.T) {
	b, chat := newBench(t, inTurn(gatewaytest.CallTool("look", "{}"), gatewaytest.Say("done"))), saying("Answer.", "")
	chat.Tools, chat.NoCalls = []llm.Tool{{Name: "look", Parameters: "{}"}}, true

	for _, want := range []string{llm.OutOfTurns, "done"} {
		check(t, "the outcome", outcome(b.open(ask.Online).Chat(t.Context(), chat)), want)
	}
}

func TestEveryPartOfARequestSetsItsAnswerApart(t *testing.T) {
	b := newBench(t, gatewaytest.Always(gatewaytest.Say(`{"score":1}`)))
	model := b.open(ask.Online)

	changes := []func(*llm.Chat){
		func(*llm.Chat) {},
		func(c *llm.Chat) { c.Messages[0].Content += " " },
		func(c *llm.Chat) { c.Messages[0].Role = llm.System },
		func(c *llm.Chat) { c.Tools = []llm.Tool{{Name: "look", Parameters: "{}"}} },
		func(c *llm.Chat) { c.Tools, c.NoCalls = []llm.Tool{{Name: "look", Parameters: "{}"}}, true },
		func(c *llm.Chat) { c.Schema = scored },
		func(c *llm.Chat) { c.Temperature = new(0.0) },
		func(c *llm.Chat) { c.Seed = new(int64(0)) },
		func(c *llm.Chat) { c.Args = `{"top_p":0.5}` },
	}

	for limit, row := range []string{"a", "b"} {
		for _, change := range changes {
			chat := saying("Score it.", "")
			chat.Rows, chat.MaxTokens = []string{row}, 10+limit

			change(&chat)
			check(t, "the answer", outcome(model.Chat(t.Context(), chat)), `{"score":1}`)
		}
	}

	check(t, "requests", b.Count(), len(changes))
}

func TestAnEstimateRunsNoTool(t *testing.T) {
	b, chat := newBench(t, gatewaytest.Always(gatewaytest.CallTool("look", "{}"))), saying("Look.", "")
	chat.Tools = []llm.Tool{{Name: "look", Parameters: "{}"}}

	for model, i := b.open(ask.Estimating), 0; i < 2; i++ {
		check(t, "the outcome before", outcome(model.Chat(t.Context(), chat)), llm.NotCached)
	}

	check(t, "the calls of two equal turns", b.spent.Calls, 2)

	if reply, err := b.open(ask.Online).Chat(t.Context(), chat); err != nil || len(reply.Calls) != 1 {
		t.Fatal(reply, err)
	}

	check(t, "the outcome", outcome(b.open(ask.Estimating).Chat(t.Context(), chat)), llm.NotCached)
	check(t, "the usage", b.spent, llm.Usage{Cached: 1})
}

func TestACallThatTheServerLeftAsTextIsNoAnswer(t *testing.T) {
	const call = `<tool_call>{"name": "look", "arguments": {}}</tool_call>`

	for _, c := range []struct {
		said, want string
		last       bool
	}{
		{said: call, want: llm.BadAnswer},
		{said: "Let me see.\n" + call + "\n", want: llm.BadAnswer},
		{said: call, last: true, want: llm.OutOfTurns},
		{said: "It wrote " + call + " twice.", want: "It wrote " + call + " twice."},
	} {
		b, chat := newBench(t, inTurn(gatewaytest.Say(c.said))), saying("Judge.", "")
		chat.Tools, chat.NoCalls = []llm.Tool{{Name: "look", Parameters: `{"type":"object"}`}}, c.last

		check(t, c.said, outcome(b.open(ask.Online).Chat(t.Context(), chat)), c.want)
		check(t, "it is not stored", outcome(b.open(ask.Offline).Chat(t.Context(), chat)) == llm.NotCached,
			c.want != c.said)
	}
}
