package experiment

import (
	"context"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
)

// The journal that counts an experiment's stored trials, and the kind of its events.
const (
	trialsTopic = "trials"
	storedKind  = "stored"
)

// ResultsOf returns the dataset that an experiment's results are in, unless the user names another.
func ResultsOf(experiment string) string {
	name := strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(experiment)) + "_results"
	if name[0] < 'a' {
		return "experiment_" + name
	}

	return name
}

type storedBody struct {
	Trials int `json:"trials"`
}

// Stored says how many trials an experiment had when a run that added some came to an end.
type Stored struct {
	Experiment string    `json:"experiment"`
	Trials     int       `json:"trials"`
	By         string    `json:"stored_by"`
	At         time.Time `json:"stored_at"`
}

// StoredTrials returns the counts of an experiment, oldest first. Without a name, they are those of all.
func StoredTrials(ctx context.Context, catalog *lake.Catalog, name string) ([]Stored, error) {
	events, err := catalog.Events(ctx, lake.Journal{Topic: trialsTopic, Name: name})
	if err != nil {
		return nil, err
	}

	all := make([]Stored, len(events))

	for at, event := range events {
		if event.Kind != storedKind {
			return nil, event.Unknown()
		}

		var body storedBody
		if err := event.Decode(&body); err != nil {
			return nil, err
		}

		all[at] = Stored{event.Name, body.Trials, event.By, event.At}
	}

	return all, nil
}

// MostTrials returns the most trials that an experiment is known to have had.
func MostTrials(ctx context.Context, catalog *lake.Catalog, name string) (most int, err error) {
	all, err := StoredTrials(ctx, catalog, name)
	for _, stored := range all {
		most = max(most, stored.Trials)
	}

	return most, err
}

// RecordTrials logs how many trials an experiment has, if that is more than before.
func RecordTrials(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, name string, trials int) error {
	return in.Record(ctx, catalog, func() ([]lake.NewEvent, error) {
		if most, err := MostTrials(ctx, catalog, name); err != nil || trials <= most {
			return nil, err
		}

		journal := lake.Journal{Topic: trialsTopic, Name: name}

		return []lake.NewEvent{{Journal: journal, Kind: storedKind, Body: storedBody{trials}}}, nil
	})
}
