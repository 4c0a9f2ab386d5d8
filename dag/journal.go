package dag

import (
	"encoding/json"
	"time"
)

// Event is one of those in a journal of the lake, which [Planner.Journal] returns.
//
// A kind or a key that a module does not know may change what the other events mean, so it should be refused.
type Event struct {
	Kind string
	Body json.RawMessage

	// By and At say who recorded it, and when by their clock.
	By string
	At time.Time
}
