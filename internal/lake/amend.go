package lake

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/user"
	"reflect"
	"slices"
)

// Amendment changes what runs have published, all at once.
type Amendment struct {
	// Successors are made in order, and before any status changes.
	Successors []Successor
	Statuses   []StatusChange

	// Drops take the place of the files of some runs, by id.
	Drops map[string][]File

	// Doomed are the paths of files that [Lake.Sweep] is to delete. From here on, no commit can name them.
	Doomed []string

	// Erasure takes the place of the lake's last, and Pull is added to the record of pulls.
	Erasure *Erasure
	Pull    *Pull
}

// StatusChange gives a version another status.
type StatusChange struct {
	Name   string `json:"name"`
	Number int    `json:"version"`
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
}

const amendKind = "amend"

// amendEntry is an [Amendment] in the log. Its successors are among the entry's versions.
type amendEntry struct {
	Statuses []StatusChange    `json:"statuses,omitempty"`
	RunDrops map[string][]File `json:"run_drops,omitempty"`
	Doomed   []string          `json:"doomed,omitempty"`
	Erasure  *Erasure          `json:"erasure,omitempty"`
	Pull     *Pull             `json:"pull,omitempty"`

	// Swept says that what the entries up to this number doomed is deleted.
	Swept int `json:"swept,omitempty"`
}

// Amend writes the amendment that build makes, unless it is empty, and brings the catalog up to date. Build is called
// once the catalog is the latest, and again whenever another writer is first.
func (l *Lake) Amend(ctx context.Context, c *Catalog, build func() (Amendment, error)) error {
	return l.append(ctx, c, amendKind, func(e *entry) (bool, error) {
		amendment, err := build()
		if err != nil {
			return false, err
		}

		e.amendEntry = amendment.entry()

		if e.Versions, err = c.succeed(ctx, amendment.Successors); err != nil {
			return false, err
		}

		return len(e.Versions) > 0 || !reflect.ValueOf(e.amendEntry).IsZero(), c.checkDoom(ctx, e)
	})
}

// entry has nil for all that is empty.
func (a Amendment) entry() (e amendEntry) {
	e.Statuses, e.Doomed = append(e.Statuses, a.Statuses...), slices.Compact(slices.Sorted(slices.Values(a.Doomed)))

	e.Erasure, e.Pull = a.Erasure, a.Pull

	if len(a.Drops) > 0 {
		e.RunDrops = a.Drops
	}

	return e
}

func (c *Catalog) applyAmendment(ctx context.Context, e *entry) error {
	for _, change := range e.Versions {
		if _, err := c.applyChange(ctx, e, change); err != nil {
			return err
		}
	}

	for _, change := range e.Statuses {
		if err := c.mark(ctx, e, change); err != nil {
			return err
		}
	}

	for _, id := range slices.Sorted(maps.Keys(e.RunDrops)) {
		run, err := c.Run(ctx, id)
		if err != nil {
			return err
		}

		run.Drops = e.RunDrops[id]

		if err := c.storeRun(ctx, run); err != nil {
			return err
		}
	}

	return cmp.Or(c.applyErasure(e), c.applyDoom(ctx, e))
}

func (c *Catalog) mark(ctx context.Context, e *entry, change StatusChange) error {
	version, err := c.version(ctx, change.Name, change.Number)
	if err != nil {
		return err
	}

	latest, err := c.Latest(ctx, change.Name)

	switch {
	case err != nil:
		return err
	case !slices.Contains([]Status{Frozen, Retired, Erased, Deleted}, change.Status):
		return contradictionf("it gives %s the status %q", version.Ref(), change.Status)
	case version.Status.Gone():
		return contradictionf("it changes %s, which is %s", version.Ref(), version.Status)
	case change.Status.Gone() && version.Number == latest.Number:
		return contradictionf("it leaves %s without a latest version", change.Name)
	}

	version.Status = change.Status
	version.Marks = append(version.Marks, Mark{Status: change.Status, By: e.By, At: e.Time, Note: change.Note})

	return c.store(ctx, version)
}

// User returns the name under which changes are logged: $ROWMILL_USER, or else the system's name for the user.
func (*Lake) User() string {
	system := "unknown"
	if current, err := user.Current(); err == nil {
		system = current.Username
	}

	return cmp.Or(os.Getenv("ROWMILL_USER"), system)
}
