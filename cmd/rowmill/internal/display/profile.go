package display

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/profile/desk"
)

// Preferences prints a line for each value that stands.
func Preferences(w io.Writer, standing []desk.Preference) {
	if len(standing) == 0 {
		fmt.Fprintln(w, "No preference stands.")

		return
	}

	rows := [][]string{{"TENANT", "USER", "VERSION", "KEY", "VALUE", "STATUS", "CHANNEL"}}

	for _, p := range standing {
		status := profile.Stands
		if p.Confirmed {
			status = "confirmed"
		}

		channel := p.Channel
		if p.ModelLabelled {
			channel += " (model-labelled)"
		}

		rows = append(rows, []string{p.Tenant, p.ID, strconv.Itoa(p.Version), p.Key, p.Value, status, channel})
	}

	table(w, "", "llrllll", rows)
}

// Profile prints a user's preferences: a line for each value that stands, waits or is outranked.
func Profile(w io.Writer, p *profile.Profile) {
	fmt.Fprintf(w, "Version %d of the profile of %s\n", p.Version, p.User)

	if len(p.Entries) == 0 {
		fmt.Fprintln(w, "  It has no preferences.")

		return
	}

	rows := [][]string{{"KEY", "VALUE", "STATUS", "CHANNEL", "LAST SEEN", "EVIDENCE"}}

	for _, e := range p.Entries {
		add := func(status string, claims ...profile.Claim) {
			for _, c := range claims {
				rows = append(rows, []string{e.Key, c.Value, status, channelOf(c), momentIfKnown(c.LastSeen), evidenceOf(c)})
			}
		}

		if e.Confirmed != nil {
			add("confirmed", *e.Stands)
		} else if e.Stands != nil {
			add(profile.Stands, *e.Stands)
		}

		add(profile.InConflict, e.Rivals...)
		add(profile.Outranked, e.Outranked...)
	}

	table(w, "  ", "llllll", rows)
}

func channelOf(c profile.Claim) string {
	if c.ModelLabelled && c.Confidence != nil {
		return fmt.Sprintf("%s (model-labelled, %.2f)", c.Channel, *c.Confidence)
	}

	return c.Channel
}

func momentIfKnown(t time.Time) string {
	if t.IsZero() {
		return "-"
	}

	return moment(t)
}

// evidenceOf gives the count of a habit, or else the last observation in the claim's channel.
func evidenceOf(c profile.Claim) string {
	if c.Channel == profile.Habit {
		return fmt.Sprintf("%d of %s", c.Runs, count(c.OfRuns, "run"))
	}

	text := ""

	for _, o := range c.Evidence {
		if o.Channel == c.Channel {
			if text = cmp.Or(o.TrajectoryID, "a setting"); o.Quote != "" {
				text = fmt.Sprintf("%q in %s", o.Quote, text)
			}
		}
	}

	if more := len(c.Evidence) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}

	return text
}

// ProfileHistory prints the versions of a profile, with a line for each change.
func ProfileHistory(w io.Writer, versions []profile.Version) {
	rows := [][]string{{"VERSION", "TIME", "MADE BY", "CHANGE"}}

	for _, v := range versions {
		lead := []string{strconv.Itoa(v.Version), momentIfKnown(v.At), causeOf(v)}
		if len(v.Changes) == 0 {
			rows = append(rows, append(lead, "-"))
		}

		for _, c := range v.Changes {
			rows = append(rows, slices.Concat(lead, []string{c.Key + ": " + outlineOf(c.After)}))
			lead = make([]string, len(lead))
		}
	}

	table(w, "", "rlll", rows)
}

func causeOf(v profile.Version) string {
	switch d := v.Decision; {
	case d == nil:
		return count(v.Observations, "observation")
	case d.Kind == profile.Rollback:
		return fmt.Sprintf("%s, who rolled back to %d", d.By, *d.To)
	default:
		return d.By + ", who confirmed"
	}
}

func outlineOf(o profile.Outline) string {
	text := "no value"

	if o.Confirmed {
		text = o.Value + " (confirmed)"
	} else if o.Value != "" {
		text = o.Value + " (" + o.Channel + ")"
	}

	if len(o.Rivals) > 0 {
		text += "; waiting: " + strings.Join(o.Rivals, ", ")
	}

	return text
}

// ProfileConflicts prints a line for each entry that waits for confirmation.
func ProfileConflicts(w io.Writer, waiting []*profile.Profile) {
	if len(waiting) == 0 {
		fmt.Fprintln(w, "No preference waits for confirmation.")

		return
	}

	rows := [][]string{{"TENANT", "USER", "VERSION", "KEY", "STANDS", "WAITING", "CHANNEL"}}

	for _, p := range waiting {
		for _, e := range p.Entries {
			o := e.Outline()
			rows = append(rows, []string{
				cmp.Or(p.Tenant, "-"), p.ID, strconv.Itoa(p.Version), e.Key, cmp.Or(o.Value, "-"),
				strings.Join(o.Rivals, ", "), e.Rivals[0].Channel,
			})
		}
	}

	table(w, "", "llrllll", rows)
}

// ProfileDecided prints a profile after a decision.
func ProfileDecided(w io.Writer, d *desk.Decided) {
	if d.Decision == nil {
		fmt.Fprintln(w, "That holds already, so nothing has changed.")
	}

	Profile(w, d.Profile)
}
