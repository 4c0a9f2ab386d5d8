package asset_test

import (
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/columns"
)

func TestAnAssetReadsAsItWasWritten(t *testing.T) {
	want := asset.Asset{
		ID: "sql-1", Kind: asset.SQL, Tenant: "acme", Name: "orders", Description: "Finds orders.", Content: "abc",
		Pattern: "p", Tools: []string{"query"}, Trajectories: []string{"r1", "r2", "r3"}, Tasks: []string{"a", "b"},
		Successes: 2, Failures: 1, Evidence: `{"calls":4}`,
	}

	out := array.NewRecordBuilder(memory.DefaultAllocator, asset.Schema())
	asset.Append(out, &want)

	row := gjson.ParseBytes(columns.AppendRowJSON(nil, out.NewRecordBatch(), 0))
	if got := asset.Read(row.Get); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	// The digest of "abc" is the example in FIPS 180.
	const derived = `[2,3,"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"]`
	if got := row.Get("[tasks,runs,content_sha256]").Raw; got != derived {
		t.Errorf("got %s, want %s", got, derived)
	}
}

func TestTenantsShareNoID(t *testing.T) {
	if asset.IDOf("a", asset.Note, "p") == asset.IDOf("b", asset.Note, "p") {
		t.Error("two tenants have one id")
	}
}
