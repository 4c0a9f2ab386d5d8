package erasure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The columns by which a row names itself and others.
const (
	idColumn         = "_id"
	trajectoryColumn = trajectory.IDColumn
	rivalColumn      = "rejected_trajectory_id"
	parentColumn     = "parent_id"
	sessionColumn    = "session_id"
	taskRunColumn    = trajectory.TaskRunColumn
)

// linkColumns returns those of them that a shard has, and the columns that its readers took their ids from.
func (s *shard) linkColumns() []string {
	names := []string{idColumn, trajectoryColumn, rivalColumn}

	// In other tables a parent is, say, the comment that someone else has answered.
	if s.has(trajectoryColumn) {
		names = append(names, parentColumn, sessionColumn, taskRunColumn)
	}

	for _, reader := range s.readers {
		names = append(names, reader.IDColumn)
	}

	slices.Sort(names)

	return having(slices.Compact(names), func(name string) bool { return name != "" && s.has(name) })
}

// search finds the rows and records that mention some ids. No file is held in memory, but only 4 bytes for each id in
// it, by which the search knows whether to read it again for further ids.
type search struct {
	// asked has the ids in the order in which they came, and isAsked the same ones.
	asked   []string
	isAsked map[string]bool

	shards memo[*findings[links]]
	drops  memo[*findings[lake.Drop]]
}

// ask adds an id to the search, and reports whether it is new.
func (s *search) ask(id string) bool {
	if s.isAsked[id] {
		return false
	}

	if s.isAsked == nil {
		s.isAsked = map[string]bool{}
	}

	s.isAsked[id], s.asked = true, append(s.asked, id)

	return true
}

// links are a row's values in its shard's linkColumns, but for those that are null.
type links map[string]string

// findings is what a search has found in one file.
type findings[T any] struct {
	found map[int64]T

	// It has all that mentions the first so many ids, and index is nil until the file has been read.
	answered int
	index    []uint32
}

func findingsIn[T any](all *memo[*findings[T]], key string) *findings[T] {
	f, _ := all.get(key, func() (*findings[T], error) { return &findings[T]{found: map[int64]T{}}, nil })

	return f
}

// update calls read if the file may mention new ids, or if it must. Read passes each id in the file to wanted.
func (f *findings[T]) update(s *search, must bool, read func(wanted func(id string) bool) error) error {
	fresh, first := s.asked[f.answered:], f.index == nil

	mayHave := func(id string) bool {
		_, found := slices.BinarySearch(f.index, uint32(xxh3.HashString(id)))

		return first || found
	}
	if !must && !slices.ContainsFunc(fresh, mayHave) {
		f.answered = len(s.asked)

		return nil
	}

	index := []uint32{}

	err := read(func(id string) bool {
		if first && id != "" {
			index = append(index, uint32(xxh3.HashString(id)))
		}

		return s.isAsked[id]
	})
	if err != nil {
		return err
	}

	if f.answered = len(s.asked); first {
		slices.Sort(index)
		f.index = append([]uint32{}, slices.Compact(index)...)
	}

	return nil
}

// searchShard returns the rows of a shard that mention the ids asked for, and those at some positions.
func (j *job) searchShard(ctx context.Context, s *shard, positions []int64) (map[int64]links, error) {
	names := s.linkColumns()
	f := findingsIn(&j.search.shards, fmt.Sprintf("%s %q", s.Path, names))

	if len(names) == 0 {
		return nil, nil
	}

	must := slices.ContainsFunc(positions, func(at int64) bool { return f.found[at] == nil })

	return f.found, f.update(&j.search, must, func(wanted func(string) bool) error {
		return j.read(ctx, s, names, func(first int64, rows arrow.RecordBatch) error {
			for row := range int(rows.NumRows()) {
				_, keep := slices.BinarySearch(positions, first+int64(row))

				for _, values := range rows.Columns() {
					keep = wanted(textAt(values, row)) || keep
				}

				if keep {
					f.found[first+int64(row)] = linksAt(rows, row)
				}
			}

			return nil
		})
	})
}

func linksAt(rows arrow.RecordBatch, row int) links {
	found := links{}

	for i, name := range columns.Names(rows.Schema()) {
		if text := textAt(rows.Column(i), row); text != "" {
			found[name] = strings.Clone(text)
		}
	}

	return found
}

// searchDrops returns the records of a file that mention the ids asked for.
func (j *job) searchDrops(ctx context.Context, file *dropFile) (map[int64]lake.Drop, error) {
	f := findingsIn(&j.search.drops, file.Path)

	return f.found, f.update(&j.search, false, func(wanted func(string) bool) error {
		return j.lake.ScanDrops(ctx, file.File, func(at int64, drop lake.Drop) error {
			if own, related := wanted(drop.RowID), wanted(drop.RelatedID); own || related {
				f.found[at] = drop.Clone()
			}

			return nil
		})
	})
}

// row is one that a search has found.
type row struct {
	shard *shard
	at    int64
	links links
}

// record is one of drops that a search has found.
type record struct {
	lake.Drop

	file *dropFile
	at   int64
}

// evidence is all that a search has found, in the order of the files and by the ids mentioned.
type evidence struct {
	rows      []*row
	rowsOf    map[string][]*row
	recordsOf map[string][]*record
}

// gather searches some files for the ids asked for so far, and for the rows at some positions.
func (j *job) gather(ctx context.Context, shards []*shard, drops []*dropFile, seeds cuts) (*evidence, error) {
	rows, records := make([]map[int64]links, len(shards)), make([]map[int64]lake.Drop, len(drops))

	err := inParallel(ctx, len(shards)+len(drops), func(ctx context.Context, i int) (err error) {
		if i < len(shards) {
			rows[i], err = j.searchShard(ctx, shards[i], seeds[shards[i]])
		} else {
			records[i-len(shards)], err = j.searchDrops(ctx, drops[i-len(shards)])
		}

		return err
	})
	if err != nil {
		return nil, err
	}

	e := &evidence{rowsOf: map[string][]*row{}, recordsOf: map[string][]*record{}}

	for i, found := range rows {
		for _, at := range sortedKeys(found) {
			r := &row{shards[i], at, found[at]}
			e.rows = append(e.rows, r)

			for _, id := range r.links {
				if its := e.rowsOf[id]; len(its) == 0 || its[len(its)-1] != r {
					e.rowsOf[id] = append(its, r)
				}
			}
		}
	}

	for i, found := range records {
		for _, at := range sortedKeys(found) {
			r := &record{found[at], drops[i], at}
			e.recordsOf[r.RowID] = append(e.recordsOf[r.RowID], r)
			e.recordsOf[r.RelatedID] = append(e.recordsOf[r.RelatedID], r)
		}
	}

	return e, nil
}
