// Package profile works out a user's preferences from what was observed of them and what people have decided.
//
// Only observations and decisions are stored, and each observation rests on one run or one setting. A profile, at any
// of its versions, is a [Ledger] replayed. So a row that is erased leaves no trace in any version.
package profile

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/internal/label"
)

// User is whose profile it is. The same id under two tenants is two people.
type User struct {
	Tenant string `json:"tenant_id,omitempty"`
	ID     string `json:"user_id"`
}

func (u User) String() string {
	if u.Tenant == "" {
		return fmt.Sprintf("%q", u.ID)
	}

	return fmt.Sprintf("%q of the tenant %q", u.ID, u.Tenant)
}

// Key returns a text that no other user has.
func (u User) Key() string { return fmt.Sprintf("%d:%s%s", len(u.Tenant), u.Tenant, u.ID) }

// The channels through which a preference is learnt.
const (
	Explicit = "explicit"
	Inferred = "inferred"
	Habit    = "habit"
)

// rank is higher for the channel that wins, and 0 for none.
func rank(channel string) int {
	switch channel {
	case Explicit:
		return 3
	case Inferred:
		return 2
	case Habit:
		return 1
	default:
		return 0
	}
}

// The statuses of observations.
const (
	Stands     = "stands"      // its value is the user's preference
	InConflict = "conflict"    // its value waits for confirmation
	Outranked  = "outranked"   // a higher channel has another value
	TooRare    = "too_rare"    // it makes no habit yet, or no longer
	Rejected   = "rejected"    // another value was confirmed since
	RolledBack = "rolled_back" // it came with a version that was rolled back

	// Nothing marks a run in which a model found nothing. Its row has no key, and is kept so that erasing the user
	// leads to the stored answer.
	Nothing = "nothing"
)

// Threshold says when a value is a habit: it is in so many runs, and in that share of those with any value.
type Threshold struct {
	Runs  int
	Share float64
}

// Mark says which model gave a value, as package label has it.
type Mark struct {
	Source       string `json:"source"`
	Model        string `json:"model"`
	PromptSHA256 string `json:"prompt_sha256"`
}

// Observation is one sign of one preference.
type Observation struct {
	// ID is the same whenever the same sign is found again. See [Observation.Identify].
	ID   string `json:"-"`
	User User   `json:"-"`

	Key     string `json:"-"`
	Value   string `json:"-"`
	Channel string `json:"channel"`

	// TrajectoryID is empty for a setting. At is from the data, and zero if that has no time.
	TrajectoryID string    `json:"trajectory_id,omitempty"`
	TaskRunID    string    `json:"-"`
	At           time.Time `json:"observed_at,omitzero"`

	Quote      string   `json:"quote,omitempty"`
	Confidence *float64 `json:"confidence,omitempty"`
	By         *Mark    `json:"value_by,omitempty"`

	// Threshold is a habit's. It is stored so that a profile can be replayed without its spec.
	Threshold Threshold `json:"-"`

	// Version is that of the user's profile which took it in. It is 0 until then, and for [Nothing].
	Version int    `json:"version"`
	Status  string `json:"-"`
}

const idLength = 32

// Identify sets the ID. A setting is known by its content and time, as its place in a table may change.
func (o *Observation) Identify() {
	source := o.TrajectoryID
	if source == "" {
		source = o.At.UTC().Format(time.RFC3339Nano)
	}

	o.ID = label.Hash(o.User.Key(), source, o.Key, o.Channel, o.Value)[:idLength]
}

// run is the same for all the agents of one task run.
func (o *Observation) run() string { return cmp.Or(o.TaskRunID, o.TrajectoryID) }

// compare orders a user's observations. Of two with one ID, the first is the one to keep: that which has been taken
// in, or else the better attested.
func compare(a, b *Observation) int {
	return cmp.Or(
		cmp.Compare(a.Key, b.Key),
		cmp.Compare(uint(a.Version-1), uint(b.Version-1)), // 0 comes last
		a.At.Compare(b.At),
		cmp.Compare(a.ID, b.ID),
		cmp.Compare(b.certainty(), a.certainty()),
		cmp.Compare(a.Quote, b.Quote),
		cmp.Compare(b.Status, a.Status),
	)
}

// certainty is above any model's confidence for what no model gave.
func (o *Observation) certainty() float64 {
	if o.Confidence == nil {
		return 2
	}

	return *o.Confidence
}
