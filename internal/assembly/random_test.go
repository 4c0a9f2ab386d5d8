package assembly_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/assembly"
	"github.com/rowmill/rowmill/internal/rounds"
	"github.com/rowmill/rowmill/internal/spantest"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// jumble returns spans of two traces that make no sense: any parents, few names and ids, and any pieces of history.
func jumble(random *rand.Rand) (spans []spantest.Span) {
	const count = 14

	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	call := func() spantest.Message { return called(pick("a", "b", ""), pick("f", "g"), pick("{}", `{"n":1}`)) }
	message := func() spantest.Message {
		return []spantest.Message{rules, ask, bye, call(), returned(pick("a", "b", ""), "done")}[random.IntN(5)]
	}

	for number := 1; number <= count; number++ {
		trace, seen := 1+random.IntN(2), make(history, random.IntN(4))
		for i := range seen {
			seen[i] = message()
		}

		s := []spantest.Span{
			genAI.Chat(trace, number, seen, call()), genAI.Chat(trace, number, seen, bye),
			genAI.Tool(trace, number, call().Calls[0], "done"),
			root(trace, attributes{"gen_ai.agent.name": pick("x", "y"), "reward": pick("", "0", "1")}),
			plain(trace, number, attributes{"approval.id": pick("", "1")}),
		}[random.IntN(5)]

		s.Number, s.Parent, s.Scope, s.Seconds = number, random.IntN(count+2), pick("p", "q"), random.IntN(4)
		spans = append(spans, s.With(attributes{
			"task_id": "t", "session.id": "s", "gen_ai.usage.input_tokens": strconv.Itoa(100 + 10*random.IntN(3)),
		}))
	}

	return spans
}

func TestAnyJumbleGivesTheSameInAnyOrderAndTheSameCallsAtEveryGranularity(t *testing.T) {
	byID := func(a, b *trajectory.Trajectory) int { return strings.Compare(a.ID, b.ID) }

	for seed := range uint64(rounds.Of(200)) {
		random := rand.New(rand.NewPCG(seed, 1))
		spans, counts := jumble(random), []int64{}

		for _, granularity := range []string{assembly.TaskRun, assembly.Session, assembly.AgentPath} {
			first := assembleBy(t, granularity, spans...)
			random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })

			equal(t, slices.SortedFunc(slices.Values(assembleBy(t, granularity, spans...)), byID),
				slices.SortedFunc(slices.Values(first), byID))

			var calls int64

			for _, built := range first {
				if samples(t, built); built.ModelCalls != nil {
					calls += *built.ModelCalls
				}
			}

			counts = append(counts, calls)
		}

		if equal(t, len(slices.Compact(counts)), 1); t.Failed() {
			t.Fatal("with seed", seed)
		}
	}
}
