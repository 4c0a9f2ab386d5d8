package standing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/dag"
)

// Topic is that of the evaluators' journals, each of which has an evaluator's name. Kind is that of their events.
const (
	Topic = "evaluator"
	Kind  = "calibration"
)

// Attempt is one calibration, passed or not. It is the body of an event.
type Attempt struct {
	Judge

	// Expires is zero unless it passed.
	Passed  bool      `json:"passed"`
	Expires time.Time `json:"expires,omitzero"`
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
	}

	return attempts, nil
}
