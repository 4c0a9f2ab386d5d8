package trajectory

import "slices"

// The outcomes that code refers to.
const (
	RootComplete = "root_complete"
	Accepted     = "accepted"
	Failed       = "failed"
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
	return []string{RootComplete, Accepted, "submitted", Failed, "cancelled", "expired", Unknown}
}

// Sources lists every source of an outcome, the least trusted first.
func Sources() []string {
	return []string{ByModel, ByVerifier, ByHuman, ByBusinessSystem}
}

// Rank says how far a source is trusted: higher is better, and 0 is for no source or an unknown one.
func Rank(source string) int {
	return 1 + slices.Index(Sources(), source)
}

// Verified reports whether the run succeeded by the word of someone other than the model.
func (t *Trajectory) Verified() bool {
	return (t.Outcome == RootComplete || t.Outcome == Accepted) && Rank(t.OutcomeSource) > Rank(ByModel)
}
