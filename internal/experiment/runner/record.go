package runner

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/draw"
	"github.com/rowmill/rowmill/internal/label"
)

// trial is one that is planned.
type trial struct {
	item *item

	// arm is a position in the job's, and number counts from 0.
	arm, number int
}

// seed depends on neither the arm nor the job, and fits the 32-bit integer that some servers want.
func (t trial) seed() int64 {
	ticket := draw.NewTicket("trial", int64(t.number), t.item.id)

	return int64(binary.BigEndian.Uint32(ticket[:]) >> 1)
}

// rowID returns the _id of a trial's result. It does not name the arm, as reviewers see it.
func (j *Job) rowID(t trial) string {
	return t.item.rowID + "#" + label.Hash(j.Key, t.item.id, j.Arms[t.arm].Name, strconv.Itoa(t.number))[:16]
}

func (j *Job) keyOf(t trial) answers.Key {
	var text []byte
	for _, part := range []string{"trial", j.Key, j.Arms[t.arm].Name, string(t.item.digest[:]), strconv.Itoa(t.number)} {
		text = counted.Append(text, part)
	}

	return sha256.Sum256(text)
}

// record is what the lake keeps of a trial.
type record struct {
	// ID is the one that the agent was given.
	ID        string    `json:"trial_id"`
	StartedAt time.Time `json:"started_at"`

	arm.Reply

	// Checks are by [checkName].
	Checks map[string]checked `json:"checks,omitempty"`
}

// entry returns a record as it is stored. Erasing the item, or the trial's result, deletes it.
func (j *Job) entry(t trial, rec *record) (answers.Entry, error) {
	value, err := json.Marshal(rec)

	return answers.Entry{Key: j.keyOf(t), Value: value, Rows: []string{t.item.rowID, j.rowID(t)}}, err
}

// load returns a trial's record, or nil if the lake has none.
func (r *run) load(ctx context.Context, t trial) (*record, error) {
	value, found, err := r.store.Get(ctx, r.keyOf(t))
	if err != nil || !found {
		return nil, err
	}

	var rec record
	if err := json.Unmarshal(value, &rec); err != nil {
		return nil, fmt.Errorf("a stored trial is from a later Rowmill (%w); upgrade Rowmill", err)
	}

	return &rec, nil
}

// reload returns the record of a trial that the ledger has.
func (r *run) reload(ctx context.Context, t trial) (*record, error) {
	rec, err := r.load(ctx, t)
	if err == nil && (rec == nil || rec.ID != r.ledger.stored[t].id) {
		return nil, errors.New("stored trials were deleted or replaced while the experiment ran; run it again")
	}

	return rec, err
}

// findMissing returns the trials that the lake lacks, in the order in which they are to start. The arms take turns on
// each item, and take turns at being first, so that neither the hour nor a warm cache favours one.
func (r *run) findMissing(ctx context.Context) (missing []trial, err error) {
	for number := range r.Trials {
		for at, it := range r.items.all {
			for turn := range r.Arms {
				t := trial{it, (number + at + turn) % len(r.Arms), number}

				switch rec, err := r.load(ctx, t); {
				case err != nil:
					return nil, err
				case rec == nil:
					missing = append(missing, t)
				default:
					r.ledger.add(t, rec).Reused++
				}
			}
		}
	}

	return missing, nil
}
