package standing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dag"
)

// Topic is that of the evaluators' journals, each of which has an evaluator's name. Kind is that of their events.
const (
	Topic = "evaluator"
	Kind  = "calibration"
)

// Attempt is one calibration, passed or not. It is the body of an event, and so holds neither ids nor values of rows.
type Attempt struct {
	Judge

	// By and At are those of its event. They are no part of the body.
	By string    `json:"calibrated_by,omitempty"`
	At time.Time `json:"calibrated_at,omitzero"`

	// Expires is zero unless it passed. Otherwise Shortfalls says why it did not.
	Passed     bool      `json:"passed"`
	Expires    time.Time `json:"expires,omitzero"`
	Shortfalls []string  `json:"shortfalls,omitempty"`

	// Samples has the judge's verdicts on the rows that it must tell apart.
	Samples Samples `json:"samples"`

	Agreement

	Reference Reference `json:"reference"`

	// Verdicts is the version of a dataset that has each row's verdict beside its label, and RunID the run that made it.
	Verdicts string `json:"verdicts"`
	RunID    string `json:"run_id"`
}

// Why returns the shortfalls on one line.
func (a *Attempt) Why() string { return strings.Join(a.Shortfalls, "; ") }

// Samples has something for each of the three rows that a judge must tell apart.
type Samples struct {
	Good       string `json:"good"`
	Bad        string `json:"bad"`
	Incomplete string `json:"incomplete"`
}

// Reference says where the labels were from.
type Reference struct {
	// Dataset is NAME@VERSION, and SHA256 its content hash.
	Dataset string `json:"dataset"`
	SHA256  string `json:"content_sha256"`

	// The labels were made of Columns, or else are the decisions in a version of a dataset of Reviews.
	Columns       []string `json:"label_columns,omitempty"`
	Reviews       string   `json:"reviews,omitempty"`
	ReviewsSHA256 string   `json:"reviews_sha256,omitempty"`

	// LabelledBy is as the user has stated it: people, model or program.
	LabelledBy string `json:"labelled_by"`
}

// Attempts decodes the journal of an evaluator. The error is for an event of a later release.
func Attempts(name string, journal []dag.Event) ([]Attempt, error) {
	attempts := make([]Attempt, len(journal))

	for i, event := range journal {
		decoder := json.NewDecoder(bytes.NewReader(event.Body))
		decoder.DisallowUnknownFields()

		if event.Kind != Kind || decoder.Decode(&attempts[i]) != nil {
			return nil, fmt.Errorf("the event %q of the evaluator %s is from a later Rowmill; upgrade Rowmill",
				event.Kind, name)
		}

		attempts[i].By, attempts[i].At = event.By, event.At
	}

	return attempts, nil
}
