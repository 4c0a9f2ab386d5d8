package recall_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func TestACaseIsReadFromItsRow(t *testing.T) {
	schema := columns.Extend(trajectory.Schema(), append(recall.Added().Schema().Fields(),
		columns.Field("embedding", columns.ListOf(arrow.PrimitiveTypes.Float32)), label.Field("embedding"))...)

	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{
		"trajectory_id": "r", "tenant_id": "acme", "user_id": "ann", "task_id": "t", "outcome": "failed", "cost": 2,
		"task_text": "Fix it.", "task_fingerprint": {"kind": "fix", "failure_mode": "loop", "tools": ["read"]},
		"task_actions": [{"action": "read", "failed": true}], "ground_truth": "proxy",
		"embedding": [0.5, 1], "embedding_by": {"source": "model", "model": "m"}}]`))
	if err != nil {
		t.Fatal(err)
	}

	equal(t, recall.Reader(rows)(0), &recall.Case{
		ID: "r", TenantID: "acme", UserID: "ann", TaskID: "t", Outcome: "failed", Cost: new(2.0),
		Text: "Fix it.", Fingerprint: recall.Fingerprint{Kind: "fix", FailureMode: "loop", Tools: []string{"read"}},
		Actions: steps("read!"), GroundTruth: "proxy", Vector: []float64{0.5, 1}, VectorModel: "m",
	})

	if _, err := recall.Columns(schema); err != nil {
		t.Error(err)
	}

	if _, err := recall.Columns(trajectory.Schema()); err == nil {
		t.Error("trajectories were taken for cases")
	}
}
