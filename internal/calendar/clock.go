// Package calendar cuts time into windows at the ticks of a cron expression, by the clocks of one zone.
//
// It keeps two things apart: a moment, and a reading, which is what a clock on the wall shows. A reading is held as a
// time.Time in UTC, where every day has 24 hours and so arithmetic is plain.
package calendar

import (
	"fmt"
	"sort"
	"time"
	_ "time/tzdata" // a container often has no zones of its own
)

// Day is the length of a day on the wall.
const Day = 24 * time.Hour

// Zone returns the zone of an IANA name, such as Europe/Berlin. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)

	// Windows must not depend on the machine that cuts them.
	if err != nil || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("%q is not the name of a time zone, such as UTC or Europe/Berlin", name)
	}

	return zone, nil
}

// Reading returns what the zone's clocks show at a moment.
func Reading(moment time.Time, zone *time.Location) time.Time {
	return moment.UTC().Add(offset(moment, zone))
}

// Moment returns, in UTC, when the zone's clocks first show a reading or a later one. So a reading that they repeat
// counts the first time, and one that they skip counts as they jump over it.
func Moment(reading time.Time, zone *time.Location) time.Time {
	// No zone is a day away from UTC, and none changes its clocks twice in two days.
	byOld := reading.Add(-offset(reading.Add(-Day), zone))
	byNew := reading.Add(-offset(reading.Add(Day), zone))

	for _, moment := range []time.Time{byOld, byNew} {
		if Reading(moment, zone).Equal(reading) {
			return moment
		}
	}

	before := byNew.Truncate(time.Second)
	after := func(seconds int) time.Time { return before.Add(time.Duration(seconds) * time.Second) }

	return after(sort.Search(int(byOld.Sub(before)/time.Second), func(seconds int) bool {
		return !Reading(after(seconds), zone).Before(reading)
	}))
}

// Earlier returns the moment at which the zone's clocks showed that much less. A day back is the same time of day,
// whether that is 23, 24 or 25 hours ago.
func Earlier(moment time.Time, by time.Duration, zone *time.Location) time.Time {
	if by < Day {
		return moment.Add(-by)
	}

	return Moment(Reading(moment, zone).Add(-by), zone)
}

func offset(moment time.Time, zone *time.Location) time.Duration {
	_, seconds := moment.In(zone).Zone()

	return time.Duration(seconds) * time.Second
}
