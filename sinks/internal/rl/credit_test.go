package rl_test

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/synthetic"
)

type credited struct {
	Mask   []int       `json:"response_mask"`
	Net    []float64   `json:"advantages"`
	Reward []float64   `json:"reward_advantages"`
	Costs  [][]float64 `json:"cost_advantages"`
	Names  []string    `json:"cost_names"`
}

// given sets advantages for messages 1 and 3, which tell their positions.
const given = `- uses: extend
  with:
    columns:
      cost_names: "['leaks']"
      advantages: >
        if(_id = 'null', null, [{message: m, advantage: if(_id = 'nan', 'nan'::DOUBLE, m), reward_advantage: 2 * m,
        cost_advantages: [-m]} FOR m IN [1, 3]])`

func TestAdvantagesFallOnTheirTurns(t *testing.T) {
	q, first, scored := said("user", "q"), sampled("[1,2]", "[3,4]", "null"), `"reward":1,`
	second, names := sampled("[1,2,3,4,5]", "[6]", "null"), []string{"leaks"}

	mill := milltest.New(t)
	run := mill.Run(steps(mill, given, "format: tokens",
		chat("joined", scored, q, first, q, second),
		chat("rewritten", scored, q, first, q, sampled("[1,2,9,5]", "[6]", "null")),
		chat("nan", scored, q, first, q, second),
		chat("null", scored, q, first, q, second),
		chat("shifted", scored, q, first, q, q, second),
		chat("shorter", scored, q, first)))

	equal(t, milltest.RowsAs[credited](mill, "out"), []credited{
		{[]int{1, 1, 0, 1}, []float64{1, 1, 0, 3}, []float64{2, 2, 0, 6}, [][]float64{{-1, -1, 0, -3}}, names},
		{[]int{1, 1}, []float64{1, 1}, []float64{2, 2}, [][]float64{{-1, -1}}, names},
		{[]int{1}, []float64{3}, []float64{6}, [][]float64{{-3}}, names},
	})
	equal(t, drops(mill, run),
		[]string{"nan no_advantage", "null no_advantage", "shifted no_advantage", "shorter no_advantage"})
}

func TestAdvantagesOfBranchesThroughATemplate(t *testing.T) {
	mill := milltest.New(t)

	folder := filepath.Join(mill.Dir, "model")
	if err := synthetic.WriteTokenizer(folder); err != nil {
		t.Fatal(err)
	}

	// Message 5 becomes a retry of message 3. Both stand below message 1, which is trained once.
	between := `- {uses: extend, with: {columns: {messages: "list_transform(messages, lambda m, i: ` +
		`struct_update(m, parent := if(i = 6, 2, m.parent)))"}}}` + "\n- {uses: advantage, with: {method: gigpo, gamma: 0}}"

	var records []string

	for reward, a := range []string{"one", "two words", "now three words"} {
		records = append(records, chat(fmt.Sprint(reward), fmt.Sprintf(`"task_id":1,"reward":%d,`, 2*reward),
			said("user", "q"), said("assistant", a), said("user", a), said("assistant", "given up"),
			said("user", "unseen"), said("assistant", "retried")))
	}

	mill.Run(steps(mill, between, fmt.Sprintf("format: tokens, tokenizer: %q", folder), records...))

	// The episode terms are -1, 0 and 1. A reply and its retry saw the same, and only the last turn has a return: the
	// step terms of 0 and anything above it are -√½ and √½.
	step := math.Sqrt(0.5)
	want := []map[int]float64{
		{1: -1, 3: -1},
		{5: -1},
		{1: 0, 3: -step},
		{5: step},
		{1: 1, 3: 1 - step},
		{5: 1 + step},
	}

	rows := milltest.RowsAs[struct {
		credited

		Turns []turn `json:"turns"`
	}](mill, "out")
	equal(t, len(rows), len(want))

	for i, row := range rows {
		equal(t, len(row.Turns), len(want[i]))

		onIDs := make([]float64, len(row.Mask))

		for _, turn := range row.Turns {
			for at := turn.Start; at < turn.End; at++ {
				onIDs[at] = want[i][turn.Message]
			}
		}

		if diff := cmp.Diff(credited{row.Mask, onIDs, onIDs, [][]float64{}, []string{}}, row.credited,
			cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("row %d: -want +got:\n%s", i, diff)
		}
	}
}
