package specs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Window is the time that a run is for: the moments t with From ≤ t < To, in UTC.
type Window struct {
	From, To time.Time

	// Zone is the one in which a date means a day: the schedule's, or else UTC.
	Zone *time.Location

	// Given is false for a stand-in, with which a spec can be checked but must not be run.
	Given bool
}

const windowPrefix = "window."

// windowUse is a reference such as ${window.from}. It stays in its node's text until the schedule's zone is known.
type windowUse struct {
	start, end int
	at         Pos
}

// parseWindow reads FROM..TO. In place of an empty or a wrong text it returns a stand-in.
func parseWindow(text string, zone *time.Location) (Window, error) {
	window, err := calendar.ParseWindow(cmp.Or(text, "2000-01-01..2000-01-02"), zone)
	if err != nil {
		standIn, _ := parseWindow("", zone)

		return standIn, fmt.Errorf("cannot use the window %s: %w", quoteBriefly(text), err)
	}

	return Window{From: window.From, To: window.To, Zone: zone, Given: text != ""}, nil
}

// fill puts the window in place of the references to it, in n and below. N is the value of key.
func (w Window) fill(n *node, key string) {
	for _, item := range n.items {
		w.fill(item, key)
	}

	for _, e := range n.entries {
		w.fill(e.value, e.key)
	}

	if len(n.windowUses) == 0 {
		return
	}

	var (
		text strings.Builder
		done int
	)

	for _, use := range n.windowUses {
		name, options := use.in(n.text)

		value, err := w.value(name, options)

		switch {
		case err != nil:
			*n = *broken(use.at, "%v", err)

			return
		case text.Len() > maxGrowth:
			*n = *broken(use.at, "the window makes this spec too large")

			return
		case !w.Given && key == "path":
			value = "*" // no files are named after a stand-in, so a check looks at those of any window
		}

		text.WriteString(n.text[done:use.start] + value)
		done, n.bounded = use.end, n.bounded || name != "dates"
	}

	n.text = text.String() + n.text[done:]
}

// in returns the words of the reference, from the text that holds it.
func (u windowUse) in(text string) (name string, options []string) {
	name, rest, _ := strings.Cut(text[u.start+len("${"+windowPrefix):u.end-len("}")], " ")

	return name, strings.Fields(rest)
}

func (w Window) value(name string, options []string) (string, error) {
	if name == "dates" {
		return w.dates(options)
	}

	value, known := map[string]string{
		"from": w.From.Format(time.RFC3339Nano),
		"to":   w.To.Format(time.RFC3339Nano),
		"date": w.From.In(w.Zone).Format(time.DateOnly),
	}[name]

	switch {
	case !known:
		return "", fmt.Errorf("a window has no %q%s", name, suggest.Hint(name, []string{"from", "to", "date", "dates"}))
	case len(options) > 0:
		return "", fmt.Errorf("${window.%s} takes no options; ${window.dates} does", name)
	default:
		return value, nil
	}
}

// dates returns a pattern that matches the name of each day, or hour, that the window and its margins touch. Files may
// be named by the clocks of UTC or by those of the window's zone, so it has the names by both.
func (w Window) dates(options []string) (string, error) {
	const most = 10_000

	margin, format, err := dateOptions(options)
	if err != nil {
		return "", err
	}

	step := calendar.Day
	if strings.Contains(format, "%H") {
		step = time.Hour
	}

	var names []string

	for _, zone := range []*time.Location{time.UTC, w.Zone} {
		first := calendar.Reading(calendar.Earlier(w.From, margin, zone), zone).Truncate(step)
		last := calendar.Reading(w.To.Add(-time.Nanosecond), zone).Add(margin)

		if last.Sub(first)/step > most {
			return "", fmt.Errorf("${window.dates} would name more than %d dates; use shorter windows", most)
		}

		for reading := first; !reading.After(last); reading = reading.Add(step) {
			names = append(names, spellDate(reading, format))
		}
	}

	slices.Sort(names)

	return "{" + strings.Join(slices.Compact(names), ",") + "}", nil
}

func dateOptions(options []string) (margin time.Duration, format string, err error) {
	format = "%Y-%m-%d"

	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "margin":
			var length Duration

			length, err = ParseDuration(value)
			margin = time.Duration(length)
		case "format":
			if format = value; format == "" || strings.ContainsAny(spellDate(time.Time{}, format), "%,") {
				err = fmt.Errorf("a format has %%Y, %%m, %%d and %%H between plain text without commas, not %q", format)
			}
		default:
			err = fmt.Errorf("${window.dates} takes options such as margin=1d and format=%%Y/%%m/%%d, not %q", option)
		}

		if err != nil {
			return 0, "", err
		}
	}

	return margin, format, nil
}

func spellDate(reading time.Time, format string) string {
	return strings.NewReplacer(
		"%Y", reading.Format("2006"), "%m", reading.Format("01"), "%d", reading.Format("02"), "%H", reading.Format("15"),
	).Replace(format)
}

// first returns the first node, n or one below it, for which holds is true, or nil.
func (n *node) first(holds func(*node) bool) *node {
	if holds(n) {
		return n
	}

	children := slices.Clone(n.items)
	for _, e := range n.entries {
		children = append(children, e.value)
	}

	for _, child := range children {
		if found := child.first(holds); found != nil {
			return found
		}
	}

	return nil
}

// UsesWindow returns where the step's options first refer to the window, if they do.
func (s *Step) UsesWindow() (Pos, bool) {
	if found := s.with.first(func(n *node) bool { return len(n.windowUses) > 0 }); found != nil {
		return found.at, true
	}

	return Pos{}, false
}

// Bounded reports whether the step's options tell one window from the next. Those that use only ${window.dates} do
// not, as neighbours share dates.
func (s *Step) Bounded() bool {
	return s.with.first(func(n *node) bool { return n.bounded }) != nil
}
