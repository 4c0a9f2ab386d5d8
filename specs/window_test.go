package specs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/specs"
)

// windowed puts the schedule's value at 2:11 and that of the option at 7:13.
func windowed(schedule, option, value, window string) (*specs.Spec, specs.Problems) {
	text := fmt.Sprintf("name: a\nschedule: %s\nparams: {day: 'd=${window.date}', zone: Asia/Tokyo}\n"+
		"steps:\n  - uses: m\n    with:\n      %s: %s", schedule, option, value)

	return specs.Parse("s.yaml", []byte(text), specs.Values{Window: window})
}

func TestTheWindowStandsInOptions(t *testing.T) {
	const day, tokyo = "2026-03-01..2026-03-02", "{cron: '@daily', timezone: '${zone}'}"

	for _, c := range []struct {
		schedule, option, value, window, want string
		bounded                               bool
	}{
		{"", "text", "${window.from} to ${window.to}", day, "2026-03-01T00:00:00Z to 2026-03-02T00:00:00Z", true},
		{tokyo, "text", "${window.from} ${window.date}", day, "2026-02-28T15:00:00Z 2026-03-01", true},
		{"", "path", "é/${zone}/${day}/${day}$${window.to}", day, "é/Asia/Tokyo/d=2026-03-01/d=2026-03-01${window.to}", true},
		{"", "path", "${window.dates}", day, "{2026-03-01}", false},
		{"", "path", "${window.dates margin=1d}", day, "{2026-02-28,2026-03-01,2026-03-02}", false},
		{tokyo, "path", "${window.dates format=%Y/%m/%d}", day, "{2026/02/28,2026/03/01}", false},
		{"", "path", "${window.dates format=%d-%H margin=1h}", "2026-03-01..2026-03-01T01:00", "{01-00,01-01,28-23}", false},
		{"", "path", "${day}/${window.dates}", "", "d=*/*", true},
		{"", "text", "${window.to}", "", "2000-01-02T00:00:00Z", true},
	} {
		spec, problems := windowed(c.schedule, c.option, c.value, c.window)
		wantProblems(t, problems)

		var options struct {
			Path string `spec:"path"`
			Text string `spec:"text"`
		}

		step := spec.Steps[0]
		if _, problems := step.Decode(&options); len(problems) > 0 {
			t.Fatal(problems)
		}

		if got := options.Path + options.Text; got != c.want || step.Bounded() != c.bounded {
			t.Errorf("%s is %s and bounded: %t; want %s and %t", c.value, got, step.Bounded(), c.want, c.bounded)
		}

		if where, uses := step.UsesWindow(); !uses || where != at(7, 13) || spec.Window.Given != (c.window != "") {
			t.Errorf("%s uses the window %+v: %t, at %v", c.value, spec.Window, uses, where)
		}
	}
}

func TestTheWindowChangesFingerprintsButNeitherHashNorParams(t *testing.T) {
	first, _ := windowed("", "path", "${day}", "2026-03-01..2026-03-02")
	second, _ := windowed("", "path", "${day}", "2026-03-02..2026-03-03")

	if first.Steps[0].Fingerprint() == second.Steps[0].Fingerprint() {
		t.Error("two windows share a fingerprint")
	}

	if first.SHA256 != second.SHA256 || first.Params["day"] != second.Params["day"] {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestMistakesInSchedulesAndWindows(t *testing.T) {
	for schedule, want := range map[string]string{
		"{timezone: UTC}":                          `2:11: needs the key "cron"`,
		"0 0 * * *":                                "2:11: must be a map",
		"{cron: 0 0 * *}":                          "2:18: expected exactly 5 fields",
		"{cron: 0 24 * * *}":                       "2:18: above maximum",
		"{cron: 0 0 31 4 *}":                       "2:18: no time that exists",
		"{cron: '@every 1h'}":                      "2:18: no fixed ticks",
		"{cron: CRON_TZ=UTC 0 0 * * *}":            `2:18: under "timezone"`,
		"{cron: '@daily', timezone: Europe/Atlas}": "2:38: not the name of a time zone",
		"{cron: '@daily', timezone: Local}":        "2:38: not the name of a time zone",
		"{cron: '@daily', lookback: 7}":            "2:38: must be a duration such as",
		"{cron: '@daily', lookback: 0d}":           "2:38: must be a duration such as",
		"{cron: '@daily', lookbak: 7d}":            `2:28: did you mean "lookback"`,
	} {
		_, problems := windowed(schedule, "text", "x", "")
		wantProblems(t, problems, want)
	}

	for value, want := range map[string]string{
		"${window.form}":               `did you mean "from"`,
		"${window.from margin=1d}":     "takes no options",
		"${window.dates margin=1}":     "is not a duration",
		"${window.dates margin=9999d}": "more than 10000 dates",
		"${window.dates format=%j}":    "a format has",
		"${window.dates 1d}":           "takes options such as",
	} {
		_, problems := windowed("", "path", value, "")
		wantProblems(t, problems, "7:13: "+want)
	}

	_, problems := windowed("", "text", "x", "2026-03-02..2026-03-01")
	if len(problems) != 1 || !strings.HasPrefix(problems.Error(), "s.yaml: cannot use the window") {
		t.Errorf("a backward window gives %v", problems)
	}
}

func TestSchedulesAreReadAndInTheSchema(t *testing.T) {
	const start = "name: a\nsteps: [{uses: m, with: {name: '${window.date}'}}]\nschedule: "

	good := start + "{cron: 0 3 * * *, timezone: Europe/Berlin, lookback: 1w}"
	want := specs.Schedule{Cron: "0 3 * * *", Timezone: "Europe/Berlin", Lookback: specs.Duration(168 * time.Hour)}

	if got := *parse(t, good).Schedule; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	validate := validator(t)
	if err := validate(good); err != nil {
		t.Error(err)
	}

	for _, schedule := range []string{"daily", "{timezone: UTC}", "{cron: x, lookback: 7}", "{cron: x, other: 1}"} {
		if validate(start+schedule) == nil {
			t.Errorf("the schema accepts %s", schedule)
		}
	}
}
