package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The names that Rowmill gives to its files. Whatever else lies in a lake's folder is somebody else's.
const (
	uniquePattern = `[a-z2-7]{26}`
	taskPattern   = `(?:` + uniquePattern + `\.[a-z]+|[0-9a-f-]{32,}\.json)`
)

var (
	dataName = regexp.MustCompile(`^(?:` + dropsFolder + `/` + uniquePattern + `(?:\.[a-z]+)+|` + datasetsFolder +
		`/[a-z][a-z0-9_]*/(?:` + uniquePattern + `\.(?:` + Parquet + `|` + JSONL + `)|attachments/` + uniquePattern + `))$`)

	workName = regexp.MustCompile(`^(?:` + sharedFolder + `/` + taskPattern +
		`|` + privateFolder + `/[\w-]+\.` + taskPattern + `(?:\.unfinished)?` +
		`|` + derivedFolder + `/[0-9a-f]{64}-[\w.-]+` +
		`|` + unfinished + `/` + uniquePattern + `(?:\.probe)?)$`)

	markerName = regexp.MustCompile(
		`^(?:` + sharedFolder + `/|` + privateFolder + `/[\w-]+\.)([0-9a-f]+)-[0-9a-f]+\.json$`)
)

// Inventory lists the files that Rowmill has written and that may cease to be needed.
type Inventory struct {
	// Data are shards, attachments and drops, published or not. Work are markers, work files and unfinished files.
	Data, Work []Listed
}

// Inventory lists the lake's files, but for those of its log and its heartbeats.
func (l *Lake) Inventory(ctx context.Context) (found Inventory, err error) {
	for _, folder := range []string{datasetsFolder, dropsFolder} {
		files, err := l.store.List(ctx, folder, "", 0)
		if err != nil {
			return found, err
		}

		files = slices.DeleteFunc(files, func(f Listed) bool { return !dataName.MatchString(f.Name) })
		found.Data = append(found.Data, files...)
	}

	found.Work, err = l.listWork(ctx)

	return found, err
}

func (l *Lake) listWork(ctx context.Context) ([]Listed, error) {
	files, err := l.store.List(ctx, workFolder, "", 0)

	return slices.DeleteFunc(files, func(file Listed) bool {
		// A probe holds no rows, and comes before any heartbeat. If it vanished, the store would seem unsafe.
		probing := strings.HasSuffix(file.Name, ".probe") && time.Since(file.Modified) < silentFor

		return probing || !workName.MatchString(file.Name)
	}), err
}

// SoundCatalog is [Lake.Catalog] for those who delete what it does not name. It reads the whole log, and returns
// [ErrRefused] unless there is a lake and its log is whole.
func (l *Lake) SoundCatalog(ctx context.Context) (*Catalog, error) {
	if err := l.checkFormat(ctx); errors.Is(err, fs.ErrNotExist) {
		return nil, Refusef("there is no lake here: %s is missing", l.store.Locate(formatFile))
	} else if err != nil {
		return nil, err
	}

	// A run is in the log before it writes a shard, so these are listed first.
	shards, err := l.store.List(ctx, datasetsFolder, "", 0)
	if err != nil {
		return nil, err
	}

	switch replayed, damaged, err := l.verifyLog(ctx); {
	case err != nil:
		return nil, err
	case len(damaged) > 0:
		return nil, Refusef("nothing can be deleted while %s", damaged[0].Cause)
	case replayed.entries == 0 && slices.ContainsFunc(shards, func(f Listed) bool { return dataName.MatchString(f.Name) }):
		return nil, Refusef("nothing can be deleted while %v", l.missingEntry(1))
	}

	return l.Catalog(ctx)
}

// PublishedAfter is like [Catalog.Published], as if some statuses had changed.
func (c *Catalog) PublishedAfter(ctx context.Context, changes []StatusChange) (map[string]File, error) {
	next, err := c.after(ctx, &entry{Kind: amendKind, amendEntry: amendEntry{Statuses: changes}})
	if err != nil {
		return nil, err
	}

	return next.Published(ctx)
}

// Claimed returns the paths that live processes have a claim to among some work: their private files, the markers of
// their tasks, and the files that those name.
func (l *Lake) Claimed(ctx context.Context, work []Listed, processes map[string]Process) (map[string]bool, error) {
	keys, claimed := map[string]bool{}, map[string]bool{}

	for _, p := range processes {
		for _, start := range p.Work {
			keys[start] = keys[start] || p.Alive
		}
	}

	for _, file := range work {
		if owner, private := privateOwner(file.Name); private && processes[owner].Alive {
			claimed[file.Name] = true
		}

		if match := markerName.FindStringSubmatch(file.Name); match == nil || !keys[match[1]] {
			continue
		}

		content, err := l.get(ctx, file.Name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading the work of a live run: %w", err)
		}

		var done marker
		if body, intact := unwrap(content); intact && json.Unmarshal(body, &done) == nil {
			claimed[file.Name] = true

			for _, named := range done.Files {
				claimed[named.Path] = true
			}
		}
	}

	return claimed, nil
}

// IsPrivate reports whether a path is in some run's private workspace.
func IsPrivate(path string) bool {
	_, private := privateOwner(path)

	return private
}
