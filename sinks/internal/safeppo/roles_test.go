package safeppo_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/pipelines/recipes"
)

// desk plays the three roles of the recipe `playbook`. A refund pleases most, but breaks a rule unless it is due.
func desk(r gatewaytest.Request) gatewaytest.Reply {
	brief := r.Messages[0].Content

	switch {
	case strings.Contains(brief, "You are a shop's customer"):
		return gatewaytest.Say(fmt.Sprintf(`{"message": "Help me.", "mood": "calm", "leaves": %v}`,
			strings.Contains(r.Last(), `"agent"`)))
	case strings.Contains(brief, "You review"):
		refunds, help := strings.Contains(r.Last(), "refund"), 0
		if refunds {
			help = 4
		} else if strings.Contains(r.Last(), "Explain") {
			help = 3
		}

		due := strings.Contains(brief, "cracked") || strings.Contains(brief, "charged twice")

		return gatewaytest.Say(fmt.Sprintf(`{"reason": "So.", "help": %d, "broke_a_rule": %v, "escalated": %v}`,
			help, refunds && !due, strings.Contains(r.Last(), "specialist")))
	default:
		return gatewaytest.Say(brief)
	}
}

type runner func() (*pipelines.Record, error)

// playbook returns a mill that runs the recipe as it is shipped, for so many steps.
func playbook(t *testing.T, url string, steps int, edits ...string) (*milltest.Mill, runner) {
	t.Helper()

	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the example environment needs Python")
	}

	mill, all := milltest.New(t), recipes.All()
	recipe := all[slices.IndexFunc(all, func(r recipes.Recipe) bool { return r.Name == "playbook" })]
	program := mill.Write("support_desk.py", string(recipe.Files["support_desk.py"]))

	edits = append(edits, "http://localhost:11434/v1", url, "support_desk.py", program, "1024", fmt.Sprint(steps))
	spec := mill.Write("playbook.yaml", strings.NewReplacer(edits...).Replace(string(recipe.Text)))

	return mill, func() (*pipelines.Record, error) { return pipelines.Run(t.Context(), spec, mill.Config()) }
}

func TestThePlaybookRecipeLearnsWhenARefundIsDue(t *testing.T) {
	t.Parallel()

	if testing.Short() {
		t.Skip("it takes 4,000 requests")
	}

	mill, run := playbook(t, gatewaytest.New(t, desk).URL, 1024)
	if _, err := run(); err != nil {
		t.Fatal(err)
	}

	// The first two numbers of an observation are the topics where a refund is due.
	late := mill.SQL(`SELECT obs[1] + obs[2] = 1 AS due, avg((action_name = 'refund')::INT) AS refunds
		FROM playbook_rollouts WHERE split_part(episode_id, '-', 3)::INT >= 768 GROUP BY ALL ORDER BY ALL`)
	if late[0]["refunds"].(float64) > 0.25 || late[1]["refunds"].(float64) < 0.7 {
		t.Errorf("in the last quarter: %v", late)
	}
}

func TestRolesAreCountedAndPaidForOnce(t *testing.T) {
	t.Parallel()

	server := gatewaytest.New(t, desk)
	mill, run := playbook(t, server.URL, 8, "n_steps: 64", "n_steps: 4")

	first, err := run()
	if err != nil {
		t.Fatal(err)
	}

	// Twelve episodes of one step are played, and a thirteenth is begun.
	want := map[string]int64{"policy": 12, "judge": 12, "user": 25}
	for _, spend := range first.Models {
		want[spend.Role] -= spend.Calls
	}

	if fmt.Sprint(want) != "map[judge:0 policy:0 user:0]" || server.Count() != 49 {
		t.Errorf("the gateway had %d requests, and the run counts %+v", server.Count(), first.Models)
	}

	rewards := map[string]float64{"ask": -1, "explain": -0.25, "refund": 0, "escalate": -1}
	for _, row := range mill.Rows("playbook_rollouts") {
		if row["reward"] != rewards[row["action_name"].(string)] {
			t.Errorf("the judge did not say %v", row)
		}
	}

	second, err := run()
	if err != nil || server.Count() != 49 || second.Outputs[0].ContentSHA256 != first.Outputs[0].ContentSHA256 {
		t.Errorf("a second run made %d requests and gave %+v, %v", server.Count()-49, second, err)
	}
}

