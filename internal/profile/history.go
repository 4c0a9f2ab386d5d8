package profile

import (
	"maps"
	"slices"
	"time"
)

// Version says what made one version of a profile, and what that changed.
type Version struct {
	Version int `json:"version"`

	// At is the time of the decision, or else of the latest of the new observations.
	At           time.Time `json:"at,omitzero"`
	Observations int       `json:"observations"`
	Decision     *Decision `json:"decision,omitempty"`

	Changes []Change `json:"changes"`
}

// Change is an entry before and after a version.
type Change struct {
	Key    string  `json:"key"`
	Before Outline `json:"before"`
	After  Outline `json:"after"`
}

// Outline is an entry without its evidence.
type Outline struct {
	Value     string   `json:"value,omitempty"`
	Channel   string   `json:"channel,omitempty"`
	Confirmed bool     `json:"confirmed,omitempty"`
	Rivals    []string `json:"conflicts,omitempty"`
}

// Outline returns the entry without its evidence.
func (e Entry) Outline() (o Outline) {
	if e.Stands != nil {
		o.Value, o.Channel, o.Confirmed = e.Stands.Value, e.Stands.Channel, e.Confirmed != nil
	}

	for _, rival := range e.Rivals {
		o.Rivals = append(o.Rivals, rival.Value)
	}

	return o
}

func (o Outline) equal(other Outline) bool {
	return o.Value == other.Value && o.Channel == other.Channel && o.Confirmed == other.Confirmed &&
		slices.Equal(o.Rivals, other.Rivals)
}

// History returns every version, oldest first.
func (l *Ledger) History() (history []Version) {
	s, before := l.start(), map[string]Outline{}
	keys := slices.Sorted(maps.Keys(s.byKey))

	for made := range l.replay(s, l.Latest()) {
		v := Version{Version: s.version, Observations: len(made.observations), Changes: []Change{}}

		for _, o := range made.observations {
			if o.At.After(v.At) {
				v.At = o.At
			}
		}

		for _, d := range made.decisions {
			v.Decision, v.At = d, d.At
		}

		for _, key := range keys {
			if after := s.entry(key).Outline(); !after.equal(before[key]) {
				v.Changes, before[key] = append(v.Changes, Change{key, before[key], after}), after
			}
		}

		history = append(history, v)
	}

	return history
}
