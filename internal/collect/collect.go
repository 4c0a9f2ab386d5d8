// Package collect deletes the files of a lake that nothing needs any more.
//
// It is safe beside any other process. Files outside work/ are first doomed in the log, after which no commit can name
// them, and a run that misses a work file starts over. Heartbeats serve only to spare live runs that trouble.
package collect

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/lake"
)

// Options say what goes besides abandoned work.
type Options struct {
	// Drafts, if set, picks old drafts to delete.
	Drafts *Drafts

	// Answers, if set, picks stored answers of models to delete.
	Answers *Answers

	// DryRun writes and deletes nothing.
	DryRun bool
}

// Report says what was deleted, or in a dry run what would be.
type Report struct {
	DryRun bool `json:"dry_run"`

	// Work is markers, work files and unfinished files. Unpublished is shards, attachments and drops that no version
	// or run has. Drafts is the files that only the deleted versions had.
	Work        Amount `json:"work"`
	Unpublished Amount `json:"unpublished"`
	Drafts      Amount `json:"drafts"`

	// DeletedVersions are NAME@VERSION. AbandonedRuns died, and are now recorded as failed.
	DeletedVersions []string `json:"deleted_versions"`
	AbandonedRuns   []string `json:"abandoned_runs"`

	// DeletedAnswers counts stored answers of models.
	DeletedAnswers int `json:"deleted_answers"`

	// Spared is what was left for the sake of the LiveRuns.
	Spared   Amount   `json:"spared"`
	LiveRuns []string `json:"live_runs"`
}

// Amount counts files.
type Amount struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

func (a *Amount) add(bytes int64) {
	a.Files, a.Bytes = a.Files+1, a.Bytes+bytes
}

// collector is one collection.
type collector struct {
	Options

	lake    *lake.Lake
	catalog *lake.Catalog

	// What it found, in this order. So a live process that wrote any of the runs or files is among the processes.
	running   []string
	files     lake.Inventory
	processes map[string]lake.Process
	claimed   map[string]bool

	// since is when the oldest live process began, by the store's clock; zero if there is none.
	since time.Time
}

// Run collects a lake's garbage. It returns [lake.ErrRefused] if there is no lake, or its log is damaged.
func Run(ctx context.Context, l *lake.Lake, options Options) (Report, error) {
	c := &collector{Options: options, lake: l}
	if err := c.look(ctx, l.SoundCatalog); err != nil {
		return Report{}, err
	}

	report, err := c.deleteFiles(ctx)
	if err == nil {
		report.DeletedAnswers, err = c.deleteAnswers(ctx)
	}

	return report, err
}

func (c *collector) deleteFiles(ctx context.Context) (Report, error) {
	if c.DryRun {
		chosen, err := c.choose(ctx)

		return chosen.Report, err
	}

	chosen, err := c.freeWork(ctx)
	if err != nil {
		return Report{}, err
	}

	err = c.lake.Amend(ctx, c.catalog, func() (lake.Amendment, error) {
		work := chosen.Work

		chosen, err = c.choose(ctx)
		chosen.Work = work

		return chosen.amendment, err
	})
	if err == nil {
		err = c.lake.Sweep(ctx, c.catalog)
	}

	if err == nil {
		chosen.AbandonedRuns, err = c.bury(ctx, chosen.AbandonedRuns)
	}

	return chosen.Report, err
}

// Work deletes only the work files that [Run] would. No commit names those, so it need not read the whole log.
func Work(ctx context.Context, l *lake.Lake) error {
	c := &collector{lake: l}

	err := c.look(ctx, l.Catalog)
	if err == nil {
		_, err = c.freeWork(ctx)
	}

	return err
}

