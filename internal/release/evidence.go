package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/release/lock"
)

// proof is an experiment, as far as a promotion cares.
type proof struct {
	name string

	// baseline and candidate are zero for an arm that names no release.
	baseline, candidate lock.Hashes

	// items has the entry of its items, and evaluators the hashes of those, in order.
	items      lock.Entry
	evaluators []string

	// registered and judged are entries of the log. The verdict is that of its last judgement, and empty without one.
	registered, judged int
	verdict            gate.Verdict

	// unsafe says that a judgement has found a violation.
	unsafe bool
}

// experimentFor returns the experiment that lets a release go on. Of all that fit, the one that was judged last
// decides, so that nobody can pick the one that passed.
func (a *Agent) experimentFor(r *Release, proofs []proof, refusal *Refusal) string {
	var (
		fitting []proof
		misfits []string
	)

	for _, p := range proofs {
		if p.candidate != r.Hashes {
			continue
		}

		if p.unsafe {
			refusal.addf("it had a violation in the experiment %s, which no other result makes up for", p.name)
		}

		if faults := a.misfit(r, p); len(faults) > 0 {
			misfits = append(misfits, fmt.Sprintf("the experiment %s does not count: %s", p.name, strings.Join(faults, "; ")))
		} else {
			fitting = append(fitting, p)
		}
	}

	if len(fitting)+len(misfits) == 0 {
		refusal.addf("no experiment has a candidate with its six hashes%s; register one with `release: %s` in that arm",
			nearestTo(r, proofs), r.Ref())

		return ""
	}

	if len(fitting) == 0 {
		refusal.Reasons = append(refusal.Reasons, misfits...)
		refusal.Reasons[len(refusal.Reasons)-1] += "; register a plan under a new name, then run and judge it"

		return ""
	}

	return passed("experiment", lastJudged(fitting), refusal)
}

// misfit says why an experiment on a release is not the one that it needs.
func (a *Agent) misfit(r *Release, p proof) (faults []string) {
	items, evaluators := r.evaluation()

	switch stable := a.Stable(); {
	case stable != nil && p.baseline != stable.Hashes:
		faults = append(faults, fmt.Sprintf(
			"its baseline arm is not %s, the stable release, as `release: %[1]s` in that arm would say", stable.Ref()))
	case p.baseline == p.candidate:
		faults = append(faults, "its two arms are the same release")
	}

	if p.items.SHA256 != items.SHA256 {
		faults = append(faults, fmt.Sprintf("its items are %s, and the release's are %s", p.items.Value, items.Value))
	}

	if !slices.Equal(p.evaluators, evaluators) {
		faults = append(faults, "its evaluators are not the release's")
	}

	return append(faults, r.outdates(p)...)
}

// simulationFor returns the simulation that was named, which counts as [Agent.experimentFor] does among those on the
// same items.
func (a *Agent) simulationFor(r *Release, name string, proofs []proof, refusal *Refusal) string {
	at := slices.IndexFunc(proofs, func(p proof) bool { return p.name == name })

	switch risk := a.riskOf(r); {
	case name == "" && risk != "":
		refusal.addf("%s, so it needs --simulation: a second passed experiment on its hashes, with other items", risk)
		return ""
	case name == "":
		return ""
	case at < 0:
		refusal.addf("the simulation %q is no experiment in this lake", name)
		return ""
	}

	if faults := r.unsimulated(proofs[at]); len(faults) > 0 {
		refusal.addf("the simulation %s does not count: %s", name, strings.Join(faults, "; "))
		return ""
	}

	alike := slices.DeleteFunc(slices.Clone(proofs), func(p proof) bool {
		return p.items.SHA256 != proofs[at].items.SHA256 || len(r.unsimulated(p)) > 0
	})

	if passed("simulation", proofs[at], refusal) == "" {
		return ""
	}

	return passed("simulation", lastJudged(alike), refusal)
}

// unsimulated says why an experiment is no simulation of the release.
func (r *Release) unsimulated(p proof) (faults []string) {
	if p.candidate != r.Hashes {
		faults = append(faults, "its candidate arm is not "+r.Ref())
	}

	if items, _ := r.evaluation(); p.items.SHA256 == items.SHA256 {
		faults = append(faults, "its items are those of the release's evaluation, and a simulation has its own")
	}

	return append(faults, r.outdates(p)...)
}

// outdates goes by the registration, as to judge old results again makes no new evidence.
func (r *Release) outdates(p proof) []string {
	switch {
	case r.setback == nil || p.registered > r.setback.Entry:
		return nil
	case r.setback.Kind == CheckedKind:
		return []string{"it was registered before " + r.Ref() + " failed a check"}
	default:
		return []string{"it was registered before " + r.Ref() + " was rolled back"}
	}
}

func (r *Release) evaluation() (items lock.Entry, evaluators []string) {
	for _, entry := range r.Entries[lock.Evaluation] {
		if entry.Kind == lock.Items {
			items = entry
		} else {
			evaluators = append(evaluators, entry.SHA256)
		}
	}

	slices.Sort(evaluators)

	return items, evaluators
}

func lastJudged(proofs []proof) proof {
	return slices.MaxFunc(proofs, func(a, b proof) int { return cmp.Compare(a.judged, b.judged) })
}

func passed(role string, p proof, refusal *Refusal) string {
	switch p.verdict {
	case gate.Pass:
		return p.name
	case "":
		refusal.addf("the %s %s has not been judged; run `rowmill experiment judge %[2]s`", role, p.name)
	default:
		refusal.addf("the last judgement, of the %s %s, is %s", role, p.name, p.verdict)
	}

	return ""
}

// nearestTo names the last experiment whose candidate differs in one part alone, as when a file was edited since.
func nearestTo(r *Release, proofs []proof) (hint string) {
	latest := 0

	for _, p := range proofs {
		if parts := p.candidate.Differing(r.Hashes); len(parts) == 1 && p.registered > latest {
			hint, latest = fmt.Sprintf(" (that of %s differs in its %s)", p.name, parts[0]), p.registered
		}
	}

	return hint
}
