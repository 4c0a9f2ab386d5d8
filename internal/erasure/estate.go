package erasure

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// estate is all that one catalog holds rows in, and how it hangs together.
type estate struct {
	datasets []*dataset
	runs     map[string]*run
	origins  []*origin

	// shards and drops have each file once, however many segments or runs share it.
	shards []*shard
	drops  []*dropFile

	kinship kinship
}

// dataset is one with all its history.
type dataset struct {
	name     string
	versions []*lake.Summary // by number, less one
	holdings []lake.Holding

	// segments are those of the versions that are not gone, each once, and in row order for each version.
	segments []*segment
}

func (d *dataset) latest() *lake.Summary { return d.versions[len(d.versions)-1] }

// segment is one that some version can still be read with.
type segment struct {
	lake.Segment

	// of is such a version, and spans has the ranges of the numbers of all that hold it.
	of    *lake.Summary
	spans [][2]int

	shards []*shard
}

// segmentKey is equal for the holdings of one segment.
type segmentKey struct{ runID, place, content string }

func keyOf(s lake.Segment) segmentKey { return segmentKey{s.RunID, s.Place, s.ContentSHA256} }

// shard is a file of rows.
type shard struct {
	lake.Shard

	of *lake.Summary

	// Its rows came from the origins, and the readers have read them.
	origins, readers []*origin
}

func (s *shard) has(column string) bool {
	return slices.ContainsFunc(s.of.Columns, func(c columns.Description) bool { return c.Name == column })
}

// dropFile is a file of drops, which runs that did the same work share.
type dropFile struct {
	lake.File

	runs []*run
}

// loadDataset reads a dataset's history from the catalog.
func loadDataset(ctx context.Context, c *lake.Catalog, name string) (*dataset, error) {
	versions, err := lake.Collect(c.Versions(ctx, name), 0)
	if err != nil {
		return nil, err
	}

	d := &dataset{name: name, versions: versions}
	if d.holdings, err = lake.Collect(c.Holdings(ctx, name), 0); err != nil {
		return nil, err
	}

	segments, shards := map[segmentKey]*segment{}, map[string]*shard{}

	for _, h := range d.holdings {
		holders := versions[h.First-1 : h.Last]

		at := slices.IndexFunc(holders, func(v *lake.Summary) bool { return !v.Status.Gone() })
		if at < 0 {
			continue
		}

		s := segments[keyOf(h.Segment)]
		if s == nil {
			s = newSegment(h.Segment, holders[at], shards)
			segments[keyOf(h.Segment)], d.segments = s, append(d.segments, s)
		}

		s.spans = append(s.spans, [2]int{h.First, h.Last})
	}

	slices.SortStableFunc(d.segments, func(a, b *segment) int { return strings.Compare(a.Place, b.Place) })

	return d, nil
}

func newSegment(stored lake.Segment, of *lake.Summary, known map[string]*shard) *segment {
	s := &segment{Segment: stored, of: of}

	for _, file := range stored.Shards {
		if known[file.Path] == nil {
			known[file.Path] = &shard{Shard: file, of: of}
		}

		s.shards = append(s.shards, known[file.Path])
	}

	return s
}

// survey takes stock of a catalog. It leaves out the runs that are not wanted.
func (j *job) survey(ctx context.Context, wanted func(*lake.Run) bool) (*estate, error) {
	latest, err := j.catalog.Datasets(ctx)
	if err != nil {
		return nil, err
	}

	e := &estate{runs: map[string]*run{}}

	for _, summary := range latest {
		d, err := loadDataset(ctx, j.catalog, summary.Name)
		if err != nil {
			return nil, err
		}

		e.datasets = append(e.datasets, d)
	}

	runs, err := j.loadRuns(ctx, wanted)
	if err != nil {
		return nil, err
	}

	e.addRuns(runs)

	for _, d := range e.datasets {
		e.link(d)
	}

	return e, nil
}

func (e *estate) addRuns(runs []*run) {
	files := map[string]*dropFile{}

	for _, r := range runs {
		e.runs[r.id] = r

		for i := range r.lineage.Origins {
			o := &origin{Origin: &r.lineage.Origins[i], run: r, index: len(e.origins)}
			r.origins, e.origins = append(r.origins, o), append(e.origins, o)
		}

		for _, file := range r.drops {
			if files[file.Path] == nil {
				files[file.Path] = &dropFile{File: file}
				e.drops = append(e.drops, files[file.Path])
			}

			files[file.Path].runs = append(files[file.Path].runs, r)
		}
	}

	e.kinship.all = e.origins
	e.linkSeen()
}

func (e *estate) linkSeen() {
	writers := map[string][]*origin{}

	for _, o := range e.origins {
		for _, name := range o.Datasets {
			writers[name] = append(writers[name], o)
		}
	}

	for _, r := range e.runs {
		r.seen = map[string][][]*origin{}

		for step, names := range r.lineage.Seen {
			for _, name := range names {
				r.seen[step] = append(r.seen[step], writers[name])
			}
		}
	}
}

// link joins the origins that wrote a dataset's rows to those that read them. Both go by the run that wrote a
// segment, which a successor keeps.
func (e *estate) link(d *dataset) {
	readers := map[string][]*origin{}

	for _, o := range e.origins {
		name, version, _ := strings.Cut(o.Version, "@")
		if name != d.name {
			continue
		}

		number, _ := strconv.Atoi(version)

		for _, h := range d.holdings {
			if h.First <= number && number <= h.Last {
				readers[h.RunID] = append(readers[h.RunID], o)
			}
		}
	}

	for id, its := range readers {
		for _, o := range e.runs[id].reaching(d.name) {
			o.readers = append(o.readers, its...)
		}
	}

	listed := map[*shard]bool{}

	for _, s := range d.segments {
		for _, file := range s.shards {
			file.origins = append(file.origins, e.runs[s.RunID].reaching(d.name)...)
			file.readers = append(file.readers, readers[s.RunID]...)

			if !listed[file] {
				listed[file], e.shards = true, append(e.shards, file)
			}
		}
	}
}
