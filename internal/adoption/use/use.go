// Package use tells from a run's trace whether the agent used an asset, and if not, why. It goes by what the agent was
// given and then did, and never by what it says.
package use

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Verdict is what became of an asset in one run.
type Verdict string

// The verdicts. Unknown is for a trace that cannot tell.
const (
	Used         Verdict = "used"
	NeverAsked   Verdict = "never_asked"
	AskingFailed Verdict = "asking_failed"
	NothingFound Verdict = "nothing_found"
	Ignored      Verdict = "found_and_ignored"
	Unknown      Verdict = "unknown"
)

// Verdicts lists them all, in the order in which they are shown.
func Verdicts() []Verdict {
	return []Verdict{Used, NeverAsked, AskingFailed, NothingFound, Ignored, Unknown}
}

// Finding is what one trace shows. The verdict of a run without a trace is [Unknown].
type Finding struct {
	Verdict Verdict `json:"use"`

	// Did says that the run did what the asset says, with or without it, and Omitted that it is known not to have.
	Did     bool `json:"did_as_it_says"`
	Omitted bool `json:"-"`
}

// Columns names those of a trajectory that a [Detector] needs. It also heeds the gaps, the content level, the tenant
// and the id of the task's run.
func Columns() []string { return action.Columns() }

// Detector looks for the use of one asset.
type Detector struct {
	asset  *asset.Asset
	sha256 string
	text   string
	deed   deed

	byID  map[string]*request
	byRun map[string][]*request
}

// NewDetector returns an error if the asset names nothing that a trace could show.
func NewDetector(of *asset.Asset) (*Detector, error) {
	deed, err := deedOf(of)
	if err != nil {
		return nil, err
	}

	return &Detector{
		asset: of, sha256: of.SHA256(), text: collapse(bodyOf(of)), deed: deed,
		byID: map[string]*request{}, byRun: map[string][]*request{},
	}, nil
}

// bodyOf leaves out a skill's front matter, as do the harnesses that load one.
func bodyOf(a *asset.Asset) string {
	_, body, _ := strings.Cut(a.Content, "\n---")
	if a.Kind != asset.Skill || !strings.HasPrefix(a.Content, "---") || strings.TrimSpace(body) == "" {
		return a.Content
	}

	return body
}

// Find returns what a run's trace shows, together with the receipts that were noted.
func (d *Detector) Find(t *trajectory.Trajectory) Finding {
	actions := action.Of(t)
	own := slices.DeleteFunc(slices.Clone(actions), func(a action.Action) bool {
		return asks(&a) || a.Effect == action.Thinks || a.Effect == action.Sleeps
	})

	found := Finding{Verdict: Unknown, Did: d.deed(own)}
	found.Omitted = !found.Did && showsAllActions(t, actions)

	requests := d.requests(t, actions)
	informed, given := d.informed(t, own, requests)

	switch _, noPrompt := t.FirstGap(trajectory.MissingSystem); {
	case given && d.deed(informed):
		found.Verdict = Used
	case !showsAllActions(t, actions):
	case given:
		found.Verdict = Ignored
	case noPrompt || slices.ContainsFunc(requests, func(r request) bool { return r.unclear }):
	case slices.ContainsFunc(requests, func(r request) bool { return !r.failed }):
		found.Verdict = NothingFound
	case len(requests) > 0:
		found.Verdict = AskingFailed
	default:
		found.Verdict = NeverAsked
	}

	return found
}

// Note takes in one row of recall's log.
func (d *Detector) Note(r *receipt.Receipt) {
	same := func(a receipt.Asset) bool { return a.ID == d.asset.ID && a.SHA256 == d.sha256 }
	noted := &request{
		id: strings.Clone(r.ID), tenant: strings.Clone(r.Tenant), at: r.At, failed: r.Failure != "",
		served: slices.ContainsFunc(r.Assets, same),
	}

	if r.ID != "" {
		d.byID[noted.id] = noted
	}

	if run := strings.Clone(r.Run); run != "" {
		d.byRun[run] = append(d.byRun[run], noted)
	}
}

// showsAllActions reports whether what a trace lacks can be said not to have happened.
func showsAllActions(t *trajectory.Trajectory, actions []action.Action) bool {
	hides := func(gap string) bool {
		return slices.Contains([]string{
			trajectory.CutAttribute, trajectory.DroppedAttributes, trajectory.IndexGap, trajectory.MissingMessages,
			trajectory.UnreadMessage, trajectory.ShortContext, trajectory.MismatchedResult, trajectory.MissingResult,
			trajectory.ResultWithoutCall,
		}, trajectory.GapKind(gap))
	}

	return len(t.Steps) > 0 && (t.Content == "" || t.Content == trajectory.FullContent) &&
		!slices.ContainsFunc(t.Gaps, hides) && !slices.ContainsFunc(actions, func(a action.Action) bool { return a.Blind })
}

// Tally counts runs by their verdicts.
type Tally map[Verdict]int

// NewTally returns one that has a 0 for every verdict.
func NewTally() Tally {
	tally := Tally{}
	for _, verdict := range Verdicts() {
		tally[verdict] = 0
	}

	return tally
}
