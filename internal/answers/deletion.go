package answers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
)

// Deletion deletes some of a lake's answers and keeps all others. It is safe beside runs, but not for use by two
// goroutines.
type Deletion struct {
	view   view
	dryRun bool

	rows   map[uint64]bool
	before int64

	// clean has the names of the segments that have nothing to delete.
	clean map[string]bool

	// found has, for each answer that goes, the pass that first met it.
	found map[label]int
	pass  int
}

// NewDeletion returns one that deletes nothing yet. A dry run only counts.
func NewDeletion(l *lake.Lake, dryRun bool) *Deletion {
	return &Deletion{
		view: view{files: l.AnswerFiles()}, dryRun: dryRun, before: math.MinInt64,
		rows: map[uint64]bool{}, clean: map[string]bool{}, found: map[label]int{},
	}
}

// AddRow adds the answers to requests that quoted a row with an id.
func (d *Deletion) AddRow(id string) {
	if hash := hashRow(id); id != "" && !d.rows[hash] {
		d.rows[hash] = true
		clear(d.clean)
	}
}

// AddOlder adds the answers that were stored before a time.
func (d *Deletion) AddOlder(than time.Time) {
	d.before = max(d.before, int64(than.Sub(time.Unix(0, 0)))) // unlike UnixNano, this does not overflow
	clear(d.clean)
}

func (d *Deletion) takes(r record) bool { return r.time() < d.before || r.quotesAny(d.rows) }

// Count returns how many answers it has deleted so far, or would have.
func (d *Deletion) Count() int { return len(d.found) }

// Needed reports whether the lake has any answers.
func (d *Deletion) Needed(ctx context.Context) (bool, error) {
	listed, err := d.view.list(ctx)

	return len(listed) > 0, err
}

// Run deletes at least those that were stored before it began. A later call reads only the files that are new.
func (d *Deletion) Run(ctx context.Context) error {
	if len(d.rows) == 0 && d.before == math.MinInt64 {
		return nil
	}

	if err := d.run(ctx); err != nil {
		return fmt.Errorf("deleting stored answers: %w", err)
	}

	return nil
}

// run goes over the segments again after it has changed any, since a merge may have copied an answer meanwhile. It
// waits only for what its first whole pass found, as a run may keep storing more.
func (d *Deletion) run(ctx context.Context) error {
	firstWhole := math.MaxInt

	for range mostTries {
		dirty, oldest, err := d.survey(ctx)
		if gone(err) {
			continue
		}

		if err != nil || d.dryRun {
			return err
		}

		firstWhole = min(firstWhole, d.pass)

		for _, s := range dirty {
			if err := d.rewrite(ctx, s); err != nil && !gone(err) {
				return err
			}
		}

		if oldest > firstWhole {
			return nil
		}
	}

	return errors.New("other processes keep merging them; try again")
}

// survey returns the segments to rewrite, and the earliest pass that met an answer which is still in one of them.
func (d *Deletion) survey(ctx context.Context) (dirty []*segment, oldest int, err error) {
	if err := d.view.refresh(ctx); err != nil {
		return nil, 0, err
	}

	// Small ones are the first to be merged away.
	unread := slices.SortedFunc(slices.Values(d.view.current()), bySize)
	unread = slices.DeleteFunc(unread, func(s *segment) bool { return d.clean[s.Name] })

	var mutex sync.Mutex

	d.pass++
	oldest = math.MaxInt

	err = inParallel(len(unread), func(i int) error {
		s, takes := unread[i], false

		err := s.each(ctx, s.index.end, func(r record, _ int64) {
			if d.takes(r) {
				mutex.Lock()
				defer mutex.Unlock()

				takes, oldest = true, min(oldest, d.note(r.label()))
			}
		})

		mutex.Lock()
		defer mutex.Unlock()

		// What cannot be read may be the rest of an answer that must go.
		if takes || s.damaged.Load() {
			dirty = append(dirty, s)
		} else {
			d.clean[s.Name] = err == nil
		}

		return err
	})

	return dirty, oldest, err
}

func (d *Deletion) note(l label) (pass int) {
	if d.found[l] == 0 {
		d.found[l] = d.pass
	}

	return d.found[l]
}

func (d *Deletion) rewrite(ctx context.Context, s *segment) error {
	rest, err := d.view.merge(ctx, []*segment{s}, d.takes)
	if rest != nil {
		d.clean[rest.Name] = true
	}

	return err
}
