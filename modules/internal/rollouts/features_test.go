package rollouts_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestANewTaskLooksLikeAFirstStep(t *testing.T) {
	t.Parallel()

	const task = "Please refund my café order B123"

	// An accent may be typed as a mark of its own.
	asked := strings.ReplaceAll(task, "é", "e\u0301")

	mill := milltest.New(t)
	run, _ := mill.Through([]row{{"k": "a", "question": asked}, {"k": "b"}}, `- {uses: features, with: {text: question}}`)

	check(t, map[string]string{"b": "no_task"}, reasons(mill.Drops(run)))

	chats := []row{chat("a", 1, row{"role": "system", "content": "Be kind"}, user(task), says("Done"))}

	for _, with := range []string{"per: message", "per: trajectory, action: 0"} {
		logged, _ := cut(t, chats, "- {uses: rollouts, with: {logprob: -1, "+with+"}}")
		check(t, column(logged, "obs"), column(mill, "obs"))
	}
}

func TestARunInProgressLooksLikeItsNextStep(t *testing.T) {
	t.Parallel()

	messages := []row{user("Go"), calls("find"), result("Error: busy"), says("Again?"), user("Yes"), calls("find")}

	logged, _ := cut(t, []row{chat("a", 1, messages...)}, `- {uses: rollouts, with: {logprob: -1, obs_size: 32}}`)
	running, _ := cut(t, []row{
		chat("a", nil, messages[:1]...), chat("b", nil, messages[:3]...), chat("c", nil, messages[:5]...),
	}, `- {uses: features, with: {in_progress: true, obs_size: 32}}`)

	check(t, column(logged, "obs"), column(running, "obs"))
}

func TestFeatureMistakes(t *testing.T) {
	t.Parallel()

	checkRefused(t, map[string]string{
		`- {uses: features}`: "needs either",
		`- {uses: features, with: {text: k, in_progress: true}}`: "needs either",
		`- {uses: features, with: {in_progress: true}}`:          "no tree of `messages`",
	})
}
