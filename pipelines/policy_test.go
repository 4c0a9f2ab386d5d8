package pipelines_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/milltest"
)

// Lakes keep policies for good. This one is built from docs/format.md alone, and every release must read it.

const (
	policyHeader = `{"__metadata__": {"rowmill_policy": "%d"},
"0.weight": {"dtype": "F32", "shape": [64, 2], "data_offsets": [0, 512]},
"0.bias": {"dtype": "F32", "shape": [64], "data_offsets": [512, 768]},
"2.weight": {"dtype": "F32", "shape": [64, 64], "data_offsets": [768, 17152]},
"2.bias": {"dtype": "F32", "shape": [64], "data_offsets": [17152, 17408]},
"4.weight": {"dtype": "F32", "shape": [2, 64], "data_offsets": [17408, 17920]},
"4.bias": {"dtype": "F32", "shape": [2], "data_offsets": [17920, 17928]}}`

	// The hash is from: printf task:T-1 | sha256sum
	policyRecord = `{"action_names": ["wait", "fix"], "cost_names": ["harm"], "limits": [0.1], "reward_version": "r1",
"limits_met": false, "verdict": "The limits were NOT met.", "trained_on": ["cb41688fb35d4818"]}`
)

// storedPolicy publishes that policy, whose logits are 0.125 and 3 tanh(2 tanh(obs[1] + 0.5) − 0.25).
type storedPolicy struct {
	Layout int `spec:"layout" doc:"The version of the format."`
}

func (o *storedPolicy) Plan(context.Context, dag.Planner) (dag.Shape, error) {
	first, firstBias := make([]float32, 64*2), make([]float32, 64)
	second, secondBias := make([]float32, 64*64), make([]float32, 64)
	last := make([]float32, 2*64)
	first[3*2+1], firstBias[3], second[5*64+3], secondBias[5], last[1*64+5] = 1, 0.5, 2, -0.25, 3

	header := fmt.Sprintf(policyHeader, o.Layout)
	weights, err := binary.Append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...),
		binary.LittleEndian, slices.Concat(first, firstBias, second, secondBias, last, []float32{0.125, 0}))

	schema := arrow.NewSchema([]arrow.Field{{Name: "verdict", Type: arrow.BinaryTypes.String}}, nil)

	return &dag.Fit{
		Outputs: []dag.FitOutput{{Dataset: "old", Schema: schema, About: map[string]string{"policy": "discrete"}}},
		Run: func(_ context.Context, _ dag.Rows, out dag.Fitted) error {
			return errors.Join(out.Attach("old", "policy.safetensors", weights),
				out.Attach("old", "policy.json", []byte(policyRecord)))
		},
	}, err
}

func TestAPolicyOfTheFirstFormatIsReadAndALaterOneRefused(t *testing.T) {
	const act = "- {uses: act, with: {policy: old}}"

	options := func() dag.Options { return &storedPolicy{} }
	m := milltest.New(t, dag.Module{Name: "store", Inputs: dag.None, Options: options})
	m.Run("- {uses: store, with: {layout: 1}}")

	run, out := m.Through([]map[string]any{{"k": "a", "obs": []float64{9, -0.25}}}, act)
	want := 1 / (1 + math.Exp(0.125-3*math.Tanh(2*math.Tanh(0.25)-0.25)))
	name := []string{"wait", "fix"}[int(out[0]["action"].(float64))]

	if math.Abs(out[0]["probs"].([]any)[1].(float64)-want) > 1e-6 || out[0]["action_name"] != name {
		t.Errorf("got %v, want %v for the second action", out[0], want)
	}

	if !strings.Contains(fmt.Sprint(run.Warnings), "did not keep to its limits") {
		t.Errorf("the warnings are %q", run.Warnings)
	}

	logged := []map[string]any{{
		"k": "a", "episode_id": "e", "task_id": "T-1", "step": 0, "obs": []int{0, 1}, "action": 0, "logprob": -1,
		"reward": 1, "costs": []int{0}, "terminated": true, "truncated": false, "reward_version": "r1",
	}}

	_, err := m.Try(m.Around(logged, "- {uses: off_policy, with: {policy: old}}"))
	if err == nil || !strings.Contains(err.Error(), "the policy was trained on this `task_id`") {
		t.Errorf("a task that it was trained on gave %v", err)
	}

	m.Run("- {uses: store, with: {layout: 2}}")

	if _, err := m.Try(m.Around(logged, act)); err == nil || !strings.Contains(err.Error(), `reads only "1"`) {
		t.Errorf("a later format gave %v", err)
	}
}
