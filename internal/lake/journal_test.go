package lake_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/lake"
)

type counted struct {
	Before int `json:"before"`
}

// count records how many events a journal had.
func count(t *testing.T, l *lake.Lake, in lake.Journal) error {
	c, err := l.Catalog(t.Context())
	if err != nil {
		return err
	}

	return l.Record(t.Context(), c, func() ([]lake.NewEvent, error) {
		events, err := c.Events(t.Context(), in)

		return []lake.NewEvent{{Journal: in, Kind: "counted", Body: counted{len(events)}}}, err
	})
}

func TestEachRivalBuildsItsEventOnAllBeforeIt(t *testing.T) {
	const writers = 40 // past a checkpoint

	l, journal := open(t, t.TempDir()), lake.Journal{Topic: "tally", Name: "a"}

	var group errgroup.Group
	for range writers {
		group.Go(func() error { return count(t, l, journal) })
	}

	must(t, group.Wait())

	events, err := catalog(t, l).Events(t.Context(), journal)
	if err != nil || len(events) != writers {
		t.Fatalf("%d events: %v", len(events), err)
	}

	for i, event := range events {
		var body counted
		if must(t, event.Decode(&body)); body.Before != i || event.Entry != i+1 || event.By == "" {
			t.Errorf("event %d saw %d before it: %+v", i, body.Before, event)
		}
	}
}

func TestJournalsAreApart(t *testing.T) {
	l := open(t, t.TempDir())

	for _, journal := range []lake.Journal{
		{Topic: "tally", Name: "ab"}, {Topic: "tally", Name: "a"}, {Topic: "tallyho", Name: "a"},
	} {
		must(t, count(t, l, journal))
	}

	for journal, want := range map[lake.Journal][]int{
		{Topic: "tally", Name: "a"}: {2}, {Topic: "tally"}: {2, 1}, {Topic: "tall"}: nil,
	} {
		events, err := catalog(t, l).Events(t.Context(), journal)
		must(t, err)

		var entries []int
		for _, event := range events {
			entries = append(entries, event.Entry)
		}

		if !slices.Equal(entries, want) {
			t.Errorf("%v has the entries %v, want %v", journal, entries, want)
		}
	}

	if err := count(t, l, lake.Journal{Topic: "tally", Name: "a b"}); err == nil {
		t.Error("a name with a space went into the journal of its first word")
	}
}

func TestAnEventWithAnUnknownKeyIsRefused(t *testing.T) {
	event := lake.Event{Body: []byte(`{"before": 1, "unless": true}`)}

	if err := event.Decode(new(counted)); err == nil || !strings.Contains(err.Error(), "upgrade Rowmill") {
		t.Errorf("got %v", err)
	}
}
