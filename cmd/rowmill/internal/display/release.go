package display

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/rowmill/rowmill/internal/release"
	"github.com/rowmill/rowmill/internal/release/lock"
	"github.com/rowmill/rowmill/internal/visible"
)

// ReleaseCreated prints what came of `release create`.
func ReleaseCreated(w io.Writer, c *release.Creation) {
	if c.Unchanged {
		fmt.Fprintf(w, "This is %s already, so no release was created.\n", c.Ref())
	} else {
		fmt.Fprintf(w, "Created %s.\n", c.Ref())
	}

	var parts []string
	for _, part := range c.Changed {
		parts = append(parts, string(part))
	}

	if len(parts) > 0 {
		fmt.Fprintf(w, "It differs from %s@%d in: %s.\n", c.Agent, c.Since, strings.Join(parts, ", "))
	}

	if c.NeedsSimulation != "" {
		fmt.Fprintf(w, "It needs a simulation, as %s.\n", c.NeedsSimulation)
	}
}

// Releases lists releases.
func Releases(w io.Writer, releases []release.Release) {
	if len(releases) == 0 {
		fmt.Fprintln(w, "This lake has no releases.")

		return
	}

	rows := [][]string{{"RELEASE", "STAGE", "SHARE", "CREATED", "BY", "REVISION", "NOTE"}}
	for _, r := range releases {
		rows = append(rows, []string{
			r.Ref(), string(r.Stage), fmt.Sprintf("%d%%", r.Share), moment(r.At), r.By, cmp.Or(r.Revision, "-"), r.Note,
		})
	}

	table(w, "", "llrllll", rows)
}

// Release prints all that one locks.
func Release(w io.Writer, r *release.Release) {
	rows := [][]string{
		{"Release", r.Ref()},
		{"Stage", fmt.Sprintf("%s, with %d%% of runs", r.Stage, r.Share)},
		{"Created", moment(r.At) + " by " + r.By},
	}

	for _, row := range [][]string{{"Revision", r.Revision}, {"Note", r.Note}} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}

	if r.HighRisk {
		rows = append(rows, []string{"Risk", "high"})
	}

	table(w, "", "ll", rows)

	for _, part := range lock.Parts() {
		var entries [][]string
		for _, entry := range r.Entries[part] {
			entries = append(entries, []string{string(entry.Kind), entry.Name, lockedAs(&entry)})
		}

		fmt.Fprintf(w, "\n%s  %s\n", part, r.Hashes.Of(part))
		table(w, "  ", "lll", entries)
	}
}

func lockedAs(entry *lock.Entry) string {
	switch entry.Kind {
	case lock.Value:
		return cmp.Or(entry.Value, `""`)
	case lock.File:
		return shortHash(entry.SHA256)
	default:
		return entry.Value + " (" + shortHash(entry.SHA256) + ")"
	}
}

// ReleaseDifference prints each of the six parts, and what differs in it.
func ReleaseDifference(w io.Writer, d release.Difference) {
	for _, part := range d.Parts {
		if part.Old == part.New {
			fmt.Fprintf(w, "%-10s  same\n", part.Part)

			continue
		}

		var rows [][]string

		for _, e := range part.Entries {
			switch {
			case e.Old == nil:
				rows = append(rows, []string{"added", string(e.New.Kind), e.New.Name, lockedAs(e.New)})
			case e.New == nil:
				rows = append(rows, []string{"removed", string(e.Old.Kind), e.Old.Name, lockedAs(e.Old)})
			default:
				rows = append(rows, []string{"changed", string(e.New.Kind), e.New.Name, lockedAs(e.Old) + " → " + lockedAs(e.New)})
			}
		}

		fmt.Fprintf(w, "%-10s  differs\n", part.Part)
		table(w, "  ", "llll", rows)
	}
}

// Agent prints an agent's current lock, and its targets.
func Agent(w io.Writer, agent *release.Agent) {
	currentLock(w, agent.Current())

	for _, target := range agent.Targets {
		fmt.Fprintf(w, "It goes to %s.\n", visible.Text(target))
	}
}

// Publication prints a lock, and where it has arrived.
func Publication(w io.Writer, p *release.Publication) {
	if p == nil {
		return
	}

	currentLock(w, p.Lock)

	for _, delivery := range p.Targets {
		if delivery.Error == "" {
			fmt.Fprintf(w, "Published to %s.\n", visible.Text(delivery.Target))
		}
	}

	if len(p.Targets) == 0 {
		fmt.Fprintln(w, "It is published nowhere; `rowmill release publish --to` names a place.")
	}
}

func currentLock(w io.Writer, c release.Current) {
	var served []string

	for _, s := range []*release.Served{c.Stable, c.Next} {
		if s != nil {
			served = append(served, fmt.Sprintf("%s %s, %d%%", s.Ref, s.Stage, s.Share))
		}
	}

	fmt.Fprintf(w, "The lock has %s.\n", cmp.Or(strings.Join(served, "; "), "no release"))
}

// ReleaseChange prints a promotion or a rollback.
func ReleaseChange(w io.Writer, e *release.Event) {
	verb := "Promoted"
	if e.Kind == release.RolledBackKind {
		verb = "Rolled back"
	}

	fmt.Fprintf(w, "%s %s@%d: %s.\n", verb, e.Agent, e.Release, visible.Text(eventGist(e)))
}

// ReleaseHistory lists events.
func ReleaseHistory(w io.Writer, events []*release.Event) {
	if len(events) == 0 {
		fmt.Fprintln(w, "This lake has no releases.")

		return
	}

	rows := [][]string{{"WHEN", "BY", "RELEASE", "EVENT", "DETAILS"}}

	for _, e := range events {
		of, details := e.Agent, eventGist(e)
		if e.Release > 0 {
			of = fmt.Sprintf("%s@%d", e.Agent, e.Release)
		}

		if e.Note != "" {
			details = strings.TrimSpace(fmt.Sprintf("%s %q", details, e.Note))
		}

		rows = append(rows, []string{moment(e.At), e.By, of, e.Kind, details})
	}

	table(w, "", "lllll", rows)
}

func eventGist(e *release.Event) string {
	switch stable := fmt.Sprintf("%s@%d", e.Agent, e.Stable); {
	case e.Kind == release.PromotedKind && e.Experiment == "":
		return "adopted as stable without an experiment, approved by " + e.Approver
	case e.Kind == release.PromotedKind && e.Simulation == "":
		return fmt.Sprintf("%s, %d%%, on the experiment %s, approved by %s", e.Stage, e.Share, e.Experiment, e.Approver)
	case e.Kind == release.PromotedKind:
		return fmt.Sprintf("%s, %d%%, on the experiment %s and the simulation %s, approved by %s",
			e.Stage, e.Share, e.Experiment, e.Simulation, e.Approver)
	case e.Kind == release.CheckedKind:
		return fmt.Sprintf("%s, against %s in %s", e.Check.Verdict, stable, e.Check.Trajectories)
	case e.Kind == release.RolledBackKind && e.Stable > 0:
		return stable + " has all runs"
	case e.Kind == release.RolledBackKind:
		return "no release is left"
	default:
		return e.Target
	}
}
