// Package standing tells from the journal of an evaluator whether its verdicts can be compared. It touches neither the
// lake nor the clock, so modules may use it:
//
//	now, err := standing.Of(judge, planner.Journal(standing.Topic, judge.Name))
package standing

import (
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dag"
)

// Judge is a version of an evaluator.
type Judge struct {
	Name    string `json:"evaluator"`
	Version int    `json:"version"`
	SHA256  string `json:"sha256"`

	// Model is for people to read. The hash covers it.
	Model string `json:"model,omitempty"`
}

// Ref returns NAME@VERSION.
func (j Judge) Ref() string {
	return fmt.Sprintf("%s@%d", j.Name, j.Version)
}

// State is how far a judge has come.
type State string

// Only a Calibrated judge gives verdicts that can be compared, and a Changed one must not run at all.
const (
	Uncalibrated State = "uncalibrated"
	Failed       State = "failed"
	Calibrated   State = "calibrated"
	Changed      State = "changed" // its number is fixed to another hash
)

// Standing is what the journal says of a judge.
type Standing struct {
	State State

	// Until is when its calibration expires. It is zero unless the judge is [Calibrated].
	Until time.Time

	// Latest is the last attempt at its number, which alone counts. It is nil if the judge is [Uncalibrated].
	Latest *Attempt

	judge Judge

	// free is a number above all that were tried.
	free int
}

// Of returns the standing of a judge, given the journal of its name. The error is for an event of a later release.
func Of(judge Judge, journal []dag.Event) (Standing, error) {
	attempts, err := Attempts(judge.Name, journal)
	if err != nil {
		return Standing{}, err
	}

	return Among(judge, attempts), nil
}

// Among is like [Of], for a journal that has been decoded.
func Among(judge Judge, attempts []Attempt) Standing {
	s := Standing{State: Uncalibrated, judge: judge}

	for i, attempt := range attempts {
		if s.free = max(s.free, attempt.Version+1); attempt.Version == judge.Version {
			s.Latest = &attempts[i]
		}
	}

	switch {
	case s.Latest == nil:
	case s.Latest.SHA256 != judge.SHA256:
		s.State = Changed
	case !s.Latest.Passed:
		s.State = Failed
	default:
		s.State, s.Until = Calibrated, s.Latest.Expires
	}

	return s
}

// ComparableAt reports whether verdicts that were made at that time can be compared.
func (s Standing) ComparableAt(t time.Time) bool {
	return s.State == Calibrated && t.Before(s.Until)
}

// Refusal says why the judge must not run, or is nil if it may.
func (s Standing) Refusal() error {
	if s.State != Changed {
		return nil
	}

	was := "another content"
	if s.Latest.Model != s.judge.Model {
		was = fmt.Sprintf("the model %q, not %q", s.Latest.Model, s.judge.Model)
	}

	return fmt.Errorf("%s was calibrated with %s; a changed prompt or model is a new version, so write `version: %d`",
		s.judge.Ref(), was, s.free)
}

// Warning says why verdicts that are made at that time cannot be compared, or is empty if they can.
func (s Standing) Warning(t time.Time) string {
	var cause string

	switch {
	case s.ComparableAt(t):
		return ""
	case s.State == Calibrated:
		cause = "the calibration of " + s.judge.Ref() + " expired on " + s.Until.UTC().Format(time.DateOnly)
	case s.State == Failed:
		cause = s.judge.Ref() + " failed its last calibration"
	default:
		cause = s.judge.Ref() + " is not calibrated"
	}

	return cause + advice
}

const advice = ", so its results are not comparable; see `rowmill evaluator calibrate --help`"

// IsWarning reports whether one of a run's warnings is a [Standing.Warning].
func IsWarning(text string) bool { return strings.HasSuffix(text, advice) }
