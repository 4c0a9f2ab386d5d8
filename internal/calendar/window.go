package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Window is the moments t with From ≤ t < To, in UTC.
type Window struct {
	From, To time.Time
}

// String returns the window as [ParseWindow] reads it in any zone.
func (w Window) String() string {
	return w.From.Format(time.RFC3339Nano) + ".." + w.To.Format(time.RFC3339Nano)
}

// ParseWindow reads FROM..TO. Each is as [ParseMoment] takes it.
func ParseWindow(text string, zone *time.Location) (Window, error) {
	first, second, found := strings.Cut(text, "..")
	if !found {
		return Window{}, errors.New("write it as FROM..TO, such as 2026-03-01..2026-03-02 for the first of March")
	}

	from, err := ParseMoment(first, zone)
	if err != nil {
		return Window{}, err
	}

	to, err := ParseMoment(second, zone)
	if err != nil {
		return Window{}, err
	}

	if !from.Before(to) {
		return Window{}, errors.New("TO is not part of a window, so it must be later than FROM")
	}

	return Window{From: from, To: to}, nil
}

// ParseMoment reads a date or a time in ISO 8601. One that has no offset is a reading of the zone's clocks.
func ParseMoment(text string, zone *time.Location) (time.Time, error) {
	// In these years, and for a day either side, a count of nanoseconds fits 64 bits.
	const firstYear, lastYear = 1700, 2200

	moment, kind := ParseISO(text)

	switch {
	case kind == Unreadable:
		return time.Time{}, fmt.Errorf("%q is not a date such as 2026-03-01, or a time such as 2026-03-01T06:00:00Z", text)
	case moment.Year() < firstYear || moment.Year() > lastYear:
		return time.Time{}, fmt.Errorf("%q is not in the years %d to %d", text, firstYear, lastYear)
	case kind == WithOffset:
		return moment, nil
	default:
		return Moment(moment, zone), nil
	}
}
