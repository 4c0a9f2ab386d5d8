package erasure

import (
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/lake"
)

// removal says which rows of a segment's shard go: all of them, or those at some positions.
type removal func(s *segment, file *shard) (whole bool, positions []int64)

func (c cuts) removal(_ *segment, file *shard) (bool, []int64) {
	return int64(len(c[file])) == file.Rows, c[file]
}

// rowsIn counts the rows that go from a segment.
func (r removal) rowsIn(s *segment) (rows int64) {
	for _, file := range s.shards {
		if whole, positions := r(s, file); whole {
			rows += file.Rows
		} else {
			rows += int64(len(positions))
		}
	}

	return rows
}

// changesTo lists the versions of a dataset that lose rows.
func changesTo(d *dataset, remove removal) (changes []Change) {
	// Each span adds its rows at its first version and takes them off after its last, so that the work does not grow
	// with versions times segments.
	steps := make([]int64, len(d.versions)+2)

	for _, s := range d.segments {
		rows := remove.rowsIn(s)

		for _, span := range s.spans {
			steps[span[0]] += rows
			steps[span[1]+1] -= rows
		}
	}

	var rows int64

	for _, v := range d.versions {
		if rows += steps[v.Number]; rows > 0 && !v.Status.Gone() {
			changes = append(changes, Change{Version: v.Number, Status: v.Status, Removed: rows})
		}
	}

	return changes
}

// heirs picks, among the versions of a dataset that lose rows, those that get a successor.
type heirs func(d *dataset, remove removal) func(Change) bool

func everyVersion(*dataset, removal) func(Change) bool { return func(Change) bool { return true } }

// neededVersions leaves out the drafts whose remaining rows are all in later versions. A dataset that appends has as
// many of those as it has windows, and they would get new successors every night.
func neededVersions(d *dataset, remove removal) func(Change) bool {
	needed := map[int]bool{}

	for _, s := range having(d.segments, func(s *segment) bool { return remove.rowsIn(s) < s.Rows }) {
		newest := slices.MaxFunc(s.spans, func(a, b [2]int) int { return a[1] - b[1] })[1]
		for d.versions[newest-1].Status.Gone() {
			newest--
		}

		needed[newest] = true
	}

	return func(c Change) bool { return c.Status != lake.Draft || needed[c.Version] }
}

// succeed adds to an amendment all that replaces the versions of a dataset that lose rows.
func (j *job) succeed(
	ctx context.Context, a *lake.Amendment, d *dataset, remove removal, note string, pick heirs,
) error {
	changes := changesTo(d, remove)
	if len(changes) == 0 {
		return nil
	}

	clean, err := j.cleanSegments(ctx, d, remove)
	if err != nil {
		return err
	}

	var numbers []int

	for _, change := range having(changes, pick(d, remove)) {
		numbers = append(numbers, change.Version)
	}

	for _, change := range changes {
		a.Statuses = append(a.Statuses,
			lake.StatusChange{Name: d.name, Number: change.Version, Status: lake.Erased, Note: note})
	}

	// The highest number is the latest version, so that needs a successor too.
	for _, number := range slices.Compact(append(numbers, d.latest().Number)) {
		successor := lake.Successor{Name: d.name, Of: number}

		for _, s := range d.segments {
			if slices.ContainsFunc(s.spans, func(span [2]int) bool { return span[0] <= number && number <= span[1] }) {
				successor.Segments = append(successor.Segments, clean[s])
			}
		}

		a.Successors = append(a.Successors, successor)
	}

	kept := map[string]bool{}

	for _, s := range clean {
		for _, file := range s.Shards {
			kept[file.Path] = true
		}
	}

	for _, s := range d.segments {
		for _, file := range having(s.shards, func(file *shard) bool { return !kept[file.Path] }) {
			a.Doomed = append(a.Doomed, file.Path)
		}
	}

	return nil
}

// cleanSegments returns what stands for each of a dataset's segments from now on.
func (j *job) cleanSegments(ctx context.Context, d *dataset, remove removal) (map[*segment]lake.Segment, error) {
	type piece struct {
		of      *segment
		file    *shard
		without []int64
		made    lake.NewShard
	}

	var pieces []*piece

	clean, changed := map[*segment]lake.Segment{}, map[*segment][]lake.NewShard{}

	for _, s := range d.segments {
		if clean[s] = s.Segment; remove.rowsIn(s) == 0 {
			continue
		}

		changed[s] = nil

		for _, file := range s.shards {
			if whole, positions := remove(s, file); !whole {
				pieces = append(pieces, &piece{of: s, file: file, without: positions})
			}
		}
	}

	err := inParallel(ctx, len(pieces), func(ctx context.Context, i int) (err error) {
		p := pieces[i]
		p.made, err = j.shards.get(keyWith(p.file.Path, p.without), func() (lake.NewShard, error) {
			return j.rewriter.Shard(ctx, p.file.of, p.file.Shard, p.without)
		})

		return err
	})
	if err != nil {
		return nil, err
	}

	for _, p := range pieces {
		changed[p.of] = append(changed[p.of], p.made)
	}

	for s, shards := range changed {
		sealed, err := j.segments.get(keyWith(s.ContentSHA256, shards), func() (lake.Segment, error) {
			return j.lake.Seal(ctx, s.of.Layout, shards)
		})
		if err != nil {
			return nil, err
		}

		clean[s] = sealed.InPlaceOf(s.Segment)
	}

	return clean, nil
}

// keyWith names something together with details that may be long.
func keyWith(name string, details ...any) string {
	hash := xxh3.New()
	fmt.Fprint(hash, details...)

	return fmt.Sprintf("%s %x", name, hash.Sum128().Bytes())
}

// maskDrops adds to an amendment copies of the files of drops that name rows which go, with hashes for those ids.
func (j *job) maskDrops(ctx context.Context, a *lake.Amendment, t *tracer, salt lake.Salt) error {
	var files []*dropFile

	masks := map[*dropFile]map[int64]masking{}

	for r, m := range t.masked {
		if masks[r.file] == nil {
			masks[r.file], files = map[int64]masking{}, append(files, r.file)
		}

		masks[r.file][r.at] = m
	}

	copies := make([]lake.File, len(files))

	err := inParallel(ctx, len(files), func(ctx context.Context, i int) (err error) {
		its := masks[files[i]]
		copies[i], err = j.drops.get(keyWith(files[i].Path, salt, its), func() (lake.File, error) {
			return j.rewriter.Drops(ctx, files[i].File, func(at int64, drop *lake.Drop) {
				m := its[at]
				drop.Mask(salt, m.own, m.related)
			})
		})

		return err
	})
	if err != nil {
		return err
	}

	a.Drops = map[string][]lake.File{}

	for i, file := range files {
		a.Doomed = append(a.Doomed, file.Path)

		for _, r := range file.runs {
			if a.Drops[r.id] == nil {
				a.Drops[r.id] = slices.Clone(r.drops)
			}

			a.Drops[r.id][slices.Index(a.Drops[r.id], file.File)] = copies[i]
		}
	}

	return nil
}
