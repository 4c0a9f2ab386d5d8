package profile

import (
	"slices"
	"time"
)

// Profile is a user's preferences at one version.
type Profile struct {
	User

	Version int     `json:"version"`
	Entries []Entry `json:"entries"`
}

// Entry is one preference.
type Entry struct {
	Key string `json:"key"`

	// Stands is nil while the first values are in conflict. Confirmed is set if a person has chosen it.
	Stands    *Claim    `json:"stands"`
	Confirmed *Decision `json:"confirmed,omitempty"`

	// Rivals wait for confirmation, and Outranked have lost to a higher channel.
	Rivals    []Claim `json:"conflicts,omitempty"`
	Outranked []Claim `json:"outranked,omitempty"`
}

// Claim is a value with all that speaks for it.
type Claim struct {
	Value string `json:"value"`

	// Channel is the highest of its evidence. ModelLabelled says that all the evidence in that channel is a model's,
	// and Confidence is then the highest that the model gave.
	Channel       string   `json:"channel"`
	ModelLabelled bool     `json:"model_labelled"`
	Confidence    *float64 `json:"confidence,omitempty"`

	// Runs counts those in which the habit's expression gave this value, of OfRuns in which it gave any.
	Runs   int `json:"runs,omitempty"`
	OfRuns int `json:"of_runs,omitempty"`

	FirstSeen time.Time      `json:"first_seen,omitzero"`
	LastSeen  time.Time      `json:"last_seen,omitzero"`
	Evidence  []*Observation `json:"evidence"`

	// rank is its channel's, or 0 for a habit below its threshold.
	rank int
}

// Choices returns the values that can be confirmed.
func (e Entry) Choices() []Claim {
	if e.Stands == nil {
		return e.Rivals
	}

	return append([]Claim{*e.Stands}, e.Rivals...)
}

func (e Entry) isEmpty() bool { return e.Stands == nil && len(e.Rivals) == 0 }

// statusOf returns that of an observation which is evidence of a claim.
func (e Entry) statusOf(o *Observation, claim *Claim) string {
	switch {
	case e.Stands != nil && e.Stands.Value == o.Value:
		return Stands
	case slices.ContainsFunc(e.Rivals, func(rival Claim) bool { return rival.Value == o.Value }):
		return InConflict
	case claim != nil && claim.rank > 0:
		return Outranked
	default:
		return TooRare
	}
}

// weigh fills in a claim from its evidence, given how many runs had any value of the habit.
func (c *Claim) weigh(ofRuns int, threshold Threshold) {
	var surest *Observation

	runs := map[string]bool{}

	for _, o := range c.Evidence {
		if o.Channel == Habit {
			runs[o.run()] = true
		}

		if surest == nil || rank(o.Channel) > rank(surest.Channel) ||
			o.Channel == surest.Channel && o.certainty() > surest.certainty() {
			surest = o
		}

		if o.At.After(c.LastSeen) {
			c.LastSeen = o.At
		}

		if !o.At.IsZero() && (c.FirstSeen.IsZero() || o.At.Before(c.FirstSeen)) {
			c.FirstSeen = o.At
		}
	}

	c.Channel, c.ModelLabelled, c.Confidence = surest.Channel, surest.By != nil, surest.Confidence

	if c.Runs = len(runs); c.Runs > 0 {
		c.OfRuns = ofRuns
	}

	if c.Channel != Habit || c.Runs >= threshold.Runs && float64(c.Runs)/float64(ofRuns) >= threshold.Share {
		c.rank = rank(c.Channel)
	}
}
