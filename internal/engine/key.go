package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// A key hashes everything that a job's result depends on, and nothing that comes after the job. Files enter by their
// content, never by their names. It starts with this much of its pass's fingerprint, by which a live run claims it.
const claimedDigits = 16

// Claim returns what gc must spare while the plan runs.
func (e *Engine) Claim(plan *Plan) (lake.Claim, error) {
	claim := lake.Claim{Scratch: e.scratch}

	for _, version := range plan.Versions() {
		claim.Versions = append(claim.Versions, version.Ref())
	}

	for _, s := range plan.stages {
		fingerprints, err := s.fingerprints()
		if err != nil {
			return claim, err
		}

		for _, fingerprint := range fingerprints {
			claim.Work = append(claim.Work, fingerprint[:claimedDigits])
		}
	}

	return claim, nil
}

// fingerprints hashes, for each pass, what all of its jobs depend on apart from their input.
func (s *stage) fingerprints() ([]string, error) {
	build, err := buildFingerprint()
	if err != nil {
		return nil, err
	}

	fingerprints := make([]string, len(s.passes))

	for i, p := range s.passes {
		o := p.operator

		var from []port
		for _, input := range o.inputs {
			from = append(from, input.port(rowsPort))
		}

		fingerprints[i] = hashOf(build, o.port(p.name), from, o.step.fingerprints, o.step.FailOnError,
			columns.Describe(o.in), columns.Describe(o.out), s.indexed(p))
	}

	return fingerprints, nil
}

// inputs hashes what each task reads. Tasks that read the same still get different hashes, so that they share no file.
func (s *stage) inputs(tasks []task) []string {
	hashes, repeats := make([]string, len(tasks)), map[string]int{}

	for i, t := range tasks {
		facts := []any{s.notes, t.Range}

		if s.source != nil {
			facts = append(facts, s.source.GivenIDs, s.source.Splits[t.Index].Fingerprint)
		}

		if t.Part != nil {
			facts = append(facts, cmp.Or(t.Part.Origin, t.Part.Hash))
		}

		if t.Part != nil && s.notes != "" {
			facts = append(facts, t.Part.Task)
		}

		for _, file := range slices.Concat(t.Notes, slices.Concat(t.Piles...)) {
			facts = append(facts, file.Hash, file.Segments)
		}

		hash := hashOf(facts...)
		hashes[i] = hashOf(hash, repeats[hash])
		repeats[hash]++
	}

	return hashes
}

// receive sets what the job is given: the task's input, or the origin of the rows of the job above it.
func (j *job) receive(input string) {
	facts := []any{j.fingerprint, input}

	if j.placesRows() {
		facts = append(facts, j.task.Index)
	}

	for _, table := range j.tables {
		facts = append(facts, table.port(rowsPort))
		for _, p := range j.task.Tables[table.port(rowsPort)] {
			facts = append(facts, p.Hash)
		}
	}

	if _, expands := j.operator.shape.(*dag.Expand); expands {
		facts = append(facts, j.columns())
	}

	j.basis = hashOf(facts...)
}

// key names the job's marker. A source may meet faults in some columns and not in others, so it has one for each
// choice of them.
func (j *job) key() string {
	if j.reads() {
		return j.claimable(hashOf(j.basis, j.columns()))
	}

	return j.claimable(j.basis)
}

// origin stands for the rows that the job passes on, whichever of their columns are read. So a step that comes to need
// another column does not undo the work of those between it and the source.
//
// It covers what the job made of its input. Thus nothing rests on an attempt that lost, or on a source that has now
// dropped other rows.
func (j *job) origin(made *result) string {
	facts := []any{j.basis, made.Nonce}

	for _, file := range made.Drops {
		facts = append(facts, file.Hash)
	}

	if made.Changes != nil {
		facts = append(facts, made.Changes.Hash)
	}

	return hashOf(facts...)
}

// rowsKey names the marker of the job's stored rows.
func (j *job) rowsKey() string {
	return j.claimable(hashOf(j.origin(j.done), j.columns(), j.operator.outlet.oversized))
}

func (j *job) columns() []string {
	return slices.Sorted(maps.Keys(j.operator.needed))
}

func (j *job) claimable(hash string) string {
	return j.fingerprint[:claimedDigits] + "-" + hash
}

// hashOf hashes plain data, which JSON can always encode.
func hashOf(facts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(facts); err != nil {
		panic(err)
	}

	return hex.EncodeToString(hash.Sum(nil))
}
