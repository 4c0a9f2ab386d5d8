// Package receipt is the record of one request to recall, as the lake keeps it and as a trace shows it.
//
// A receipt holds nothing that a person wrote, and knows runs and cases only by the hashes of their ids. So it needs no
// erasing, and erasing whoever asked cannot reach the cases of others that they were served.
package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/rowmill/rowmill/internal/layout"
)

// Receipts are appended to Dataset by runs of Pipeline.
const (
	Dataset  = "recall_log"
	Pipeline = "rowmill-recall"
)

// Failure says why a request got no advice. It is never a message, as that might quote the request.
type Failure string

// The failures.
const (
	// BadRequest is the asker's mistake.
	BadRequest Failure = "bad_request"

	// Unavailable says that the lake could not be read.
	Unavailable Failure = "unavailable"

	// EmbeddingFailed says that the model gave no vector for the query.
	EmbeddingFailed Failure = "embedding_failed"
)

// Receipt says what one request was served.
type Receipt struct {
	// ID is the request_id of the reply.
	ID string
	At time.Time

	Tenant string

	// Run is the [Key] of the asker's task_run_id, or empty if it gave none.
	Run string

	// Via is "command" or "mcp", and Source the cases that were searched, as NAME@VERSION.
	Via, Source string

	// Failure is empty if the request was answered, also with nothing.
	Failure Failure

	// Cases has the [Key] of each case that was served, the most alike first.
	Cases  []string
	Assets []Asset
}

// Asset is one that was served.
type Asset struct {
	ID, SHA256 string

	// OnTrial says that it was served for an experiment, adopted or not.
	OnTrial bool
}

// Key returns what stands for an id in a receipt. In SQL it is sha256(id). No id has no key.
func Key(id string) string {
	if id == "" {
		return ""
	}

	sum := sha256.Sum256([]byte(id))

	return hex.EncodeToString(sum[:])
}

// Layout returns the columns of [Dataset].
func Layout() layout.Table[Receipt] {
	text := layout.NullIfZero(layout.Text())
	asset := layout.Struct(
		layout.Of("asset_id", text, func(a *Asset) *string { return &a.ID }),
		layout.Of("content_sha256", text, func(a *Asset) *string { return &a.SHA256 }),
		layout.Of("on_trial", layout.Bool(), func(a *Asset) *bool { return &a.OnTrial }),
	)

	return layout.NewTable(
		layout.Derived("_id", text, func(r *Receipt) string { return r.ID }),
		layout.Of("request_id", text, func(r *Receipt) *string { return &r.ID }),
		layout.Of("served_at", layout.Time(), func(r *Receipt) *time.Time { return &r.At }),
		layout.Of("tenant_id", text, func(r *Receipt) *string { return &r.Tenant }),
		layout.Of("task_run_sha256", text, func(r *Receipt) *string { return &r.Run }),
		layout.Of("via", text, func(r *Receipt) *string { return &r.Via }),
		layout.Of("source", text, func(r *Receipt) *string { return &r.Source }),
		layout.Of("failure", text, func(r *Receipt) *string { return (*string)(&r.Failure) }),
		layout.Of("case_sha256s", layout.List(text), func(r *Receipt) *[]string { return &r.Cases }),
		layout.Of("assets", layout.List(asset), func(r *Receipt) *[]Asset { return &r.Assets }),
	)
}
