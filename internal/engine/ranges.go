package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// A task reads whole piles, and skips what lies outside its range. These bounds keep that part small.
const (
	leastRangeBytes = 4 * spoolBytes
	mostRanges      = shuffle.Buckets / 4
)

// ranging says how a stage's notes, which are the rows of a dataset, are cut into ranges of whole shards.
type ranging struct {
	packing dag.Packing

	// byBucket says that the rows are in the order of their buckets and keys, and not as they were written.
	byBucket bool
}

// rowRange is one task's share of a split. It counts in rows, or else in bytes. A row belongs where it starts.
type rowRange struct {
	Split   string `json:"split"`
	InBytes bool   `json:"in_bytes"`

	// The task's piles begin at Start, and it takes what lies from From up to To. Those two are multiples of Shard.
	Start int64 `json:"start"`
	From  int64 `json:"from"`
	To    int64 `json:"to"`
	Shard int64 `json:"shard"`
}

// extent returns how much of the range some rows take up. A row's bytes include its line end, or one for the like.
func (r rowRange) extent(rows, valueBytes int64) int64 {
	if r.InBytes {
		return valueBytes + rows
	}

	return rows
}

// pile is notes that must be sorted together. All of a pile's rows come before those of the next.
type pile []noteFile

func (p pile) extent(in rowRange) (total int64) {
	for _, file := range p {
		for _, segment := range file.Segments {
			total += in.extent(segment.Notes, segment.ValueBytes)
		}
	}

	return total
}

func (r *ranging) cut(files []noteFile) []task {
	bySplit := map[string][]noteFile{}
	for _, file := range files {
		bySplit[file.Split] = append(bySplit[file.Split], file)
	}

	var tasks []task
	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		tasks = append(tasks, r.cutSplit(split, bySplit[split])...)
	}

	return tasks
}

func (r *ranging) cutSplit(split string, files []noteFile) []task {
	bytes := pile(files).extent(rowRange{InBytes: true})

	share := min(max(bytes/noteTasks, leastRangeBytes), mostNoteTaskBytes)
	shard := cmp.Or(r.packing.Rows, r.packing.Bytes, share)

	if r.byBucket {
		share = max(share, bytes/mostRanges)
	}

	next := rowRange{Split: split, InBytes: r.packing.Rows == 0, Shard: shard}
	total := pile(files).extent(next)
	length := shard * max(1, int64(float64(total)*float64(share)/float64(bytes))/shard)

	var tasks []task

	for _, p := range r.piles(files) {
		if len(tasks) > 0 && next.Start < next.From {
			tasks[len(tasks)-1].Piles = append(tasks[len(tasks)-1].Piles, p)
		}

		end := next.Start + p.extent(next)

		for ; next.From < end; next.From += length {
			next.To = next.From + length
			tasks = append(tasks, task{Range: new(next), Piles: []pile{p}})
		}

		next.Start = end
	}

	return tasks
}

// piles returns the piles of a split's files, in order.
func (r *ranging) piles(files []noteFile) (piles []pile) {
	if r.byBucket {
		dealt := deal(files, func(bucket int) int { return bucket })
		for _, bucket := range slices.Sorted(maps.Keys(dealt)) {
			piles = append(piles, dealt[bucket])
		}

		return piles
	}

	for _, file := range files {
		for i := range file.Segments {
			piles = append(piles, pile{{File: file.File, Segments: file.Segments[i : i+1]}})
		}
	}

	return piles
}

// readRange visits the rows of the task's range in order, each with the place in its split at which it starts.
func (w *work) readRange(visit func(at int64, row []byte) error) error {
	taken := *w.task.Range
	at := taken.Start

	for _, p := range w.task.Piles {
		err := w.readPile(p, func(row []byte) error {
			start := at
			if at += taken.extent(1, int64(len(row))); start < taken.From || start >= taken.To {
				return nil
			}

			return visit(start, row)
		})
		if err != nil {
			return err
		}
	}

	return nil
}

func (w *work) readPile(p pile, visit func(row []byte) error) (err error) {
	sorter := w.engine.newSorter()
	defer func() { err = errors.Join(err, sorter.Close()) }()

	if err := w.loadNotes(sorter, p); err != nil {
		return err
	}

	cursor := sorter.Sorted()
	for cursor.Next() {
		if err := cmp.Or(w.ctx.Err(), visit(cursor.Value())); err != nil {
			return err
		}
	}

	return cursor.Err()
}
