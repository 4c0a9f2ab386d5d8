package engine

import (
	"maps"
	"slices"
)

// The size of a task that reads notes: a share of the whole, within bounds. It never depends on the threads.
const (
	noteTasks          = 32
	leastNoteTaskBytes = 256 << 10
	mostNoteTaskBytes  = 64 << 20
)

// cut returns the tasks of a stage, given what the stages before it made.
func (s *stage) cut(made *result) []task {
	var tasks []task

	switch {
	case s.source != nil:
		tasks = make([]task, len(s.source.Splits))
	case s.parts != nil:
		tasks = s.cutByPart(made)
	case s.ranges != nil:
		tasks = s.ranges.cut(made.Notes[s.notes])
	case s.notes != "":
		tasks = s.cutByBucket(made.Notes[s.notes])
	default:
		tasks = make([]task, 1)
	}

	tables := map[port][]part{}

	for _, p := range s.passes {
		for _, table := range p.tables {
			tables[table.port(rowsPort)] = made.Parts[table.port(rowsPort)]
		}
	}

	for i := range tasks {
		tasks[i].Index, tasks[i].Tables = i, tables
	}

	return tasks
}

func (s *stage) cutByPart(made *result) []task {
	var tasks []task

	told := deal(made.Notes[s.notes], func(bucket int) int { return bucket })

	for _, from := range s.parts {
		for _, p := range made.Parts[from] {
			if notes := told[p.Task]; len(notes) > 0 || !s.onlyTold {
				tasks = append(tasks, task{Part: &p, Notes: notes})
			}
		}
	}

	return tasks
}

// cutByBucket gives each task a range of buckets, so that the tasks are in bucket order.
func (s *stage) cutByBucket(files []noteFile) []task {
	sizes, total := map[int]int64{}, int64(0)

	for _, file := range files {
		for _, segment := range file.Segments {
			sizes[segment.Bucket] += segment.Length
			total += segment.Length
		}
	}

	share := min(max(total/noteTasks, leastNoteTaskBytes), mostNoteTaskBytes)
	if s.together {
		share = total
	}

	taskOf, count, filled := map[int]int{}, 0, share

	for _, bucket := range slices.Sorted(maps.Keys(sizes)) {
		if filled >= share {
			count, filled = count+1, 0
		}

		taskOf[bucket], filled = count-1, filled+sizes[bucket]
	}

	tasks := make([]task, count)
	for i, notes := range deal(files, func(bucket int) int { return taskOf[bucket] }) {
		tasks[i].Notes = notes
	}

	return tasks
}

// deal hands each segment of the files to the pile that its bucket belongs to.
func deal(files []noteFile, pileOf func(bucket int) int) map[int][]noteFile {
	piles := map[int][]noteFile{}

	for _, file := range files {
		for _, segment := range file.Segments {
			pile := pileOf(segment.Bucket)
			if held := piles[pile]; len(held) == 0 || held[len(held)-1].Path != file.Path {
				piles[pile] = append(held, noteFile{File: file.File})
			}

			last := &piles[pile][len(piles[pile])-1]
			last.Segments = append(last.Segments, segment)
		}
	}

	return piles
}
