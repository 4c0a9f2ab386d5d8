package runner

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/llm"
)

// A try that went unanswered is made again by the next run. Each leaves a mark among the stored answers, by which it
// counts as a retry of the trial: an agent that is often unavailable must not look like one that never is.

// wentUnanswered reports whether a trial was skipped because its agent was not available.
func (e *ended) wentUnanswered() bool { return e.skipped != nil && e.skipped.Reason == llm.Unanswered }

// markOf returns the mark of a trial's unanswered try, counted from 0.
func (j *Job) markOf(t trial, try int64) answers.Entry {
	key := sha256.Sum256(fmt.Appendf(nil, "unanswered %x %d", j.keyOf(t), try))

	return answers.Entry{Key: key, Value: []byte("{}"), Rows: []string{t.item.rowID, j.rowID(t)}}
}

// unansweredTries counts a trial's marks.
func (r *run) unansweredTries(ctx context.Context, t trial) (tries int64, err error) {
	for ; ; tries++ {
		if _, found, err := r.store.Get(ctx, r.markOf(t, tries).Key); err != nil || !found {
			return tries, err
		}
	}
}
