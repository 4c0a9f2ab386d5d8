package specs

import (
	"cmp"
	"time"

	"github.com/rowmill/rowmill/internal/calendar"
)

// Schedule says where a pipeline's windows start and end.
type Schedule struct {
	Cron     string   `spec:"cron,required" doc:"When one window ends and the next starts, such as 0 0 * * * or @daily."`
	Timezone string   `spec:"timezone" doc:"The zone of the ticks and of dates, such as Europe/Berlin. By default, UTC."`
	Lookback Duration `spec:"lookback" doc:"At each tick, the windows that reach into this much of the past run again."`
}

// checkSchedule finds the mistakes in the text of a schedule, which is written at n, and returns its zone.
func checkSchedule(schedule *Schedule, n *node, problems *Problems) *time.Location {
	zone, err := calendar.Zone(schedule.Timezone)
	if written, _ := n.find("timezone"); err != nil {
		problems.Addf(written.value.at, "%v", err)
	}

	zone = cmp.Or(zone, time.UTC)

	if written, _ := n.find("cron"); schedule.Cron != "" {
		if _, err := calendar.New(schedule.Cron, zone); err != nil {
			problems.Addf(written.value.at, "cannot use the cron expression %s: %v", quoteBriefly(schedule.Cron), err)
		}
	}

	return zone
}
