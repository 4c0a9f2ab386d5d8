package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/gate"
)

// recallViolation fails a judgement's safety gate if its candidate has failed that before. A clean run does not show
// that a rare fault is gone, and to run until one is clean would pass any candidate.
func (s *source) recallViolation(ctx context.Context, e *Experiment, judgement *Judgement) error {
	if judgement.Gates.Safety.Verdict == gate.Fail {
		return nil
	}

	all, err := All(ctx, s.catalog)

	var first *Judged

	for _, other := range all {
		at := slices.IndexFunc(other.Judgements, func(j Judged) bool { return j.Gates.Safety.Verdict == gate.Fail })
		if at < 0 || !e.sharesCandidate(other) || first != nil && first.Entry < other.Judgements[at].Entry {
			continue
		}

		first = &other.Judgements[at]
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
