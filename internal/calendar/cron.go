package calendar

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Calendar has the ticks of a cron expression in a zone.
//
// A tick is the [Moment] of a reading that the expression names, so none is lost to a skipped hour, and none comes
// twice in a repeated one. Only an expression that names every hour keeps its pace through the repeated hour.
type Calendar struct {
	// readings works in UTC. In any other zone, the library loses and doubles ticks when the clocks change.
	readings *cron.SpecSchedule
	zone     *time.Location
}

// New returns the calendar of a cron expression of five fields, or of a name such as @daily.
func New(expression string, zone *time.Location) (*Calendar, error) {
	switch expression = strings.TrimSpace(expression); {
	case strings.Contains(expression, "TZ="):
		return nil, errors.New(`name the zone under "timezone"`)
	case strings.HasPrefix(expression, "@every"):
		return nil, errors.New(`@every has no fixed ticks; write them out, as in "0 */6 * * *"`)
	}

	parsed, err := cron.ParseStandard(sundayAsZero(expression))
	if err != nil {
		return nil, fmt.Errorf("%w; the fields are minute, hour, day, month and weekday", err)
	}

	c := &Calendar{readings: parsed.(*cron.SpecSchedule), zone: zone}
	c.readings.Location = time.UTC

	// A field of nothing but commas names no value, and the library would search the rest of the day for one.
	if c.readings.Minute == 0 || c.readings.Hour == 0 || c.nextReading(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("it names no time that exists")
	}

	return c, nil
}

var endsOnSeven = regexp.MustCompile(`^([0-6])-7$`)

// sundayAsZero respells weekday 7, which cron takes and the library does not.
func sundayAsZero(expression string) string {
	fields := strings.Fields(expression)
	if len(fields) != 5 {
		return expression
	}

	days := strings.Split(fields[4], ",")
	for i, day := range days {
		if days[i] = endsOnSeven.ReplaceAllString(day, "$1-6,0"); day == "7" {
			days[i] = "0"
		}
	}

	return strings.Join(append(fields[:4], strings.Join(days, ",")), " ")
}

// nextReading returns the first reading after the given one that the expression names.
func (c *Calendar) nextReading(after time.Time) time.Time {
	if next := c.readings.Next(after); !next.IsZero() {
		return next
	}

	// The library looks five years ahead, and leap days can be eight apart.
	return c.readings.Next(after.AddDate(4, 0, 0))
}

// Next returns the first tick after a moment.
func (c *Calendar) Next(after time.Time) time.Time {
	reading := c.nextReading(Reading(after, c.zone))
	for !Moment(reading, c.zone).After(after) {
		reading = c.nextReading(reading)
	}

	tick := Moment(reading, c.zone)

	const everyHour = 1<<24 - 1

	if c.readings.Hour&everyHour == everyHour {
		return c.repeatBefore(after.UTC(), tick)
	}

	return tick
}

// repeatBefore returns the first moment between two at which the clocks, having been set back, show a named reading
// again. If there is none, it returns the second.
func (c *Calendar) repeatBefore(after, tick time.Time) time.Time {
	if offset(after.Add(-Day), c.zone) <= offset(after.Add(Day), c.zone) {
		return tick
	}

	for moment := after.Truncate(time.Minute).Add(time.Minute); moment.Before(tick) && moment.Sub(after) < Day; {
		if reading := Reading(moment, c.zone); c.nextReading(reading.Add(-time.Second)).Equal(reading) {
			return moment
		}

		moment = moment.Add(time.Minute)
	}

	return tick
}

// Last returns the latest tick that is not after a moment.
func (c *Calendar) Last(moment time.Time) time.Time {
	tick := c.Next(moment.Add(-time.Minute))
	for back := time.Hour; tick.After(moment); back *= 2 {
		tick = c.Next(moment.Add(-back))
	}

	for next := c.Next(tick); !next.After(moment); next = c.Next(tick) {
		tick = next
	}

	return tick
}

// Ended returns the latest window from tick to tick that had ended at a moment.
func (c *Calendar) Ended(moment time.Time) Window {
	end := c.Last(moment)

	return Window{From: c.Last(end.Add(-time.Nanosecond)), To: end}
}

// Earlier is [Earlier] in the calendar's zone.
func (c *Calendar) Earlier(moment time.Time, by time.Duration) time.Time {
	return Earlier(moment, by, c.zone)
}

// Cut yields the pieces into which the ticks cut a window, oldest first. They tile it, so the first and the last are
// shorter than the others if it does not start and end on ticks.
func (c *Calendar) Cut(whole Window) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		for from := whole.From; from.Before(whole.To); {
			to := c.Next(from)
			if to.After(whole.To) {
				to = whole.To
			}

			if !yield(Window{From: from, To: to}) {
				return
			}

			from = to
		}
	}
}
