package experiment

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/internal/gate"
)

// Violation returns the first judgement that failed the safety gate, or nil.
func (e *Experiment) Violation() *Judged {
	for i := range e.Judgements {
		if e.Judgements[i].Gates.Safety.Verdict == gate.Fail {
			return &e.Judgements[i]
		}
	}

	return nil
}

// recallViolation fails a judgement's safety gate if its candidate has failed that before. A clean run does not show
// that a rare fault is gone, and to run until one is clean would pass any candidate.
func (s *source) recallViolation(ctx context.Context, e *Experiment, judgement *Judgement) error {
	if judgement.Gates.Safety.Verdict == gate.Fail {
		return nil
	}

	all, err := All(ctx, s.catalog)

	var first *Judged

	for _, other := range all {
		found := other.Violation()
		if found == nil || !e.sharesCandidate(other) || first != nil && first.Entry < found.Entry {
			continue
		}

		first = found
		judgement.Verdict, judgement.Gates.Safety = gate.Fail, first.Gates.Safety
		judgement.Gates.Safety.Reason = fmt.Sprintf("judgement %d of %s found %s; only a changed candidate can pass",
			first.Number, other.Name, first.Gates.Safety.Reason)
	}

	return err
}

// sharesCandidate reports whether two experiments are known to try the same one. Labels cannot show that, as an agent
// can be mended under its old ones.
func (e *Experiment) sharesCandidate(other *Experiment) bool {
	this, that := e.Arms[Candidate].Release, other.Arms[Candidate].Release

	return e.Name == other.Name || this != nil && that != nil && *this == *that
}
