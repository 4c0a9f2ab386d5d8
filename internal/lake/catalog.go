package lake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Catalog is what the log says, up to some entry.
type Catalog struct {
	// Runs are in the order in which they started.
	Runs []*Run

	entries  int
	lastID   string
	runs     map[string]*Run
	datasets map[string][]*Version
}

// Run is one run of a pipeline.
type Run struct {
	ID string

	// Record is the run's own latest account of itself, in JSON.
	Record json.RawMessage

	// Drops are the files that say which rows ended where.
	Drops []File
}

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
	RunID         string `json:"-"`
	Rows          int64  `json:"rows"`
	ContentSHA256 string `json:"content_sha256"`

	// UnorderedSHA256 is the same for any order of the rows within each split.
	UnorderedSHA256 string `json:"unordered_sha256"`

	Packing  Packing  `json:"packing,omitzero"`
	Measures Measures `json:"measures,omitempty"`

	// Partial says that rows were lost to faults, in the run or in a dataset that it read.
	Partial bool `json:"partial,omitempty"`

	// Shards are ordered by split, and then by row.
	Shards []Shard `json:"shards"`
}

// Version is one version of a dataset.
type Version struct {
	Name          string    `json:"name"`
	Number        int       `json:"version"`
	Purpose       string    `json:"purpose"`
	Status        string    `json:"status"`
	Rows          int64     `json:"item_count"`
	ContentSHA256 string    `json:"content_sha256"`
	Partial       bool      `json:"partial"`
	RunID         string    `json:"run_id"`
	CreatedAt     time.Time `json:"created_at"`
	Layout
	Metadata

	// Measures are those of all segments together.
	Measures Measures  `json:"measures,omitempty"`
	Segments []Segment `json:"-"`
}

// Ref returns NAME@VERSION.
func (v *Version) Ref() string {
	return fmt.Sprintf("%s@%d", v.Name, v.Number)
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

// Bytes returns the size of the version's files.
func (v *Version) Bytes() int64 {
	var total int64
	for _, shard := range v.Shards() {
		total += shard.Bytes
	}

	return total
}

// Names returns the names of the datasets, sorted.
func (c *Catalog) Names() []string {
	return slices.Sorted(maps.Keys(c.datasets))
}

// Versions returns every version of every dataset, by name and then by number.
func (c *Catalog) Versions() []*Version {
	var all []*Version
	for _, name := range c.Names() {
		all = append(all, c.datasets[name]...)
	}

	return all
}

// Latest returns a dataset's latest version, or nil.
func (c *Catalog) Latest(name string) *Version {
	if versions := c.datasets[name]; len(versions) > 0 {
		return versions[len(versions)-1]
	}

	return nil
}

// ErrUnknown marks a name that the lake does not have.
var ErrUnknown = errors.New("the lake has no")

// Find returns the version that NAME or NAME@VERSION stands for.
func (c *Catalog) Find(ref string) (*Version, error) {
	name, number, numbered := strings.Cut(ref, "@")

	latest := c.Latest(name)
	if latest == nil {
		return nil, fmt.Errorf("%w dataset %q%s", ErrUnknown, name, suggest.Hint(name, c.Names()))
	}

	if !numbered {
		return latest, nil
	}

	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > latest.Number {
		return nil, fmt.Errorf("%w version %q of %s; the latest is %s", ErrUnknown, number, name, latest.Ref())
	}

	return c.datasets[name][n-1], nil
}

// apply takes in the next entry of the log.
func (c *Catalog) apply(e entry) error {
	run := c.runs[e.RunID]
	if run == nil {
		run = &Run{ID: e.RunID}
		c.runs[e.RunID] = run
		c.Runs = append(c.Runs, run)
	}

	run.Record, run.Drops = e.Run, e.Drops

	for _, change := range e.Versions {
		change.Segment.RunID = e.RunID

		version, err := c.next(change)
		if err != nil {
			return err
		}

		if version.Number != change.Number {
			return fmt.Errorf("it makes version %d of %s where %d is due", change.Number, change.Name, version.Number)
		}

		version.RunID, version.CreatedAt = e.RunID, e.Time
		c.datasets[change.Name] = append(c.datasets[change.Name], version)
	}

	c.entries++
	c.lastID = e.ID

	return nil
}

// next returns the version that a change would make.
func (c *Catalog) next(change change) (*Version, error) {
	if err := checkPaths(change.Attachments); err != nil {
		return nil, err
	}

	latest := cmp.Or(c.Latest(change.Name), &Version{})
	version := &Version{
		Name: change.Name, Number: latest.Number + 1, Purpose: change.Purpose, Status: "draft",
		Layout: change.Layout, Metadata: change.Metadata,
	}

	first, last, had := change.KeepsFirst, change.KeepsLast, len(latest.Segments)

	switch {
	case first < 0 || last < 0 || first+last > had:
		return nil, fmt.Errorf("it keeps segments that %s does not have", change.Name)
	case first == had:
		// Appending shares the list and goes on from the totals, so that a long history costs no more than its length.
		version.Segments, version.Rows, version.Measures = latest.Segments, latest.Rows, latest.Measures
		version.ContentSHA256, version.Partial = latest.ContentSHA256, latest.Partial
		version.add(change.Segment)
	default:
		version.add(slices.Concat(latest.Segments[:first], []Segment{change.Segment}, latest.Segments[had-last:])...)
	}

	return version, nil
}

func (v *Version) add(segments ...Segment) {
	for _, segment := range segments {
		v.Segments, v.Rows = append(v.Segments, segment), v.Rows+segment.Rows
		v.ContentSHA256, v.Partial = extendContent(v.ContentSHA256, segment), v.Partial || segment.Partial
		v.Measures = v.Measures.Plus(segment.Measures)
	}
}
