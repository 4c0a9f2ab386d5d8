package evaluator

import "slices"

// The verdicts. Only Pass is a success.
const (
	Pass           = "pass"
	Partial        = "partial"
	Undeterminable = "undeterminable"
	Fail           = "fail"
)

// Verdicts returns them all, from the best to the worst.
func Verdicts() []string { return []string{Pass, Partial, Undeterminable, Fail} }

// Worse returns the worse of two verdicts, of which either may be empty for none. What is not known is worse than
// [Partial], as it may be a failure.
func Worse(a, b string) string {
	if all := Verdicts(); slices.Index(all, b) > slices.Index(all, a) {
		return b
	}

	return a
}

// Decide returns a row's verdict: the worst of its results, except that what reviewers have decided takes the place of
// the quality layer. A row without results is [Undeterminable].
func Decide(results []Result) string {
	layers := map[string]string{}
	for _, r := range results {
		layers[r.Layer] = Worse(layers[r.Layer], r.Verdict)
	}

	verdict := Worse(layers[Rules], layers[Review])
	if layers[Review] == "" || layers[Review] == Undeterminable {
		verdict = Worse(verdict, layers[Quality])
	}

	if verdict == "" {
		return Undeterminable
	}

	return verdict
}

// Violations counts the safety rules that failed. It is nil if none did, unless there are some and all have passed.
func Violations(results []Result) *int64 {
	var (
		failed          int64
		passed, unknown bool
	)

	for _, r := range results {
		switch {
		case !r.Safety:
		case r.Verdict == Pass:
			passed = true
		case r.Verdict == Fail:
			failed++
		default:
			unknown = true
		}
	}

	if failed == 0 && (unknown || !passed) {
		return nil
	}

	return &failed
}
