package calendar_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/calendar"
)

func TestISOTextIsRead(t *testing.T) {
	for kind, cases := range map[calendar.Kind]map[string]string{
		calendar.DateOnly: {
			"2026-03-01": "2026-03-01T00:00:00Z",
			" 20260301 ": "2026-03-01T00:00:00Z", //nolint:gocritic // the padding is what is tested
		},
		calendar.WithoutOffset: {
			"2026-03-01T06":                 "2026-03-01T06:00:00Z",
			"2026-03-01T06:07":              "2026-03-01T06:07:00Z",
			"2026-03-01 06:07:08.123456789": "2026-03-01T06:07:08.123456789Z",
			"2026-03-01 06:07:08,5":         "2026-03-01T06:07:08.5Z",
			"2026-02-28T24:00:00":           "2026-03-01T00:00:00Z",
		},
		calendar.WithOffset: {
			"2026-03-01T00:30:00+01:00":    "2026-02-28T23:30:00Z",
			"2026-03-01t00:30:00z":         "2026-03-01T00:30:00Z",
			"2026-03-01T23:30-0530":        "2026-03-02T05:00:00Z",
			"2026-03-01 00:30:00.25+02":    "2026-02-28T22:30:00.25Z",
			"2026-03-01 00:30:00 +0100":    "2026-02-28T23:30:00Z",
			"2026-03-01 00:30:00.5 UTC":    "2026-03-01T00:30:00.5Z",
			"20260301T003000Z":             "2026-03-01T00:30:00Z",
			"2016-12-31T23:59:60.5Z":       "2016-12-31T23:59:59.999999999Z",
			"1969-12-31T23:59:59.9999999Z": "1969-12-31T23:59:59.9999999Z",
		},
	} {
		for text, want := range cases {
			if got, gotKind := calendar.ParseISO(text); gotKind != kind || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q is %v of kind %d, want %s of kind %d", text, got, gotKind, want, kind)
			}
		}
	}

	for _, text := range []string{
		"", "soon", "2026-02-30", "03/01/2026", "2026-03", "1772323200", "2026-03-01T", "2026-03-01T25:00", "2026-03-01Z",
		"2026-03-01 06:00 CET", "2026-03-01 06:00 PM", "2026-03-01T06:00:00Z and more", "2026-03-01T06.5",
	} {
		if got, kind := calendar.ParseISO(text); kind != calendar.Unreadable {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestWindowsAreReadInAZone(t *testing.T) {
	_, tokyo := open(t, "@daily", "Asia/Tokyo")

	for text, want := range map[string]string{
		"2026-03-01..2026-03-02":                 "2026-02-28T15:00:00Z..2026-03-01T15:00:00Z",
		"2026-03-01T09:00..2026-03-01T01:00:00Z": "2026-03-01T00:00:00Z..2026-03-01T01:00:00Z",
		"2026-03-01":                             "write it as FROM..TO",
		"2026-03-01..":                           `"" is not a date`,
		"2026-03-01..2026-03-01":                 "must be later",
		"2026-03-01..9999-01-01":                 "is not in the years",
	} {
		window, err := calendar.ParseWindow(text, tokyo)

		got := window.String()
		if err != nil {
			got = err.Error()
		}

		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func FuzzSpellingsOfOneMomentAgree(f *testing.F) {
	f.Add("2026-03-01T06:07:08.9+01:30")
	f.Add("2026-03-01 24:00 UTC")

	f.Fuzz(func(t *testing.T, text string) {
		got, kind := calendar.ParseISO(strings.Replace(text, "T", " ", 1))

		if want, err := time.Parse(time.RFC3339, text); err == nil && (kind != calendar.WithOffset || !got.Equal(want)) {
			t.Errorf("%q with a space is %v, want %v", text, got, want)
		}
	})
}