func (c *collector) look(ctx context.Context, open func(context.Context) (*lake.Catalog, error)) (err error) {
	if c.catalog, err = open(ctx); err != nil {
		return err
	}

	if c.running, err = running(ctx, c.catalog); err != nil {
		return err
	}

	if c.files, err = c.lake.Inventory(ctx); err != nil {
		return err
	}

	if c.processes, err = c.lake.Processes(ctx); err != nil {
		return err
	}

	for _, p := range c.processes {
		if p.Alive && !p.OnlyReads && (c.since.IsZero() || p.Since.Before(c.since)) {
			c.since = p.Since
		}
	}

	if c.claimed, err = c.lake.Claimed(ctx, c.files.Work, c.processes); err != nil {
		return err
	}

	// A run that has ended since the catalog was read has published some of the files.
	return c.lake.Refresh(ctx, c.catalog)
}

// freeWork comes first, since on a full disk nothing can be written to the log before it.
func (c *collector) freeWork(ctx context.Context) (choice, error) {
	chosen, err := c.choose(ctx)
	if err != nil {
		return chosen, err
	}

	return chosen, c.lake.Discard(ctx, chosen.work)
}

// choice is what is to go, as the catalog stands.
type choice struct {
	Report

	work      []lake.Listed
	amendment lake.Amendment
}

func (c *collector) choose(ctx context.Context) (choice, error) {
	chosen := choice{Report: Report{DryRun: c.DryRun, DeletedVersions: []string{}, LiveRuns: []string{}}}

	for _, id := range slices.Sorted(maps.Keys(c.processes)) {
		if c.processes[id].Alive {
			chosen.LiveRuns = append(chosen.LiveRuns, id)
		}
	}

	var err error

	if chosen.AbandonedRuns, err = c.abandoned(ctx); err != nil {
		return chosen, err
	}

	if err := c.chooseDrafts(ctx, &chosen); err != nil {
		return chosen, err
	}

	kept, err := c.chooseData(ctx, &chosen)
	c.chooseWork(kept, &chosen)

	return chosen, err
}

// chooseData dooms the files that no version or run will have, and returns the others.
func (c *collector) chooseData(ctx context.Context, chosen *choice) (kept map[string]lake.File, err error) {
	published, err := c.catalog.Published(ctx)
	if kept = published; err == nil && len(chosen.amendment.Statuses) > 0 {
		kept, err = c.catalog.PublishedAfter(ctx, chosen.amendment.Statuses)
	}

	if err != nil {
		return nil, err
	}

	doomed, err := c.catalog.Doomed(ctx)

	for _, file := range c.files.Data {
		_, stays := kept[file.Name]
		_, ofDraft := published[file.Name]
		_, doomedBefore := slices.BinarySearch(doomed, file.Name)

		switch {
		case stays:
		case doomedBefore:
			chosen.Unpublished.add(file.Bytes)
		case c.claimed[file.Name] || !ofDraft && c.recent(file):
			chosen.Spared.add(file.Bytes)
		case ofDraft:
			chosen.Drafts.add(file.Bytes)
			chosen.amendment.Doomed = append(chosen.amendment.Doomed, file.Name)
		default:
			chosen.Unpublished.add(file.Bytes)
			chosen.amendment.Doomed = append(chosen.amendment.Doomed, file.Name)
		}
	}

	return kept, err
}

// chooseWork picks all work but that of live runs, and that derived from files which are kept.
func (c *collector) chooseWork(kept map[string]lake.File, chosen *choice) {
	hashes := make(map[string]bool, len(kept))
	for _, file := range kept {
		hashes[file.Hash] = true
	}

	for _, file := range c.files.Work {
		switch from, derived := lake.DerivedFrom(file.Name); {
		case derived && hashes[from]:
		case c.claimed[file.Name] || c.recent(file) && !lake.IsPrivate(file.Name):
			chosen.Spared.add(file.Bytes)
		default:
			chosen.Work.add(file.Bytes)
			chosen.work = append(chosen.work, file)
		}
	}
}

// recent reports whether a live process may have written a file.
func (c *collector) recent(file lake.Listed) bool {
	return !c.since.IsZero() && !file.Modified.Before(c.since)
}
