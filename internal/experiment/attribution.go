package experiment

import (
	"slices"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/release/lock"
	"github.com/rowmill/rowmill/internal/stats"
)

// Attribution says which change the difference in the pass rate is due to, as far as the arms can tell.
type Attribution struct {
	// Confounded says that they cannot.
	Confounded bool   `json:"confounded"`
	Note       string `json:"note"`

	// The effects are there for four arms.
	Model       *stats.Interval `json:"model,omitempty"`
	Harness     *stats.Interval `json:"harness,omitempty"`
	Interaction *stats.Interval `json:"interaction,omitempty"`
}

func (r *Registration) attribute(design gate.Design, arms map[string]gate.Arm) (Attribution, error) {
	if len(r.Arms) == 2 {
		return attributeToTwo(r.Arms[Baseline], r.Arms[Candidate]), nil
	}

	between := r.ArmNames()[1:3]

	newModel, newHarness := between[0], between[1]
	if r.Arms[newModel].Model == r.Arms[Baseline].Model {
		newModel, newHarness = newHarness, newModel
	}

	effects, err := design.Effects(arms[Baseline], arms[newModel], arms[newHarness], arms[Candidate])
	found := Attribution{
		Model: &effects.First, Harness: &effects.Second, Interaction: &effects.Interaction,
		Note: "Each effect is averaged over both levels of the other factor.",
	}

	if !effects.First.Estimate.Finite() {
		found.Confounded, found.Note = true, "Trials are missing, so the arms cannot say which change helped."
	}

	return found, err
}

func attributeToTwo(old, changed FixedArm) Attribution {
	model, harness := old.DiffersFrom(changed)

	switch {
	case model && harness:
		return Attribution{
			Confounded: true,
			Note:       "The arms differ in both model and harness, so they cannot say which helped. Four arms can.",
		}
	case model:
		return Attribution{Note: "The arms differ in the model alone."}
	case harness:
		return Attribution{Note: "The arms differ in the harness alone."}
	default:
		return Attribution{Note: "The plan shows no difference between the arms."}
	}
}

// DiffersFrom goes by the labels, and by what the hashes show whatever the labels say.
func (a *FixedArm) DiffersFrom(other FixedArm) (model, harness bool) {
	model = a.Model != other.Model
	harness = a.Harness != other.Harness || a.PromptSHA256 != other.PromptSHA256 || a.ToolsSHA256 != other.ToolsSHA256 ||
		!slices.EqualFunc(a.Assets, other.Assets, adopted.Fixed.Same)

	if a.Release != nil && other.Release != nil {
		for _, part := range a.Release.Hashes.Differing(other.Release.Hashes) {
			model, harness = model || part == lock.Model, harness || part != lock.Model && part != lock.Evaluation
		}
	}

	return model, harness
}
