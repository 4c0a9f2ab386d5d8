package engine

import (
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// task is one piece of a stage. Like its result it is plain data that names files, and holds no rows.
type task struct {
	// Index is the task's position in its stage, and so in row order.
	Index int `json:"index"`

	Part   *part           `json:"part,omitempty"`
	Notes  []noteFile      `json:"notes,omitempty"`
	Tables map[port][]part `json:"tables,omitempty"`

	// Piles hold the rows of Range, and some on either side.
	Range *rowRange `json:"range,omitempty"`
	Piles []pile    `json:"piles,omitempty"`
}

// part is a work file of rows.
type part struct {
	lake.File

	// Task is the index, in this run, of the task that it comes from.
	Task int `json:"task,omitempty"`

	// Origin stands for its rows, unless it is one of several that they were cut into; see [job.origin].
	Origin string `json:"origin,omitempty"`

	// MadeBy is set in place of the file, if the rows are those that a Select keeps in that task.
	MadeBy *task `json:"made_by,omitempty"`
}

// noteFile is a work file of notes, or those of its segments that a task is to read.
type noteFile struct {
	lake.File
	Split    string            `json:"split,omitempty"` // if the notes are a dataset's rows
	Segments []shuffle.Segment `json:"segments"`
}

// result is what a job made. The results of jobs add up to the result of a run.
type result struct {
	Parts   map[port][]part            `json:"parts,omitempty"`
	Notes   map[port][]noteFile        `json:"notes,omitempty"`
	Shards  map[string][]lake.NewShard `json:"shards,omitempty"`  // by dataset
	Facts   map[string][][2]string     `json:"facts,omitempty"`   // by dataset: names and values
	Tallies map[string]*Tally          `json:"tallies,omitempty"` // by step
	Drops   []lake.File                `json:"drops,omitempty"`

	// The rest is a job's alone: the rows that it took and passed on, and if it is a Map's, what it did to them.
	Taken   int64      `json:"taken,omitempty"`
	Passed  int64      `json:"passed,omitempty"`
	Changes *lake.File `json:"changes,omitempty"`

	// Nonce sets apart a result that must not be used again, and all that is made of its rows.
	Nonce string `json:"nonce,omitempty"`
}

func newResult() *result {
	return &result{
		Parts:   map[port][]part{},
		Notes:   map[port][]noteFile{},
		Shards:  map[string][]lake.NewShard{},
		Facts:   map[string][][2]string{},
		Tallies: map[string]*Tally{},
	}
}

func (r *result) tally(step string) *Tally {
	if r.Tallies[step] == nil {
		r.Tallies[step] = &Tally{}
	}

	return r.Tallies[step]
}

// add appends the result of a later job.
func (r *result) add(other *result) {
	appendEach(r.Parts, other.Parts)
	appendEach(r.Notes, other.Notes)
	appendEach(r.Shards, other.Shards)
	appendEach(r.Facts, other.Facts)
	r.Drops = append(r.Drops, other.Drops...)

	for step, tally := range other.Tallies {
		r.tally(step).add(tally)
	}
}

func appendEach[K comparable, V any](to, from map[K][]V) {
	for key, values := range from {
		to[key] = append(to[key], values...)
	}
}
