package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/release/lock"
)

// CanaryShare is the percentage of runs that a canary serves.
const CanaryShare = 5

// Stages returns those that a release is promoted through, in order.
func Stages() []Stage {
	return []Stage{Shadow, Canary, Ramp, Stable}
}

// Promotion asks for one step.
type Promotion struct {
	To Stage

	// Share is the percentage for [Ramp].
	Share int

	// Adopt, in place of To, makes what already runs an agent's first stable release, on no evidence.
	Adopt bool

	Approver, Simulation, Note string
}

// Check returns an error if no release could be promoted like this.
func (p Promotion) Check() error {
	switch {
	case p.Adopt && (p.To != "" && p.To != Stable || p.Simulation != ""):
		return errors.New("--adopt makes a release stable on no evidence, so it takes no other stage and no --simulation")
	case !p.Adopt && !slices.Contains(Stages(), p.To):
		return errors.New("say --to shadow, --to canary, --to ramp or --to stable")
	case p.To == Ramp && (p.Share <= CanaryShare || p.Share >= 100):
		return fmt.Errorf("--to ramp needs --share, a percentage from %d to 99", CanaryShare+1)
	case p.To != Ramp && p.Share != 0:
		return fmt.Errorf("--share is for --to ramp; a canary has %d%%", CanaryShare)
	default:
		return nil
	}
}

// Change is a promotion or a rollback that has been made.
type Change struct {
	*Event

	Warnings []string `json:"warnings"`
}

// Promote takes AGENT@NUMBER one step further, or returns a [Refusal]. The caller must then [Store.Publish].
func (s Store) Promote(ctx context.Context, ref string, p Promotion) (*Change, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}

	scrub(&p.Approver, &p.Note)

	agent, r, err := FindRelease(ctx, s.Catalog, ref)
	if err != nil {
		return nil, err
	}

	change := &Change{}

	agent, err = s.record(ctx, agent.Name, func(agent *Agent) (string, any, error) {
		r := agent.Releases[r.Number-1]

		proofs, err := proofsIn(ctx, s.Catalog)
		if err != nil {
			return "", nil, err
		}

		unfrozen, err := s.unfrozen(ctx, &r.Lock)
		if err != nil {
			return "", nil, err
		}

		body, refusal := agent.weigh(r, p, proofs)
		refusal.Reasons, change.Warnings = append(refusal.Reasons, unfrozen...), agent.cautions(r, body, proofs)

		return PromotedKind, body, refusal.err()
	})
	if err != nil {
		return nil, err
	}

	change.Event = agent.Events[len(agent.Events)-1]

	return change, nil
}

// weigh returns the promotion as it would be recorded, and all that speaks against it.
func (a *Agent) weigh(r *Release, p Promotion, proofs []proof) (Body, *Refusal) {
	stage := cmp.Or(p.To, Stable)
	refusal := &Refusal{What: fmt.Sprintf("%s cannot go to %s", r.Ref(), stage)}
	body := Body{
		Release: r.Number, Stable: numberOf(a.Stable()), Approver: strings.TrimSpace(p.Approver), Note: p.Note,
		Stage: stage, Share: map[Stage]int{Canary: CanaryShare, Ramp: p.Share, Stable: 100}[stage],
	}

	if body.Approver == "" {
		refusal.addf("only a person releases; say who with --approver")
	}

	switch {
	case r == a.Stable():
		refusal.addf("it is stable already")
	case p.Adopt:
		a.weighAdoption(r, refusal)
	default:
		a.weighStep(r, body, refusal)
		r.weighFailure(stage, refusal)

		body.Experiment = a.experimentFor(r, proofs, refusal)
		body.Simulation = a.simulationFor(r, cmp.Or(p.Simulation, r.simulation), proofs, refusal)
	}

	return body, refusal
}

func (a *Agent) weighAdoption(r *Release, refusal *Refusal) {
	if slices.ContainsFunc(a.Events, func(e *Event) bool { return e.Kind == PromotedKind }) {
		refusal.addf("--adopt is only for an agent's first promotion, and %s has had one", a.Name)
	}

	if r.HighRisk {
		refusal.addf("it is declared high_risk, so it must go through the stages")
	}
}

func (a *Agent) weighStep(r *Release, step Body, refusal *Refusal) {
	if a.Next != nil && a.Next != r {
		refusal.addf("%s is on its way, at %s; make that stable or roll it back first", a.Next.Ref(), a.Next.Stage)
	}

	// A release that is not on its way has none of the stages, and so the first is due.
	due := Stages()[slices.Index(Stages(), r.Stage)+1]

	switch {
	case r.Stage == Ramp && step.Stage == Ramp && step.Share <= r.Share:
		refusal.addf("it has %d%% already, and a share only grows; a rollback takes it all away", r.Share)
	case r.Stage == Ramp && step.Stage == Ramp:
	case step.Stage == r.Stage:
		refusal.addf("it is at %s already", r.Stage)
	case step.Stage != due:
		refusal.addf("a release goes one stage at a time, and its next is %s", due)
	}
}

// weighFailure lets no experiment outweigh real runs. Only after a rollback may a release that has failed a check be a
// canary again, as that is how it gets runs for another.
func (r *Release) weighFailure(to Stage, refusal *Refusal) {
	if r.failure != nil && (to == Ramp || to == Stable || to == Canary && r.setback.Kind == CheckedKind) {
		refusal.addf("it has failed a check on %s, and passed none since with the measures that it failed; "+
			"run `rowmill release check` on new runs, or roll it back", r.failure.Check.Trajectories)
	}
}

// riskOf says why a release is a high-risk change from the stable one, if it is.
func (a *Agent) riskOf(r *Release) string {
	switch stable := a.Stable(); {
	case r.HighRisk:
		return "it is declared high_risk"
	case stable == nil && len(r.Entries[lock.Tools]) > 0:
		return "it is the first to have tools and permissions"
	case stable != nil && stable.Hashes.Tools != r.Hashes.Tools:
		return "its tools and permissions differ from those of " + stable.Ref()
	default:
		return ""
	}
}

// cautions returns what an approver should know of a step, although it bars nothing.
func (a *Agent) cautions(r *Release, step Body, proofs []proof) []string {
	cautions := []string{}

	if a.Stable() != nil && !r.checked && (step.Stage == Ramp || step.Stage == Stable) {
		cautions = append(cautions, fmt.Sprintf(
			"%s has not passed `rowmill release check` at %d%%, so it may do worse than %s", r.Ref(), r.Share, a.Stable().Ref()))
	}

	for _, p := range proofs {
		if p.candidate == r.Hashes && p.verdict == gate.Fail {
			cautions = append(cautions, fmt.Sprintf(
				"%s has failed another experiment; see `rowmill experiment show %s`", r.Ref(), p.name))
		}
	}

	return cautions
}
