package rl_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/synthetic"
)

type rollout struct {
	ID       string    `json:"trajectory_id"`
	Task     string    `json:"task_id"`
	Prompt   []int     `json:"prompt_ids"`
	Response []int     `json:"response_ids"`
	Mask     []int     `json:"response_mask"`
	Logprobs []float64 `json:"rollout_log_probs"`
	Reward   float64   `json:"reward"`
	Turns    []turn    `json:"turns"`
	Index    int       `json:"sample_index"`
	Count    int       `json:"sample_count"`
}

type turn struct{ Message, Start, End int }

func sampled(prompt, ids, logprobs string) string {
	return fmt.Sprintf(`{"role":"assistant","content":"a","prompt_token_ids":%s,"token_ids":%s,"logprobs":%s}`,
		prompt, ids, logprobs)
}

func TestRecordedRuns(t *testing.T) {
	q, first := said("user", "q"), sampled("[1,2]", "[3,4]", "[-0.5,-1]")

	mill := milltest.New(t)
	run := mill.Run(steps(mill, "", "format: tokens",
		chat("joined", `"task_id":"t","reward":-2,`, q, first, q, sampled("[1,2,3,4,5]", "[6]", "[-0.25]")),
		chat("rewritten", `"reward":0,`, q, first, q, sampled("[1,2,9,5]", "[6]", "[-0.25]")),
		chat("half", `"outcome":"accepted","outcome_source":"human",`, q, first, q, sampled("[1,2,3,4,5]", "[6]", "null")),
		chat("unscored", "", q, first)))

	joined := []turn{{1, 0, 2}, {3, 3, 4}}

	equal(t, milltest.RowsAs[rollout](mill, "out"), []rollout{
		{"joined", "t", []int{1, 2}, []int{3, 4, 5, 6}, []int{1, 1, 0, 1}, []float64{-0.5, -1, 0, -0.25}, -2, joined, 0, 1},
		{"rewritten", "", []int{1, 2}, []int{3, 4}, []int{1, 1}, []float64{-0.5, -1}, 0, []turn{{1, 0, 2}}, 0, 2},
		{"rewritten", "", []int{1, 2, 9, 5}, []int{6}, []int{1}, []float64{-0.25}, 0, []turn{{3, 0, 1}}, 1, 2},
		{"half", "", []int{1, 2}, []int{3, 4, 5, 6}, []int{1, 1, 0, 1}, nil, 1, joined, 0, 1},
	})
	equal(t, drops(mill, run), []string{"unscored no_reward"})
	equal(t, strings.Contains(fmt.Sprint(run.Warnings), "only some replies have log-probs (rows: 1)"), true)
}

func TestFailedCallsAreSampledToo(t *testing.T) {
	mill := milltest.New(t)

	folder := filepath.Join(mill.Dir, "model")
	if err := synthetic.WriteTokenizer(folder); err != nil {
		t.Fatal(err)
	}

	mill.Run(steps(mill, "", fmt.Sprintf("format: tokens, tokenizer: %q, reward: -model_calls", folder),
		chat("a", "", said("user", "q"), `{"role":"assistant","function_call":{"name":"f"}}`, said("tool", "Error"),
			`{"role":"assistant","content":"sorry","logprobs":[-1]}`)))

	rows := milltest.RowsAs[rollout](mill, "out")
	equal(t, len(rows), 1)

	row := rows[0]
	equal(t, []any{row.Reward, row.Logprobs, len(row.Turns)}, []any{-2.0, []float64(nil), 2})
	equal(t, len(row.Mask), len(row.Response))
	equal(t, row.Turns[0].End < row.Turns[1].Start, true)
}

func TestRecordedIDsGoWithACredentialInTheToolsFile(t *testing.T) {
	for description, want := range map[string]int{"plain": 1, "AKIA" + "ABCDEFGHIJKLMNOP": 0} {
		mill := milltest.New(t)
		tools := mill.Write("t.json", fmt.Sprintf(`[{"name":"f","description":%q}]`, description))
		mill.Run(steps(mill, "", "format: tokens, tools: "+tools,
			chat("a", `"reward":1,`, said("user", "q"), sampled("[1,2]", "[3]", "[-1]"))))

		equal(t, len(mill.Rows("out")), want)
	}
}
