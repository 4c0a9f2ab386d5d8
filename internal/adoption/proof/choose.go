package proof

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
)

// Experiment is one, as far as the choice among them cares.
type Experiment struct {
	Name string

	// Baseline and Candidate are the assets of those arms. OtherModel says that the two differ in their model.
	Baseline, Candidate []adopted.Fixed
	OtherModel          bool

	// Registered and Judged are entries of the log. The latter is that of its last judgement, or 0.
	Registered, Judged int

	// Unsafe says that a judgement has found a violation.
	Unsafe bool
}

// Choose returns the name of the experiment that decides on an asset, if any does, and what bars the asset whatever
// that shows. Of all that fit it is the one that was judged last, so that nobody can pick the one that passed.
func Choose(of adopted.Fixed, all []Experiment, history adopted.History) (name string, bars []string) {
	var (
		fitting []Experiment
		misfits []string
	)

	sameContent := func(f adopted.Fixed) bool { return f.ContentSHA256 == of.ContentSHA256 }

	for _, e := range all {
		if e.Unsafe && slices.ContainsFunc(e.Candidate, sameContent) {
			bars = append(bars, fmt.Sprintf("it had a violation in the experiment %s, which no other result makes up for",
				e.Name))
		}

		if !slices.ContainsFunc(e.Candidate, func(f adopted.Fixed) bool { return f.ID == of.ID }) {
			continue
		}

		if fault := e.misfit(of, history); fault != "" {
			misfits = append(misfits, fmt.Sprintf("the experiment %s does not count: %s", e.Name, fault))
		} else {
			fitting = append(fitting, e)
		}
	}

	if len(fitting) == 0 {
		return "", append(append(bars, misfits...),
			fmt.Sprintf("register a plan with `assets: [\"%s:%s\"]` in its candidate arm, then run and judge it",
				of.Source, of.ID))
	}

	last := slices.MaxFunc(fitting, func(a, b Experiment) int { return cmp.Compare(a.Judged, b.Judged) })
	if last.Judged == 0 {
		return "", append(bars, fmt.Sprintf("the experiment %s has not been judged; run `rowmill experiment judge %[1]s`",
			last.Name))
	}

	return last.Name, bars
}

// misfit says why an experiment on an asset's id is not the one that it needs.
func (e *Experiment) misfit(of adopted.Fixed, history adopted.History) string {
	others := func(assets []adopted.Fixed) []adopted.Fixed {
		return slices.DeleteFunc(slices.Clone(assets), func(f adopted.Fixed) bool { return f.ID == of.ID })
	}

	// It goes by the registration, as to judge old results again makes no new evidence.
	withdrawnSince := slices.ContainsFunc(history, func(event adopted.Event) bool {
		return event.Kind == adopted.WithdrawnKind && event.ContentSHA256 == of.ContentSHA256 && event.Entry > e.Registered
	})

	switch {
	case !slices.ContainsFunc(e.Candidate, of.Same):
		return "the asset has changed since it was registered"
	case slices.ContainsFunc(e.Baseline, func(f adopted.Fixed) bool { return f.ContentSHA256 == of.ContentSHA256 }):
		return "its baseline has the asset too"
	case !slices.EqualFunc(others(e.Baseline), others(e.Candidate), adopted.Fixed.Same):
		return "its arms also differ in other assets"
	case e.OtherModel:
		return "its arms also differ in their model"
	case withdrawnSince:
		return "it was registered before the asset was withdrawn"
	default:
		return ""
	}
}
