package agenda_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/agenda"
	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/internal/lake"
)

var march = time.Date(2026, 2, 28, 0, 0, 0, 0, time.UTC)

// day returns a moment in March: 1.5 is noon on the first.
func day(n float64) time.Time { return march.Add(time.Duration(n * float64(calendar.Day))) }

// ran returns a scheduler's run of a window, which started as that ended.
func ran(from, to float64) lake.WindowRun {
	return lake.WindowRun{Window: lake.Window{From: day(from), To: day(to)}, StartedAt: day(to), Scheduled: true}
}

func TestWhatIsDue(t *testing.T) {
	var allPartial []lake.WindowRun

	for from := 1.0; from < 10; from++ {
		run := ran(from, from+1)
		run.Partial = true
		allPartial = append(allPartial, run)
	}

	byHand, early, late := ran(9, 10), ran(9, 10), ran(8, 9)
	byHand.Scheduled, early.StartedAt, late.StartedAt = false, day(9.5), day(9.5)

	for name, c := range map[string]struct {
		runs     []lake.WindowRun
		lookback time.Duration
		want     []string
	}{
		"a new pipeline":       {nil, 0, []string{"9..10 missing"}},
		"with a lookback":      {nil, 36 * time.Hour, []string{"8..9 missing", "9..10 missing"}},
		"a hole":               {[]lake.WindowRun{ran(1, 5), ran(6, 10)}, 0, []string{"5..6 missing"}},
		"after another cron":   {[]lake.WindowRun{ran(8, 8.25)}, 0, []string{"8.25..9 missing", "9..10 missing"}},
		"one yet to end":       {[]lake.WindowRun{ran(9, 11)}, calendar.Day, nil},
		"one that ran early":   {[]lake.WindowRun{early}, 0, []string{"9..10 early"}},
		"one by hand":          {[]lake.WindowRun{byHand}, 0, nil},
		"by hand, in lookback": {[]lake.WindowRun{byHand}, calendar.Day, []string{"9..10 lookback"}},
		"a final look":         {[]lake.WindowRun{ran(8, 9), ran(9, 10)}, 6 * time.Hour, []string{"8..9 lookback"}},
		"one that has settled": {[]lake.WindowRun{late, ran(9, 10)}, 6 * time.Hour, nil},
		"only seven partials": {allPartial, 0, []string{
			"3..4 partial", "4..5 partial", "5..6 partial", "6..7 partial", "7..8 partial", "8..9 partial", "9..10 partial",
		}},
	} {
		ticks, err := calendar.New("@daily", time.UTC)
		if err != nil {
			t.Fatal(err)
		}

		var got []string

		for _, item := range (agenda.Pipeline{Calendar: ticks, Lookback: c.lookback}).Due(c.runs, day(10.25), day(10.5)) {
			got = append(got, fmt.Sprintf("%v..%v %s",
				item.From.Sub(march).Hours()/24, item.To.Sub(march).Hours()/24, item.Reason))
		}

		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
