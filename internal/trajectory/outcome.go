package trajectory

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// The outcomes that code refers to.
const (
	RootComplete = "root_complete"
	Accepted     = "accepted"
	Failed       = "failed"
	Expired      = "expired"
)

// The sources of outcomes.
const (
	ByModel          = "model"
	ByVerifier       = "verifier"
	ByHuman          = "human"
	ByBusinessSystem = "business_system"
)

// Outcomes lists every outcome.
func Outcomes() []string {
	return []string{RootComplete, Accepted, "submitted", Failed, "cancelled", Expired, Unknown}
}

// Sources lists every source of an outcome, the least trusted first.
func Sources() []string {
	return []string{ByModel, ByVerifier, ByHuman, ByBusinessSystem}
}

// Rank says how far a source is trusted: higher is better, and 0 is for no source or an unknown one.
func Rank(source string) int {
	return 1 + slices.Index(Sources(), source)
}

// IsSuccess reports whether an outcome is one.
func IsSuccess(outcome string) bool { return outcome == RootComplete || outcome == Accepted }

// IsBadCase reports whether a run with that outcome is one to learn from: it failed, or was not done in time.
func IsBadCase(outcome string) bool { return outcome == Failed || outcome == Expired }

// Succeeded reports whether the outcome is a success, by anyone's word.
func (t *Trajectory) Succeeded() bool { return IsSuccess(t.Outcome) }

// Verified reports whether the run succeeded by the word of someone other than the model.
func (t *Trajectory) Verified() bool {
	return t.Succeeded() && Rank(t.OutcomeSource) > Rank(ByModel)
}

// VerifiedFailure reports whether the run failed by the word of someone other than the model.
func (t *Trajectory) VerifiedFailure() bool {
	return t.Outcome == Failed && Rank(t.OutcomeSource) > Rank(ByModel)
}

// ParseOutcome returns the outcome that the text names, in any case.
func ParseOutcome(text string) (string, bool) { return oneOf(Outcomes(), text) }

// ParseSource returns the source that the text names, in any case.
func ParseSource(text string) (string, bool) { return oneOf(Sources(), text) }

func oneOf(names []string, text string) (string, bool) {
	if name := strings.ToLower(strings.TrimSpace(text)); slices.Contains(names, name) {
		return name, true
	}

	return "", false
}

// Settle takes an outcome unless the run has one from a more trusted source.
func (t *Trajectory) Settle(outcome, source string) {
	if t.Outcome == "" || t.Outcome == Unknown || Rank(source) >= Rank(t.OutcomeSource) {
		t.Outcome, t.OutcomeSource = outcome, source
	}
}

// Judge takes what a log says of how the run ended; any of the three may be empty. Without an outcome, a reward of
// 1 or true stands for a verifier's yes, and 0 or false for its no. A name that is not known becomes a gap.
func (t *Trajectory) Judge(outcome, source, reward string) {
	score := ParseReward(reward)
	if score != nil {
		t.Reward = score
	}

	by, known := ParseSource(source)
	if source != "" && !known {
		t.AddGap(UnknownOutcome, "outcome_source is none of "+strings.Join(Sources(), ", "))
	}

	if outcome == "" && score != nil {
		outcome = map[float64]string{0: Failed, 1: Accepted}[*score]

		if source == "" {
			by = ByVerifier
		}
	}

	if named, known := ParseOutcome(outcome); known && named != Unknown {
		t.Settle(named, by)
	} else if outcome != "" && !known {
		t.AddGap(UnknownOutcome, "outcome is none of "+strings.Join(Outcomes(), ", "))
	}
}

// ParseReward returns the finite number that a text holds, 1 for true and 0 for false, or else nil.
func ParseReward(text string) *float64 {
	switch strings.ToLower(text) {
	case "true":
		return new(1.0)
	case "false":
		return new(0.0)
	}

	score, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(score) || math.IsInf(score, 0) {
		return nil
	}

	return &score
}
