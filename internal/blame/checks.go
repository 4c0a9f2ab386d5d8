package blame

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// guard is a check of something other than whether the task was done.
var guard = anyOf(`guard`, `toxic`, `safe`, `pii`, `moderat`, `inject`, `jailbreak`, `hallucin`, `lint`, `format`)

// verdictOf returns what a check said. A score says nothing by itself, as a high one may be good or bad, and `ok` only
// that the check ran.
func verdictOf(s *trajectory.Step) (passed, known bool) {
	switch strings.ToLower(s.Status) {
	case "pass", "passed", "true":
		return true, true
	case "fail", "failed", "false":
		return false, true
	default:
		return false, false
	}
}

// doubtfulChecks finds a check that broke, that contradicts itself, or that a more trusted source contradicts. Only the
// checks after the agent's last turn are about what it handed in.
func (r Run) doubtfulChecks() []Finding {
	var passes []int

	latest, failed := map[string]int{}, false

	for at := range slices.Backward(r.Steps) {
		s := &r.Steps[at]
		if s.Kind == trajectory.ToolStep || s.Kind == trajectory.ModelStep {
			break
		} else if s.Kind != trajectory.VerifyStep {
			continue
		}

		later, again := latest[s.Name]
		passed, known := verdictOf(s)

		switch {
		case !again && (s.Status == trajectory.Error || s.Status == trajectory.Timeout):
			return one(Verifier, []int{at}, "The %s ended as %q, and gave no verdict.", title(s), s.Status)
		case again && known && s.Name != "" && r.contradicts(later, passed):
			return one(Verifier, []int{at, later}, "The %s both passed and failed the same work.", title(s))
		case passed && !guard.MatchString(s.Name):
			passes = append(passes, at)
		}

		latest[s.Name], failed = at, failed || known && !passed
	}

	slices.Reverse(passes)

	switch trusted := trajectory.Rank(r.OutcomeSource) > trajectory.Rank(trajectory.ByVerifier); {
	case trusted && r.Succeeded():
		return one(Verifier, r.lastReply(), "The run counts as failed, but its outcome is %s by %s.",
			r.Outcome, r.OutcomeSource)
	case trusted && r.Outcome == trajectory.Failed && passes != nil && !failed:
		return one(Verifier, passes, "Every check passed, but the outcome is failed by %s.", r.OutcomeSource)
	default:
		return nil
	}
}

func (r Run) contradicts(step int, passed bool) bool {
	other, known := verdictOf(&r.Steps[step])

	return known && other != passed
}

// lastReply returns the last step of the model, if there is one.
func (r Run) lastReply() []int {
	for at := range slices.Backward(r.Steps) {
		if r.Steps[at].Kind == trajectory.ModelStep {
			return []int{at}
		}
	}

	return nil
}

// Conduct returns a hash of all that was said and done in a run of a task, or nil if that is not known. Two runs with
// the same one deserve the same verdict. It needs neither the actions nor the stalls.
func (r Run) Conduct() []byte {
	if r.TaskID == "" || r.lack() != "" {
		return nil
	}

	var part []byte

	sum := sha256.New()
	add := func(texts ...string) {
		for _, text := range texts {
			part = counted.Append(part[:0], text)
			sum.Write(part)
		}
	}

	add(r.TenantID, r.TaskID)

	for i := range r.Messages {
		m := &r.Messages[i]
		add(m.Role, m.Content)

		for _, c := range m.Calls {
			add(c.Name, c.Arguments)
		}

		for _, media := range m.Media {
			add(media.SHA256, media.URI)
		}
	}

	return sum.Sum(nil)
}

// Twinned returns the finding for a run that has the [Run.Conduct] of one that did not fail.
func (r Run) Twinned() Finding {
	return Finding{
		Class: Verifier, Steps: r.lastReply(),
		Reason: "Another run of the task has the same messages, calls and results, and did not fail.",
	}
}
