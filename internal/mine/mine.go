// Package mine finds what recurs in trajectories, and writes it down as candidates. It asks no model and runs nothing.
//
// [Miner.Look] reduces one run to small sightings, each under the key of a pattern. A [Tally] takes in all those of
// one key. [Sift] then weighs one tenant's findings against the number that were tried.
package mine

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Limits says in how many different tasks, and for how many different users, a pattern must recur.
type Limits struct{ Tasks, Users int }

// Verdict is how a run ended, by the word of someone other than the model.
type Verdict int

// The verdicts.
const (
	Unverified Verdict = iota
	Passed
	Failed
)

// Witness is what matters of the run in which something was seen.
type Witness struct {
	Task, User string
	Verdict    Verdict
}

// WitnessColumns names those of a trajectory that [WitnessOf] needs.
func WitnessColumns() []string {
	return []string{
		trajectory.TaskColumn, "user_id", "input", trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn,
		trajectory.RewardColumn,
	}
}

// WitnessOf describes a run. Runs without a task's id are of one task if they open with the same request.
func WitnessOf(t *trajectory.Trajectory) Witness {
	w := Witness{Task: t.TaskID, User: t.UserID}
	if w.Task == "" {
		w.Task = "input:" + asset.Digest(t.Input)[:16]
	}

	switch {
	case t.Verified():
		w.Verdict = Passed
	case t.VerifiedFailure():
		w.Verdict = Failed
	}

	return w
}

// Key says which sightings belong together.
type Key struct {
	Tenant  string
	Kind    asset.Kind
	Subject string
}

// Append appends the key as bytes.
func (k Key) Append(dst []byte) []byte {
	return append(counted.Append(counted.Append(dst, k.Tenant), string(k.Kind)), k.Subject...)
}

// ReadKey returns the key that [Key.Append] has written.
func ReadKey(src []byte) Key {
	tenant, src := counted.Cut(src)
	kind, subject := counted.Cut(src)

	return Key{tenant, asset.Kind(kind), string(subject)}
}

// Sighting is all that one run shows of one key. Beside the witness, it has the field of its kind.
type Sighting struct {
	Witness

	Remedies []remedy `json:",omitempty"`
	Checks   []check  `json:",omitempty"`
	Form     *form    `json:",omitempty"`
	Passage  *passage `json:",omitempty"`
}

// sightings holds those of one run and one kind, by subject.
type sightings map[string]*Sighting

func (all sightings) of(subject string) *Sighting {
	if all[subject] == nil {
		all[subject] = &Sighting{}
	}

	return all[subject]
}

// Columns names those of a trajectory that [Miner.Look] needs.
func Columns() []string {
	return slices.Concat(action.Columns(), WitnessColumns(), []string{trajectory.TenantColumn, trajectory.GapsColumn})
}

// Look calls see once for each key that a run shows, in no order. It reports whether all of the run was looked at for
// workflows: see [MostSteps].
func (m *Miner) Look(t *trajectory.Trajectory, see func(Key, *Sighting)) (whole bool) {
	// Tenants whose ids were redacted look alike.
	if redact.Marked(t.TenantID) {
		return true
	}

	r, witness := m.read(t), WitnessOf(t)

	for _, kind := range m.kinds {
		// A fault is a fact whatever came of the run. All else is weighed by the outcome.
		if witness.Verdict == Unverified && kind != asset.Note {
			continue
		}

		for subject, s := range r.sightings(kind) {
			s.Witness = witness
			see(Key{t.TenantID, kind, subject}, s)
		}
	}

	return !r.cut
}

func (r *run) sightings(kind asset.Kind) sightings {
	switch kind {
	case asset.Note:
		return r.faults()
	case asset.Skill:
		return r.checks()
	case asset.SQL:
		return r.forms(r.queryIn)
	case asset.Script:
		return r.forms(r.chainIn)
	default:
		return r.passages()
	}
}

// Finding is a candidate without its trajectories, which are those of all sightings of its key.
type Finding struct {
	Asset asset.Asset

	// Contrast is set for a skill, which [Sift] has yet to test.
	Contrast *contrast `json:",omitempty"`
}

// Tally takes in the sightings of one key.
type Tally interface {
	// Add must be given those of one task in a row.
	Add(s *Sighting)

	// Findings returns what recurs, and how many skills were tried. It is called once.
	Findings() (found []Finding, tried int)
}

// NewTally returns an empty tally for a key that [Miner.Look] has made.
func NewTally(key Key, limits Limits) Tally {
	switch key.Kind {
	case asset.Note:
		return &noteTally{key: key, limits: limits, remedies: map[remedy]*support{}}
	case asset.Skill:
		return &skillTally{key: key, limits: limits, checks: map[check]*checkTally{}}
	case asset.SQL:
		return &formTally{key: key, limits: limits, write: writeQuery}
	case asset.Script:
		return &formTally{key: key, limits: limits, write: writeScript}
	default:
		return &workflowTally{key: key, limits: limits, extensions: map[extension]*support{}}
	}
}

// Sift returns a finding as a candidate, unless it may well be chance, given how many skills its tenant's runs tried.
func Sift(f Finding, tried int) (asset.Asset, bool) {
	if f.Contrast == nil {
		return f.Asset, true
	}

	c := *f.Contrast
	c.Tried, c.Adjusted = tried, min(1, c.P*float64(tried))
	c.P, c.Adjusted = rounded(c.P), rounded(c.Adjusted)
	f.Asset.Evidence = encode(c)

	return f.Asset, c.Adjusted <= falseAlarms
}

// draft starts the candidate for a pattern. Its name is some words, and enough of its id to tell it from others.
func (k Key) draft(pattern, words, description string, moves ...move) asset.Asset {
	a := asset.Asset{
		ID: asset.IDOf(k.Tenant, k.Kind, pattern), Kind: k.Kind, Tenant: k.Tenant, Pattern: pattern,
		Description: oneLine(description),
	}
	a.Name = cmp.Or(slug(words), string(k.Kind)) + "-" + a.ID[len(a.ID)-6:]

	for _, m := range moves {
		if tool := cmp.Or(m.Tool, m.Program); k.Kind == asset.Workflow || !slices.Contains(a.Tools, tool) {
			a.Tools = append(a.Tools, tool)
		}
	}

	return a
}

// encode writes one of this package's own values, none of which can fail to be written, and decode reads it back.
func encode(value any) string {
	text, _ := json.Marshal(value) //nolint:errchkjson // see above

	return string(text)
}

func decode[T any](text string) (value T) {
	_ = json.Unmarshal([]byte(text), &value)

	return value
}
