package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
)

// Erasure is what a lake keeps of all its erasures so far.
type Erasure struct {
	// Count is their number.
	Count int  `json:"count"`
	Salt  Salt `json:"salt"`

	// Tombstones is a file with those of all of them.
	Tombstones File `json:"tombstones"`

	// Purged says that no unpublished file or cached work from before the last one is left.
	Purged bool `json:"purged,omitempty"`

	// Removed counts the rows of the last one, and Unreached is its list of what may still hold them.
	Removed   int64           `json:"rows_removed"`
	Unreached json.RawMessage `json:"unreached,omitempty"`

	// By and At are taken from the entry that first has its Count.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
}

// Pull is the record of a copy that was taken out of the lake.
type Pull struct {
	Name   string `json:"name"`
	Number int    `json:"version"`
	Host   string `json:"host"`
	Folder string `json:"folder"`

	// By and At are taken from the entry.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
}

const (
	erasures     table[Erasure] = "erasure"  // has one row
	pastErasures table[Erasure] = "erasures" // by count
	pulls        table[Pull]    = "pulls"    // by dataset and entry
)

func (c *Catalog) applyErasure(e *entry) error {
	if e.Pull != nil {
		pull := *e.Pull
		pull.By, pull.At = e.By, e.Time

		if err := pulls.put(c, key(pull.Name, ordinal(c.entries)), &pull); err != nil {
			return err
		}
	}

	if e.Erasure == nil {
		return nil
	}

	erasure := *e.Erasure
	if erasure.At.IsZero() {
		erasure.By, erasure.At = e.By, e.Time
	}

	return errors.Join(erasures.put(c, key("all"), &erasure), pastErasures.put(c, key(ordinal(erasure.Count)), &erasure))
}

// Erasures returns what the lake kept after each, oldest first.
func (c *Catalog) Erasures(ctx context.Context) ([]*Erasure, error) {
	return pastErasures.all(ctx, c, under())
}

// Pulls returns those of a dataset, oldest first.
func (c *Catalog) Pulls(ctx context.Context, name string) ([]*Pull, error) {
	return pulls.all(ctx, c, under(name))
}

// Erasure returns the zero value if nothing was ever erased.
func (c *Catalog) Erasure(ctx context.Context) (Erasure, error) {
	erasure, err := erasures.get(ctx, c, key("all"))
	if erasure == nil || err != nil {
		return Erasure{}, err
	}

	return *erasure, nil
}

// Tombstones reads those of all erasures.
func (l *Lake) Tombstones(ctx context.Context, of Erasure) (all []Tombstones, err error) {
	if of.Count == 0 {
		return nil, nil
	}

	err = l.readJSON(ctx, of.Tombstones, &all)
	if errors.Is(err, ErrDamaged) {
		if c, failure := l.Catalog(ctx); failure == nil && errors.Is(of.Guard(ctx, c), ErrStale) {
			err = errErasedMeanwhile
		}
	}

	return all, err
}

// Tombstones stores those of all erasures, for an [Erasure].
func (r *Rewriter) Tombstones(ctx context.Context, all []Tombstones) (File, error) {
	return r.begin().writeJSON(ctx, ".erased", all)
}

var errErasedMeanwhile = fmt.Errorf("%w: rows were erased", ErrStale)

// Guard is a [Guard] that no erasure has followed this one.
func (e Erasure) Guard(ctx context.Context, c *Catalog) error {
	now, err := c.Erasure(ctx)
	if err == nil && now.Count != e.Count {
		return errErasedMeanwhile
	}

	return err
}

// erasing starts the ids of the heartbeats of erasures and expiries.
const erasing = "erase-"

// AnnounceErasure is [Lake.Announce] for a process that [Lake.AwaitErasures] waits for.
func (l *Lake) AnnounceErasure(ctx context.Context) (*Heartbeat, error) {
	return l.Announce(ctx, erasing+uniqueName()[:8])
}

// AwaitErasures waits, for a minute at most, while an erasure is under way, and then brings the catalog up to date.
// An erasure must plan again whenever another writer commits, so a series of quick runs could keep it out for good.
// Nothing but time depends on the wait.
func (l *Lake) AwaitErasures(ctx context.Context, c *Catalog) error {
	for began, waited := time.Now(), false; ; waited = true {
		processes, err := l.processes(ctx, erasing)
		alive := slices.ContainsFunc(slices.Collect(maps.Values(processes)), func(p Process) bool { return p.Alive })

		switch {
		case err != nil || !alive && !waited:
			return err
		case !alive || time.Since(began) > time.Minute:
			return l.Refresh(ctx, c)
		}

		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (l *Lake) clearWork(ctx context.Context, c *Catalog) error {
	files, err := l.listWork(ctx)
	if err != nil {
		return err
	}

	published, err := c.Published(ctx)
	if err != nil {
		return err
	}

	hashes := map[string]bool{}
	for _, file := range published {
		hashes[file.Hash] = true
	}

	return l.Discard(ctx, slices.DeleteFunc(files, func(file Listed) bool {
		from, derived := DerivedFrom(file.Name)

		return derived && hashes[from]
	}))
}

// rowFile matches the names of shards and files of drops, and so spares what a user has put among them.
var rowFile = regexp.MustCompile(`/` + uniquePattern + `\.(?:` + Parquet + `|` + JSONL + `)$`)

// Purge deletes every file that may hold rows and is not published: what is doomed, all work but that derived from
// published files, and the shards and drops of runs that have not committed. Runs that are alive start over.
func (l *Lake) Purge(ctx context.Context, c *Catalog) error {
	if err := l.clearWork(ctx, c); err != nil {
		return err
	}

	shards, err := l.store.List(ctx, datasetsFolder, "", 0)
	if err != nil {
		return err
	}

	drops, err := l.store.List(ctx, dropsFolder, "", 0)
	if err != nil {
		return err
	}

	err = l.Amend(ctx, c, func() (strays Amendment, err error) {
		published, err := c.Published(ctx)

		for _, file := range append(shards, drops...) {
			if _, needed := published[file.Name]; !needed && rowFile.MatchString(file.Name) {
				strays.Doomed = append(strays.Doomed, file.Name)
			}
		}

		return strays, err
	})
	if err != nil {
		return err
	}

	return l.Sweep(ctx, c)
}
