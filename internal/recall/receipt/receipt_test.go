package receipt_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/recall/receipt"
)

func TestTheColumnsOfAReceipt(t *testing.T) {
	out := array.NewRecordBuilder(memory.DefaultAllocator, receipt.Layout().Schema())
	receipt.Layout().Append(out, &receipt.Receipt{
		ID: "r", At: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), Run: receipt.Key("abc"), Via: "mcp", Source: "memory@2",
		Cases: []string{"c"}, Assets: []receipt.Asset{{ID: "a", SHA256: "h"}},
	})

	// The digest of "abc" is the example in FIPS 180.
	const want = `{"_id":"r","request_id":"r","served_at":"2026-03-01T00:00:00Z",` +
		`"task_run_sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","via":"mcp",` +
		`"source":"memory@2","case_sha256s":["c"],"assets":[{"asset_id":"a","content_sha256":"h","on_trial":false}]}`

	if got := string(columns.AppendRowJSON(nil, out.NewRecordBatch(), 0)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATraceShowsARequest(t *testing.T) {
	id := receipt.NewID()
	if wrapped := `[{"text":` + strconv.Quote(`{"request_id":"`+id+`"}`) + `}]`; receipt.IDIn(wrapped) != id {
		t.Errorf("%s is not found in %s", id, wrapped)
	}

	for name, want := range map[string]bool{
		"recall": true, "mcp__rowmill__recall": true, "rowmill.recall": true, "precall": false, "recall_order": false,
	} {
		if receipt.IsTool(name) != want {
			t.Errorf("IsTool(%q) is not %v", name, want)
		}
	}
}
