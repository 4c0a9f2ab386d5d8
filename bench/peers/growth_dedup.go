package main

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

// dedupGrowth is the growth of the dedup job on one kind of input.
type dedupGrowth struct {
	work string

	// small is the usual size of the smaller input, and label words a size.
	small int64
	label func(size int64) string

	// write writes an input to the folder NAME, and its spec to NAME.yaml.
	write func(name string, size int64) (*corpus.Truth, error)

	once bool
}

func documentGrowth(a *arena) (*match, error) {
	return dedupGrowth{
		work: "the dedup job", small: 1e9, once: true, label: gigabytes, write: a.documents,
	}.match(a)
}

func shortRowGrowth(a *arena) (*match, error) {
	return dedupGrowth{
		work: "dedup of short rows", small: 2e6, once: true,
		label: func(rows int64) string { return fmt.Sprintf("%g million rows", float64(rows)/1e6) },
		write: func(name string, rows int64) (*corpus.Truth, error) {
			return a.rows(name, shards, rows, (*corpus.Library).WriteShort)
		},
	}.match(a)
}

func tinyFileGrowth(a *arena) (*match, error) {
	const rowsInEach = 3

	return dedupGrowth{
		work: "dedup of tiny files", small: 10_000,
		label: func(files int64) string { return fmt.Sprintf("%d files", files) },
		write: func(name string, files int64) (*corpus.Truth, error) {
			return a.rows(name, files, rowsInEach*files, (*corpus.Library).WriteShort)
		},
	}.match(a)
}

func templateGrowth(a *arena) (*match, error) {
	return dedupGrowth{
		work: "dedup of rows just under the threshold", small: 30_000, once: true,
		label: func(rows int64) string { return fmt.Sprintf("%d rows of one template", rows) },
		write: func(name string, rows int64) (*corpus.Truth, error) {
			return a.rows(name, shards, rows, (*corpus.Library).WriteTemplated)
		},
	}.match(a)
}

func (g dedupGrowth) match(a *arena) (*match, error) {
	var sides [2]*side

	for i, size := range []int64{a.size(g.small), 10 * a.size(g.small)} {
		name := []string{"small", "large"}[i]

		truth, err := g.write(name, size)
		if err != nil {
			return nil, err
		}

		sides[i] = &side{name: g.label(size), command: a.limited(name + ".yaml"), check: a.keptInLake(truth)}
	}

	m := growth(g.work, sides[1].name+" against "+sides[0].name, sides[0], sides[1])
	m.claims, m.once = slices.Concat(m.claims, accurate(g.work, sides[1])), g.once

	return m, nil
}

// rows is like [arena.documents], for so many lines of one of the library's kinds.
func (a *arena) rows(
	name string, files, lines int64, write func(*corpus.Library, corpus.Rows, uint64) (*corpus.Truth, error),
) (*corpus.Truth, error) {
	library, err := corpus.NewLibrary()
	if err != nil {
		return nil, err
	}

	truth, err := write(library, corpus.Rows{Folder: a.path(name), Files: int(files), Lines: int(lines)}, a.seed)
	if err != nil {
		return nil, err
	}

	return truth, a.writeDedupSpec(name)
}