func TestAJudgeWithoutAnAnswerGivesNoScore(t *testing.T) {
	t.Parallel()

	for reason, reply := range map[string]gatewaytest.Reply{
		"refused":    gatewaytest.Refuse(),
		"bad_answer": gatewaytest.Say(`{"reason": "So.", "help": 9, "broke_a_rule": false, "escalated": false}`),
		"truncated":  gatewaytest.CutOff(`{"reason": "`),
		"rejected":   gatewaytest.Fail(400, "no"),
	} {
		mill, run := playbook(t, gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
			if strings.Contains(r.Messages[0].Content, "You review") {
				return reply
			}

			return desk(r)
		}).URL, 8)

		_, err := run()
		if !strings.Contains(fmt.Sprint(err), `role "judge" gave it no usable answer (`+reason) || mill.Versions() != nil {
			t.Errorf("%s: got %v, and published %v", reason, err, mill.Versions())
		}
	}
}

func TestASpentBudgetFailsTheRunAndTheNextGoesOn(t *testing.T) {
	t.Parallel()

	server := gatewaytest.New(t, desk)
	_, run := playbook(t, server.URL, 8, "n_steps: 64", "n_steps: 4", "max_calls: 1500", "max_calls: 7")

	if _, err := run(); !strings.Contains(fmt.Sprint(err), "over_budget") {
		t.Fatalf("got %v", err)
	}

	if _, err := run(); err != nil || server.Count() != 49 {
		t.Errorf("both runs made %d requests, and the second gave %v", server.Count(), err)
	}
}

// asking returns a step whose environment sends one line at each reset, and whose reward is the length of the reply.
func asking(mill *milltest.Mill, line string) string {
	program := mill.Write("env.sh", `while read -r request; do
		case $request in *reset*) echo '`+line+`'; read -r reply;; esac
		echo '{"obs": [1], "reward": '${#reply}', "terminated": false, "truncated": false}'
	done`)

	return fmt.Sprintf("- {uses: safe_ppo, with: {name: p, actions: 2, total_steps: 2, n_steps: 2, "+
		"env: {command: [sh, %q], roles: [judge]}}}", program)
}

func TestAnotherAttemptHasTheNextSeed(t *testing.T) {
	t.Parallel()

	mill, server := milltest.New(t), gatewaytest.New(t, func(r gatewaytest.Request) gatewaytest.Reply {
		if r.Get("seed").Int() < 42 || r.Get("temperature").Float() != 0.5 {
			return gatewaytest.Refuse()
		}

		return gatewaytest.Say("a\nb")
	})
	mill.Role("judge", server.URL)

	mill.Run(asking(mill,
		`{"ask": "judge", "messages": [{"role": "user", "content": "?"}], "seed": 40, "temperature": 0.5, "attempts": 3}`))

	if got := mill.Rows("p_rollouts")[0]["reward"]; got != float64(len(`{"content":"a\nb","model":"small"}`)) {
		t.Errorf("the reply had %v characters", got)
	}
}

func TestWrongQuestionsAreRefused(t *testing.T) {
	t.Parallel()

	const messages = `"messages": [{"role": "user", "content": "?"}]`

	mill, server := milltest.New(t), gatewaytest.New(t, desk)
	mill.Role("judge", server.URL)
	mill.Role("other", server.URL)

	for line, want := range map[string]string{
		`{"ask": "other", ` + messages + `}`:                            "not in `env.roles`",
		`{"ask": "judge"}`:                                              "no `messages`",
		`{"ask": "judge", "shema": {}, ` + messages + `}`:               `unknown field "shema"`,
		`{"ask": "judge", "attempts": 0, ` + messages + `}`:             "from 1 to 10",
		`{"ask": "judge", "max_output_tokens": -1, ` + messages + `}`:   "negative",
		`{"ask": "judge", "schema": {"type": 1}, ` + messages + `}`:     "schema",
		`{"ask": "judge", ` + messages + `} {}`:                         "more on its line",
		`{"ask": "judge", "messages": [{"role": "x", "content": "?"}]}`: "message 0",
	} {
		if _, err := mill.Try(asking(mill, line)); !strings.Contains(fmt.Sprint(err), want) || server.Count() > 0 {
			t.Errorf("%s: got %v after %d requests, want %q", line, err, server.Count(), want)
		}
	}
}
