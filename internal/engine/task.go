package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/columns"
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

	// Task is the index of the task that wrote it.
	Task int `json:"task"`
}

// noteFile is a work file of notes, or those of its segments that a task is to read.
type noteFile struct {
	lake.File
	Split    string            `json:"split,omitempty"` // if the notes are a dataset's rows
	Segments []shuffle.Segment `json:"segments"`
}

// result is what a task made. The results of tasks add up to the result of a run.
type result struct {
	Parts   map[port][]part            `json:"parts,omitempty"`
	Notes   map[port][]noteFile        `json:"notes,omitempty"`
	Shards  map[string][]lake.NewShard `json:"shards,omitempty"`  // by step
	Tallies map[string]*Tally          `json:"tallies,omitempty"` // by step
	Drops   []lake.File                `json:"drops,omitempty"`

	// reused says that an earlier run made it.
	reused bool
}

func newResult() *result {
	return &result{
		Parts:   map[port][]part{},
		Notes:   map[port][]noteFile{},
		Shards:  map[string][]lake.NewShard{},
		Tallies: map[string]*Tally{},
	}
}

func (r *result) tally(step string) *Tally {
	if r.Tallies[step] == nil {
		r.Tallies[step] = &Tally{}
	}

	return r.Tallies[step]
}

// add appends the result of a later task.
func (r *result) add(other *result) {
	appendEach(r.Parts, other.Parts)
	appendEach(r.Notes, other.Notes)
	appendEach(r.Shards, other.Shards)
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

// fingerprint hashes everything that all of a stage's tasks depend on, apart from their input.
func (s *stage) fingerprint() (string, error) {
	build, err := buildFingerprint()
	if err != nil {
		return "", err
	}

	facts := []any{build, s.source != nil && s.source.GivenIDs}

	for _, p := range s.passes {
		o := p.operator

		var from []port
		for _, input := range o.inputs {
			from = append(from, input.port(rowsPort))
		}

		facts = append(facts, o.port(p.name), from, s.notes, o.step.fingerprints, o.step.FailOnError,
			columns.Describe(o.in), columns.Describe(o.out), slices.Sorted(maps.Keys(o.needed)),
			o.outlet.stored, o.outlet.oversized)
	}

	return hashOf(facts)
}

// key hashes everything that a task's result depends on. Files enter by their content, never by their names.
func (s *stage) key(fingerprint string, t task) (string, error) {
	facts := []any{fingerprint, t.Index, t.Range}

	if s.source != nil {
		facts = append(facts, s.source.Splits[t.Index].Fingerprint)
	}

	if t.Part != nil {
		facts = append(facts, t.Part.Hash, t.Part.Task)
	}

	for _, file := range slices.Concat(t.Notes, slices.Concat(t.Piles...)) {
		facts = append(facts, file.Hash, file.Segments)
	}

	for _, name := range slices.Sorted(maps.Keys(t.Tables)) {
		facts = append(facts, name)
		for _, p := range t.Tables[name] {
			facts = append(facts, p.Hash)
		}
	}

	return hashOf(facts)
}

func hashOf(facts []any) (string, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(facts); err != nil {
		return "", err
	}

	return hex.EncodeToString(hash.Sum(nil)), nil
}

// buildFingerprint hashes the running program, so that no work is used again after the code has changed.
var buildFingerprint = sync.OnceValues(func() (string, error) {
	// On Linux this is the program that is running, even if an upgrade has replaced its file.
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		path, _ := os.Executable()
		if program, err = os.Open(path); err != nil {
			return "", fmt.Errorf("reading this program, to tell its work from other builds': %w", err)
		}
	}
	defer program.Close()

	hash := xxh3.New()
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{program}, make([]byte, 256<<10))

	return fmt.Sprintf("%x", hash.Sum128().Bytes()), err
})
