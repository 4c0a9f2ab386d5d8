package lake

import (
	"fmt"
	"time"

	"github.com/rowmill/rowmill/internal/columns"
)

// Layout is what the files of a dataset's version have in common.
type Layout struct {
	Format  string                `json:"format"`
	Columns []columns.Description `json:"columns"`
}

// Metadata is what a version has besides its rows, from the run that made it.
type Metadata struct {
	// About holds for every row, and Facts only for those of that run.
	About map[string]string `json:"about,omitempty"`
	Facts map[string]string `json:"facts,omitempty"`

	// Attachments are by their paths in a pulled folder.
	Attachments map[string]File `json:"attachments,omitempty"`

	Retention Retention `json:"retention,omitzero"`
}

// Packing is how a segment's rows were asked to be dealt into shards.
type Packing struct {
	Rows    int64 `json:"rows,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
	Shuffle bool  `json:"shuffle,omitempty"`
	Seed    int64 `json:"seed,omitempty"`
}

// Segment is the rows that one run put into a dataset.
type Segment struct {
	Provenance

	Rows          int64  `json:"rows"`
	ContentSHA256 string `json:"content_sha256"`

	// UnorderedSHA256 is the same for any order of the rows within each split.
	UnorderedSHA256 string `json:"unordered_sha256"`

	// Original is what that was before rows were erased from it, if any were.
	Original string `json:"original_sha256,omitempty"`

	// Input is a hash of the steps and of all that they read, for rows that were appended without a window, and Erasures
	// counts those that the run heeded. By them a rerun is known, although an erasure or a fault changes what it makes.
	Input    string `json:"input,omitempty"`
	Erasures int    `json:"erasures,omitempty"`

	Packing  Packing  `json:"packing,omitzero"`
	Measures Measures `json:"measures,omitempty"`
	Bounds   Bounds   `json:"bounds,omitempty"`

	// Partial says that rows were lost to faults, in the run or in a dataset that it read.
	Partial bool `json:"partial,omitempty"`

	// Shards are ordered by split, and then by row.
	Shards []Shard `json:"shards"`
}

// Provenance says how a segment came into its dataset. A segment that is written anew in its place keeps it.
type Provenance struct {
	// Place is unique within a version, and orders its segments. Publish sets it, as it does RunID and AddedAt.
	Place   string    `json:"place"`
	RunID   string    `json:"run_id"`
	AddedAt time.Time `json:"added_at"`

	Pipeline string `json:"pipeline,omitempty"`
	Window   Window `json:"window,omitzero"`
}

// Totals sums up some segments.
type Totals struct {
	Rows          int64    `json:"item_count"`
	Bytes         int64    `json:"bytes"`
	ContentSHA256 string   `json:"content_sha256"`
	Partial       bool     `json:"partial"`
	Measures      Measures `json:"measures,omitempty"`

	// Bounds take the place of Measures if any of the segments has them.
	Bounds Bounds `json:"bounds,omitempty"`
}

func (t *Totals) add(segment Segment) {
	t.Rows, t.ContentSHA256 = t.Rows+segment.Rows, extendContent(t.ContentSHA256, segment)
	t.Partial, t.Measures = t.Partial || segment.Partial, t.Measures.Plus(segment.Measures)

	if len(t.Bounds)+len(segment.Bounds) > 0 {
		t.Measures, t.Bounds = nil, t.Bounds.with(segment.Bounds).with(t.Measures.bounds())
	}

	for _, shard := range segment.Shards {
		t.Bytes += shard.Bytes
	}
}

// Status says what may be done with a version.
type Status string

// A version starts as a Draft. The files of one that is Erased or Deleted are gone.
const (
	Draft   Status = "draft"
	Frozen  Status = "frozen"
	Retired Status = "retired"
	Erased  Status = "erased"
	Deleted Status = "deleted"
)

// Gone reports whether the version can no longer be read.
func (s Status) Gone() bool { return s == Erased || s == Deleted }

// Mark is one change of a version's status.
type Mark struct {
	Status Status    `json:"status"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Note   string    `json:"note,omitempty"`
}

// Summary is one version of a dataset, without its list of files.
type Summary struct {
	Name    string `json:"name"`
	Number  int    `json:"version"`
	Purpose string `json:"purpose"`
	Status  Status `json:"status"`
	Totals
	RunID     string    `json:"run_id"`
	CreatedAt time.Time `json:"created_at"`
	Layout
	Metadata

	Marks []Mark `json:"marks,omitempty"`

	// Succeeds is the version that this one is a clean copy of, and SucceededBy the other way round.
	Succeeds    int `json:"succeeds,omitempty"`
	SucceededBy int `json:"succeeded_by,omitempty"`
}

// Ref returns NAME@VERSION.
func (s *Summary) Ref() string {
	return fmt.Sprintf("%s@%d", s.Name, s.Number)
}

// Version is one version of a dataset.
type Version struct {
	Summary

	// Segments are in row order: those without a window as they were appended, and then the others by their windows.
	Segments []Segment `json:"-"`
}

// Shards returns the version's files, in row order.
func (v *Version) Shards() []Shard {
	var shards []Shard
	for _, segment := range v.Segments {
		shards = append(shards, segment.Shards...)
	}

	return shards
}

// SplitRows counts the rows of each split that has any.
func (v *Version) SplitRows() map[string]int64 {
	rows := map[string]int64{}
	for _, shard := range v.Shards() {
		rows[shard.Split] += shard.Rows
	}

	return rows
}

// AddedAt returns when a row, counted from 1, came into the dataset.
func (v *Version) AddedAt(row int64) time.Time {
	for i := range v.Segments {
		if row -= v.Segments[i].Rows; row <= 0 {
			return v.Segments[i].AddedAt
		}
	}

	return v.CreatedAt
}
