// Package purpose names what a dataset can be for. A lake keeps these words for good, so none may be respelled.
package purpose

// The purposes of datasets.
const (
	Candidate  = "candidate"
	Golden     = "golden"
	Regression = "regression"
	Training   = "training"
	Validation = "validation"
)

// Evaluates reports whether a dataset's rows are items by which an agent is judged, and so must not be trained on.
func Evaluates(purpose string) bool {
	return IsReference(purpose) || purpose == Regression
}

// IsReference reports whether training data is searched for a dataset's text. Regression items are left out: they
// come of failures that were mended, often by training on the mended runs.
func IsReference(purpose string) bool {
	return purpose == Golden || purpose == Validation
}
