package calendar_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/calendar"
)

func open(t *testing.T, expression, zoneName string) (*calendar.Calendar, *time.Location) {
	t.Helper()

	zone, err := calendar.Zone(zoneName)
	if err != nil {
		t.Fatal(err)
	}

	c, err := calendar.New(expression, zone)
	if err != nil {
		t.Fatal(err)
	}

	return c, zone
}

func TestWindowsWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct{ why, cron, zone, window, lengths string }{
		{"a short day", "@daily", "Europe/Berlin", "2026-03-28..2026-03-31", "24h 23h 24h"},
		{"a long day", "@daily", "America/New_York", "2026-10-31..2026-11-03", "24h 25h 24h"},
		{"a skipped tick", "30 2 * * *", "Europe/Berlin", "2026-03-28T02:30..2026-03-30T02:30", "23h30m 23h30m"},
		{"a repeated tick", "30 2 * * *", "Europe/Berlin", "2026-10-24T02:30..2026-10-26T02:30", "24h 25h"},
		{"two skipped ticks", "10,40 2 * * *", "Europe/Berlin", "2026-03-29..2026-03-30", "2h 21h"},
		{"hours in spring", "@hourly", "Europe/Berlin", "2026-03-29T01:00..2026-03-29T04:00", "1h 1h"},
		{"hours in autumn", "@hourly", "Europe/Berlin", "2026-10-25T01:00..2026-10-25T04:00", "1h 1h 1h 1h"},
		{"no midnight", "@daily", "America/Sao_Paulo", "2018-11-03..2018-11-06", "24h 23h 24h"},
		{"two midnights", "@daily", "America/Havana", "2025-11-01..2025-11-04", "24h 25h 24h"},
		{"half an hour", "@daily", "Australia/Lord_Howe", "2026-10-03..2026-10-06", "24h 23h30m 24h"},
		{"a day that never was", "@daily", "Pacific/Apia", "2011-12-29..2012-01-01", "24h 24h"},
		{"off the ticks", "0 6 * * *", "", "2026-03-01..2026-03-03", "6h 24h 18h"},
		{"Sunday as 7", "0 0 * * 7", "", "2026-03-01..2026-03-10", "168h 48h"},
		{"weekends", "0 0 * * 6-7", "", "2026-03-01..2026-03-09", "144h 24h 24h"},
		{"leap days eight years apart", "0 0 29 2 *", "", "2096-02-29..2104-03-01", "70104h 24h"},
	} {
		cuts, zone := open(t, c.cron, c.zone)

		whole, err := calendar.ParseWindow(c.window, zone)
		if err != nil {
			t.Fatal(err)
		}

		var got, want []time.Duration

		for window := range cuts.Cut(whole) {
			got = append(got, window.To.Sub(window.From))
		}

		for text := range strings.FieldsSeq(c.lengths) {
			length, _ := time.ParseDuration(text)
			want = append(want, length)
		}

		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.why, got, want)
		}
	}
}

// rule is a cron expression with its meaning.
type rule struct {
	cron   string
	hourly bool
	names  func(reading time.Time) bool
}

func rules() []rule {
	at := func(hour, minute int) func(time.Time) bool {
		return func(r time.Time) bool { return r.Hour() == hour && r.Minute() == minute }
	}

	return []rule{
		{"@daily", false, at(0, 0)},
		{"30 2 * * *", false, at(2, 30)},
		{"45 1 * * *", false, at(1, 45)},
		{"59 23 * * *", false, at(23, 59)},
		{"0 */2 * * *", false, func(r time.Time) bool { return r.Hour()%2 == 0 && r.Minute() == 0 }},
		{"*/20 0-3 * * *", false, func(r time.Time) bool { return r.Hour() <= 3 && r.Minute()%20 == 0 }},
		{"15 2 * * sun", false, func(r time.Time) bool { return at(2, 15)(r) && r.Weekday() == time.Sunday }},
		{"0 0 1 * mon", false, func(r time.Time) bool { return at(0, 0)(r) && (r.Day() == 1 || r.Weekday() == time.Monday) }},
		{"@hourly", true, func(r time.Time) bool { return r.Minute() == 0 }},
		{"*/25 * * * *", true, func(r time.Time) bool { return r.Minute()%25 == 0 }},
		{"40 * * * sun", true, func(r time.Time) bool { return r.Minute() == 40 && r.Weekday() == time.Sunday }},
	}
}

