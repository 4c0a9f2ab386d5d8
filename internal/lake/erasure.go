package lake

import (
	"context"
	"errors"
	"fmt"
	"regexp"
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
	erasures table[Erasure] = "erasure" // has one row
	pulls    table[Pull]    = "pulls"   // by dataset and entry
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

	return erasures.put(c, key("all"), e.Erasure)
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

// rowFile matches the names of shards and files of drops, and so spares what a user has put among them.
var rowFile = regexp.MustCompile(`/[a-z2-7]{26}\.(parquet|jsonl)$`)

// Purge deletes every file that may hold rows and is not published: what is doomed, all cached work, and the shards
// and drops of runs that have not committed. Runs that are alive start over.
func (l *Lake) Purge(ctx context.Context, c *Catalog) error {
	if err := l.ClearWork(ctx); err != nil {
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
