package specs

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time, written as whole numbers with units: 90s, 36h, 7d, 2w, 1d12h. A day is 24 hours.
// Zero means that the option is absent.
type Duration time.Duration

const (
	durationWords   = "duration such as 36h or 7d"
	durationPattern = `^(?:\d+[wdhms])+$`
)

var (
	durationText = regexp.MustCompile(durationPattern)
	durationPart = regexp.MustCompile(`\d+.`)
)

// durationUnit returns the length of the unit that a letter stands for.
func durationUnit(letter byte) time.Duration {
	const day = 24 * time.Hour

	return [...]time.Duration{7 * day, day, time.Hour, time.Minute, time.Second}[strings.IndexByte("wdhms", letter)]
}

// ParseDuration reads a duration as a spec or a flag gives it. Unlike an option, it takes a length of zero, as in 0s.
func ParseDuration(text string) (Duration, error) {
	if !durationText.MatchString(text) {
		return 0, fmt.Errorf("%s is not a %s", quoteBriefly(text), durationWords)
	}

	var total time.Duration

	for _, part := range durationPart.FindAllString(text, -1) {
		unit := durationUnit(part[len(part)-1])

		n, err := strconv.ParseInt(part[:len(part)-1], 10, 64)
		if err != nil || time.Duration(n) > (math.MaxInt64-total)/unit {
			return 0, fmt.Errorf("%s is too long a duration", quoteBriefly(text))
		}

		total += time.Duration(n) * unit
	}

	return Duration(total), nil
}

// String returns the duration in the largest unit, up to days, that it is a whole number of.
func (d Duration) String() string {
	for _, letter := range []byte("dhms") {
		if unit := durationUnit(letter); time.Duration(d)%unit == 0 {
			return fmt.Sprintf("%d%c", time.Duration(d)/unit, letter)
		}
	}

	return time.Duration(d).String()
}