// watch finds the ticks between two moments as a person would, who looks at the clock each minute and remembers the
// latest time that it has shown.
func (r rule) watch(zone *time.Location, from, to time.Time) (ticks []time.Time) {
	look := func(moment time.Time) time.Time {
		local := moment.In(zone)

		return time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC)
	}

	latest := look(from)

	for moment := from.Add(time.Minute); moment.Before(to); moment = moment.Add(time.Minute) {
		shown := look(moment)
		due := r.hourly && r.names(shown)

		for latest.Before(shown) {
			latest = latest.Add(time.Minute)
			due = due || r.names(latest)
		}

		if due {
			ticks = append(ticks, moment)
		}
	}

	return ticks
}

func TestTicksAreThoseOfWatchingTheClock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))

	for zoneName, changes := range map[string][]string{
		"UTC":                 {"2028-02-29"},
		"Asia/Kathmandu":      {"2026-01-01"},
		"Europe/Berlin":       {"2026-03-29", "2026-10-25", "2040-12-31"},
		"America/New_York":    {"2026-03-08", "2026-11-01"},
		"America/Sao_Paulo":   {"2018-11-04", "2019-02-17"},
		"America/Havana":      {"2025-03-09", "2025-11-02"},
		"Australia/Lord_Howe": {"2026-04-05", "2026-10-04"},
		"Antarctica/Troll":    {"2026-03-29", "2026-10-25"},
		"Pacific/Chatham":     {"2026-04-05", "2026-09-27"},
		"Pacific/Apia":        {"2011-12-30"},
	} {
		for _, change := range changes {
			day, _ := time.Parse(time.DateOnly, change)

			for _, r := range rules() {
				c, zone := open(t, r.cron, zoneName)
				want := r.watch(zone, day.AddDate(0, 0, -9), day.AddDate(0, 0, 9))

				t.Run(zoneName+" "+change+" "+r.cron, func(t *testing.T) { compare(t, c, want, random) })
			}
		}
	}
}

func compare(t *testing.T, c *calendar.Calendar, ticks []time.Time, random *rand.Rand) {
	var want []calendar.Window
	for i := 1; i < len(ticks); i++ {
		want = append(want, calendar.Window{From: ticks[i-1], To: ticks[i]})
	}

	if got := slices.Collect(c.Cut(calendar.Window{From: ticks[0], To: ticks[len(ticks)-1]})); !slices.Equal(got, want) {
		t.Fatalf("-want +got:\n%s", cmp.Diff(want, got))
	}

	for i, window := range want {
		// Of many windows, those around the change are enough.
		if middle := len(want) / 2; max(i-middle, middle-i) > 80 {
			continue
		}

		inside := window.From.Add(time.Duration(random.Int64N(int64(window.To.Sub(window.From)))))

		if last, next := c.Last(inside), c.Next(inside); last != window.From || next != window.To {
			t.Errorf("%v is between %v and %v, want %v", inside, last, next, window)
		}

		if got := c.Ended(window.To); got != window {
			t.Errorf("at its end, %v had ended, want %v", got, window)
		}
	}
}

func TestDaysBackAreDaysOnTheWall(t *testing.T) {
	_, berlin := open(t, "@daily", "Europe/Berlin")

	for _, c := range []struct {
		moment string
		by     time.Duration
		want   string
	}{
		{"2026-03-30T00:00:00+02:00", 2 * calendar.Day, "2026-03-28T00:00:00+01:00"},
		{"2026-10-26T00:00:00+01:00", calendar.Day, "2026-10-25T00:00:00+02:00"},
		{"2026-03-29T03:00:00+02:00", time.Hour, "2026-03-29T01:00:00+01:00"},
	} {
		moment, _ := time.Parse(time.RFC3339, c.moment)

		if got := calendar.Earlier(moment, c.by, berlin).In(berlin).Format(time.RFC3339); got != c.want {
			t.Errorf("%v before %s is %s, want %s", c.by, c.moment, got, c.want)
		}
	}
}

func FuzzAnExpressionIsRefusedOrTicks(f *testing.F) {
	for _, seed := range []string{
		"@weekly", "0 0 30 2 *", "TZ=UTC", ", * * * *", "* , * * *", "@every 1h", "0 0 * * 5-7",
	} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, expression string) {
		c, err := calendar.New(expression, time.UTC)
		if err != nil {
			return
		}

		moment := time.Date(2026, 3, 1, 12, 0, 30, 0, time.UTC)
		if last, next := c.Last(moment), c.Next(moment); last.After(moment) || !next.After(moment) || c.Next(last) != next {
			t.Errorf("%q puts %v between %v and %v", expression, moment, last, next)
		}
	})
}
