package calendar

import (
	"strings"
	"time"
)

// Kind says how much of a moment a text spells.
type Kind int

// The kinds of text.
const (
	Unreadable    Kind = iota
	DateOnly           // 2026-03-01
	WithoutOffset      // 2026-03-01T06:00
	WithOffset         // 2026-03-01T06:00+01:00
)

// ParseISO reads a calendar date of ISO 8601, with or without a time, in the extended or the basic form. It also takes
// what databases write: a space for the T or before the offset, and UTC for the Z. The result is in UTC, and is a
// reading unless the text has an offset.
func ParseISO(text string) (time.Time, Kind) {
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment.UTC(), WithOffset
	}

	text = strings.ToUpper(strings.TrimSpace(text))
	date, rest, timed := cutAny(text, "T ")

	day, ok := parseAs(date, time.DateOnly, "20060102")

	switch {
	case !ok:
		return time.Time{}, Unreadable
	case !timed:
		return day, DateOnly
	}

	clock, _, _ := cutAny(rest, "Z+- U")
	zone := strings.TrimSpace(rest[len(clock):])

	since, ok := sinceMidnight(clock)

	switch {
	case !ok:
		return time.Time{}, Unreadable
	case zone == "":
		return day.Add(since), WithoutOffset
	case zone == "UTC":
		return day.Add(since), WithOffset
	}

	shifted, ok := parseAs(zone, "Z07:00", "Z0700", "Z07", "Z07:00:00")
	if !ok {
		return time.Time{}, Unreadable
	}

	return day.Add(since - offset(shifted, shifted.Location())), WithOffset
}

// sinceMidnight reads a time of day, which may be the day's end or a leap second.
func sinceMidnight(clock string) (time.Duration, bool) {
	switch whole, _, _ := cutAny(clock, ".,"); {
	case clock == "24:00" || clock == "24:00:00":
		return Day, true
	case len(whole) == len(time.TimeOnly) && strings.HasSuffix(whole, ":60"):
		clock = strings.TrimSuffix(whole, "60") + "59.999999999"
	}

	parsed, ok := parseAs(clock, time.TimeOnly, "15:04", "150405", "1504", "15")

	return parsed.Sub(parsed.Truncate(Day)), ok
}

func parseAs(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return parsed, true
		}
	}

	return time.Time{}, false
}

// cutAny is strings.Cut at the first of some ASCII characters.
func cutAny(text, characters string) (before, after string, found bool) {
	if at := strings.IndexAny(text, characters); at >= 0 {
		return text[:at], text[at+1:], true
	}

	return text, "", false
}
