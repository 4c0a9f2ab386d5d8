package trajectory_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// randomRun plays an agent that calls tools, retries, goes back and compacts. It returns the model calls, and for
// each message that should be trained, its context and itself on one line.
func randomRun(random *rand.Rand) (made []turns, want []string) {
	contexts := []turns{{user("start")}}

	for i := range 1 + random.IntN(25) {
		context := contexts[len(contexts)-1]

		switch random.IntN(6) {
		case 0:
			context = contexts[random.IntN(len(contexts))]
		case 1:
			context = turns{user(fmt.Sprint("summary", random.IntN(2)))}
		}

		wrote, reply := assistant(fmt.Sprint("text", i)), user(fmt.Sprint("reply", random.IntN(2)))
		if random.IntN(2) == 0 {
			wrote.Calls = []trajectory.Call{{ID: "same", Name: "f", Arguments: "{}"}}
			reply = result("same", []string{"fine", "Error: no"}[random.IntN(2)])
		}

		call := slices.Concat(context, turns{wrote})
		next := slices.Concat(call, turns{reply})
		made, contexts = append(made, call), append(contexts, next)

		if !strings.HasPrefix(reply.Content, "Error") {
			want = append(want, line(call))
		}

		// The model sees every result.
		if reply.Role == "tool" {
			seen := slices.Concat(next, turns{assistant(fmt.Sprint("seen", i))})
			made, want = append(made, seen), append(want, line(seen))
		}
	}

	return made, want
}

func line(all turns) (text string) {
	for _, turn := range all {
		text += turn.Content + "/"
	}

	return text
}

func TestEachMessageIsTrainedOnceAfterItsContextInTheFewestSamples(t *testing.T) {
	for seed := range uint64(300) {
		made, want := randomRun(rand.New(rand.NewPCG(seed, 1)))

		samples, _, err := traced(made...).Samples(trajectory.Loss{})
		if err != nil {
			t.Fatal(err)
		}

		var got []string

		for _, sample := range samples {
			var seen turns

			for _, m := range sample.Messages {
				if seen = append(seen, user(m.Content)); m.Trained {
					got = append(got, line(seen))
				}
			}
		}

		// A line that no other one continues cannot share a sample with another such line.
		fewest := 0

		for _, text := range want {
			if !slices.ContainsFunc(want, func(other string) bool { return other != text && strings.HasPrefix(other, text) }) {
				fewest++
			}
		}

		equal(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		equal(t, len(samples), fewest)
	}
}

func TestMessagesThatAreNoTreeAreRefused(t *testing.T) {
	built := saved(user("q"), assistant("a"), user("q"), assistant("b"))
	built.Messages = built.Messages[1:]

	if _, _, err := built.Samples(trajectory.Loss{}); !errors.Is(err, trajectory.ErrNoTree) {
		t.Errorf("got %v", err)
	}
}

func TestTheRuleOfLossPicksTheMessages(t *testing.T) {
	call := assistant("")
	call.Calls = []trajectory.Call{{ID: "a", Name: "f", Arguments: "{}"}}

	built := saved(user("q"), call, result("a", "Error: no"), assistant("cut"), user("q"), assistant("whole"),
		user("q"), assistant("after a gap"))
	built.Messages[3].Unfinished, built.Messages[6].Incomplete = true, true

	notFive := func(position int) bool { return position != 5 }

	for _, c := range []struct {
		loss      trajectory.Loss
		trained   []int
		notPassed int
	}{
		{trajectory.Loss{}, []int{5}, 0},
		{trajectory.Loss{Sampled: true}, []int{1, 3, 5}, 0},
		{trajectory.Loss{Sampled: true, Passed: notFive}, []int{1, 3}, 1},
		{trajectory.Loss{Passed: func(int) bool { return false }}, nil, 1},
	} {
		samples, hindered, err := built.Samples(c.loss)
		if err != nil {
			t.Fatal(err)
		}

		var trained []int

		for _, sample := range samples {
			for _, m := range sample.Messages {
				if m.Trained {
					trained = append(trained, m.Position)
				}
			}
		}

		equal(t, trained, c.trained)
		equal(t, hindered[trajectory.NotPassed], c.notPassed)
	}
}
