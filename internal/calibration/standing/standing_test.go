package standing_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/calibration/standing"
)

const (
	passed  = `{"evaluator":"tone","version":1,"sha256":"aa","model":"m","passed":true,"expires":"2026-04-01T00:00:00Z"}`
	renewed = `{"evaluator":"tone","version":1,"sha256":"aa","model":"m","passed":true,"expires":"2026-07-01T00:00:00Z"}`
	failed  = `{"evaluator":"tone","version":1,"sha256":"aa","model":"m","passed":false}`
	fourth  = `{"evaluator":"tone","version":4,"sha256":"dd","model":"m","passed":true,"expires":"2027-01-01T00:00:00Z"}`
)

func journal(bodies ...string) (events []dag.Event) {
	for _, body := range bodies {
		events = append(events, dag.Event{Kind: "calibration", Body: []byte(body)})
	}

	return events
}

func TestTheLastAttemptAtANumberGivesItsStanding(t *testing.T) {
	expiry := time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC)
	march := expiry.Add(-time.Second)

	for name, test := range map[string]struct {
		hash, model string
		journal     []dag.Event
		at          time.Time
		state       standing.State
		says        string
	}{
		"never tried":    {"aa", "m", nil, march, standing.Uncalibrated, "tone@1 is not calibrated"},
		"another number": {"aa", "m", journal(fourth), march, standing.Uncalibrated, "tone@1 is not calibrated"},
		"passed":         {"aa", "m", journal(failed, passed, fourth), march, standing.Calibrated, ""},
		"expired":        {"aa", "m", journal(passed), expiry, standing.Calibrated, "expired on 2026-04-01"},
		"renewed":        {"aa", "m", journal(passed, renewed), expiry, standing.Calibrated, ""},
		"failed since":   {"aa", "m", journal(passed, failed), march, standing.Failed, "failed its last"},
		"new prompt":     {"bb", "m", journal(passed, fourth), march, standing.Changed, "write `version: 5`"},
		"new model":      {"bb", "n", journal(failed), march, standing.Changed, `the model "m", not "n"`},
	} {
		t.Run(name, func(t *testing.T) {
			judge := standing.Judge{Name: "tone", Version: 1, SHA256: test.hash, Model: test.model}

			got, err := standing.Of(judge, test.journal)
			if err != nil || got.State != test.state {
				t.Fatalf("it is %q (%v), want %q", got.State, err, test.state)
			}

			said := got.Warning(test.at)
			if refusal := got.Refusal(); refusal != nil {
				said = refusal.Error()
			}

			if !strings.Contains(said, test.says) || (said == "") != (test.says == "") {
				t.Errorf("it says %q, want %q", said, test.says)
			}

			if got.ComparableAt(test.at) != (test.says == "") || got.Until.IsZero() == (test.state == standing.Calibrated) {
				t.Errorf("it is comparable until %v", got.Until)
			}
		})
	}
}

func TestAnEventOfALaterReleaseIsRefused(t *testing.T) {
	for _, events := range [][]dag.Event{
		append(journal(passed), dag.Event{Kind: "withdrawal", Body: []byte(`{}`)}),
		journal(`{"evaluator":"tone","version":1,"passed":true,"only_for":"mondays"}`),
	} {
		if _, err := standing.Of(standing.Judge{Name: "tone", Version: 1}, events); err == nil {
			t.Errorf("%s was read", events[len(events)-1].Body)
		}
	}
}
