// Package lake keeps immutable files, and a log that says which of them make up each version of each dataset.
//
// It needs no server and takes no lock. docs/format.md states the format and its invariants.
package lake

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// FormatVersion is the newest format that this build reads, and the one that it writes.
const FormatVersion = 1

const (
	formatFile     = "lake.json"
	logFolder      = "log"
	datasetsFolder = "datasets"
	dropsFolder    = "drops"
	workFolder     = "work"
	privateFolder  = workFolder + "/private"
)

// ErrDamaged marks a file that is missing, or is not what was written.
var ErrDamaged = errors.New("damaged")

// Lake is an open lake. It is safe for use by many goroutines, and beside other processes.
type Lake struct {
	store Store
}

// Open opens the lake at a URL, which is the path of a folder or s3://bucket/prefix. Opening writes nothing, and a
// lake that does not exist yet reads as empty.
func Open(ctx context.Context, url string) (*Lake, error) {
	store, err := storeAt(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("opening the lake: %w", err)
	}

	return On(ctx, store)
}

// On opens the lake in a store.
func On(ctx context.Context, store Store) (*Lake, error) {
	l := &Lake{store: store}
	if err := l.checkFormat(ctx); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("opening the lake: %w", err)
	}

	return l, nil
}

// Locate returns the path or URL by which other programs can read one of the lake's files.
func (l *Lake) Locate(file File) string {
	return l.store.Locate(file.Path)
}

type format struct {
	Version int `json:"format"`
}

func (l *Lake) checkFormat(ctx context.Context) error {
	content, err := l.get(ctx, formatFile)
	if err != nil {
		return err
	}

	var found format

	switch err := json.Unmarshal(content, &found); {
	case err != nil || found.Version < 1:
		return fmt.Errorf("%s is %w: it names no format", l.store.Locate(formatFile), ErrDamaged)
	case found.Version > FormatVersion:
		return fmt.Errorf("%s has format %d, and this Rowmill knows formats up to %d; upgrade Rowmill",
			l.store.Locate(formatFile), found.Version, FormatVersion)
	default:
		return nil
	}
}

// create marks the store as a lake, unless it is one.
func (l *Lake) create(ctx context.Context) error {
	if err := l.checkFormat(ctx); !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	err := l.store.PutIfAbsent(ctx, formatFile, fmt.Appendf(nil, "{\"format\": %d}\n", FormatVersion))
	if errors.Is(err, fs.ErrExist) {
		return l.checkFormat(ctx)
	}

	return err
}

func (l *Lake) get(ctx context.Context, name string) ([]byte, error) {
	object, err := l.store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer object.Close()

	content := make([]byte, object.Size())
	_, err = io.ReadFull(io.NewSectionReader(object, 0, object.Size()), content)

	return content, err
}

func uniqueName() string {
	return strings.ToLower(rand.Text())
}
