package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
)

// entry is one numbered file of the log. It holds no row values.
type entry struct {
	Kind string `json:"kind"`

	// ID is unique, so that a writer can tell its own entry from a rival's.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`

	// By is the user, unless the entry is a run's.
	By string `json:"by,omitempty"`

	// Versions are made by a run, or as successors by an amendment.
	Versions []change `json:"versions,omitempty"`

	runEntry
	amendEntry
	promotionEntry
	journalEntry
}

// applier returns what takes an entry of this kind into a catalog, or nil if the kind is unknown.
func (e *entry) applier() func(*Catalog, context.Context, *entry) error {
	switch e.Kind {
	case runKind:
		return (*Catalog).applyRun
	case amendKind:
		return (*Catalog).applyAmendment
	case promotionKind:
		return (*Catalog).applyPromotion
	case journalKind:
		return (*Catalog).applyEvents
	default:
		return nil
	}
}

// files returns the files that an entry publishes.
func (e *entry) files() []File {
	files := slices.Concat(e.Drops, slices.Concat(slices.Collect(maps.Values(e.RunDrops))...))

	if e.Lineage.Path != "" {
		files = append(files, e.Lineage)
	}

	if e.Erasure != nil {
		files = append(files, e.Erasure.Tombstones)
	}

	for _, change := range e.Versions {
		files = slices.AppendSeq(files, maps.Values(change.Attachments))

		for _, segment := range change.Adds {
			for _, shard := range segment.Shards {
				files = append(files, shard.File)
			}
		}
	}

	return files
}

// parseEntry refuses whatever it does not know, as that might change what the entry means. Only a run's record is
// free to gain keys.
func parseEntry(body []byte) (*entry, error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()

	var e entry

	err := decoder.Decode(&e)
	if e.applier() == nil {
		return nil, fmt.Errorf("it is of the kind %q", e.Kind)
	}

	return &e, err
}

// contradictionError says that an entry cannot follow those before it.
type contradictionError struct{ error }

func contradictionf(format string, args ...any) error {
	return contradictionError{fmt.Errorf(format, args...)}
}
