package rollouts

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/modules/internal/rownumber"
)

const (
	// mostActions is more than a small policy can choose among. So many mean that `action` is some free text.
	mostActions = 1000

	// The steps that the logger's policy is fitted to are at most so many, with so many features between them.
	mostExamples = 50_000
	mostFeatures = 8 << 20
)

// The notes of names sort before those of steps.
const (
	nameNote byte = iota
	stepNote
)

// survey gives each step what depends on all of them: the number of its action, or the estimate of its probability.
type survey struct {
	listed           []string
	finds, estimates bool
}

func (s *survey) shape() *dag.Select {
	return &dag.Select{
		Reads:     []string{policy.EpisodeColumn, policy.ObsColumn, policy.ActionNameColumn},
		Summarize: s.summarize,
		Rounds:    []dag.Round{{Name: "actions", Decide: s.decide, Together: true}},
		Apply:     s.apply,
	}
}

// summarize starts a step's note with a hash of its id, so that the first notes are a fair sample in a shuffled order.
func (s *survey) summarize(_ context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	var (
		note     []byte
		key      = []byte("steps")
		names    = columns.Named(in.Rows(), policy.ActionNameColumn).(*array.String)
		episodes = columns.Named(in.Rows(), policy.EpisodeColumn).(*array.String)
		sent     = map[string]bool{}
	)

	for row := range in.Len() {
		name := names.Value(row)
		if !sent[name] {
			sent[name] = true

			out.Send(key, append([]byte{nameNote}, name...))
		}

		note = binary.BigEndian.AppendUint64(append(note[:0], stepNote), xxh3.HashString(in.ID(row)))
		note = counted.Append(in.Place(row).Append(note), name)
		note = append(note, byte(xxh3.HashString(episodes.Value(row))%folds))

		if s.estimates {
			obs, _ := rownumber.ListAt[float32](columns.Named(in.Rows(), policy.ObsColumn), row)
			note = appendFeatures(note, obs)
		}

		out.Send(key, note)
	}

	return nil
}

func appendFeatures(note []byte, obs []float32) []byte {
	for slot, value := range obs {
		if value != 0 {
			note = binary.BigEndian.AppendUint32(note, uint32(slot))
			note = binary.BigEndian.AppendUint32(note, math.Float32bits(value))
		}
	}

	return note
}

// placed is a step, as its note has it.
type placed struct {
	example

	place dag.Place
}

func readStep(note []byte, numbers map[string]int) placed {
	note = note[1+8:]
	name, rest := counted.Cut(note[dag.PlaceBytes:])
	p := placed{example: example{action: numbers[name], fold: int(rest[0])}, place: dag.ReadPlace(note)}

	for packed := range slices.Chunk(rest[1:], 8) {
		slot, bits := binary.BigEndian.Uint32(packed), binary.BigEndian.Uint32(packed[4:])
		p.features = append(p.features, feature{slot: int32(slot), value: math.Float32frombits(bits)})
	}

	return p
}

func (s *survey) decide(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	if !in.NextKey() {
		return nil
	}

	numbers, err := s.readNames(in)
	if err != nil {
		return err
	}

	var (
		sample   []placed
		examples []example
		more     = true
	)

	for size := 0; more && len(sample) < mostExamples && size < mostFeatures; more = in.NextNote() {
		p := readStep(in.Note(), numbers)
		sample, examples, size = append(sample, p), append(examples, p.example), size+len(p.features)
	}

	logprob := func(example) float64 { return 0 }

	if s.estimates {
		fitted, err := fitLogger(ctx, examples, len(numbers))
		if err != nil {
			return err
		}

		logprob = fitted.logprob
	}

	tell := func(p placed) {
		note := binary.BigEndian.AppendUint64(nil, uint64(p.action))
		out.Tell(p.place, binary.BigEndian.AppendUint64(note, math.Float64bits(logprob(p.example))))
	}

	for _, p := range sample {
		tell(p)
	}

	for ; more; more = in.NextNote() {
		tell(readStep(in.Note(), numbers))
	}

	return nil
}

// readNames numbers the actions, and leaves the cursor at the first step.
func (s *survey) readNames(in dag.Inbox) (map[string]int, error) {
	found := map[string]int{}

	for in.NextNote() && in.Note()[0] == nameNote {
		if _, known := found[string(in.Note()[1:])]; !known {
			found[string(in.Note()[1:])] = len(found)
		}

		if s.listed == nil && len(found) > mostActions {
			return nil, fmt.Errorf("there are more than %d different actions; give an `action` that has fewer", mostActions)
		}
	}

	if s.listed != nil {
		return numbered(s.listed), nil
	}

	return found, nil
}

func (s *survey) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	numbers, logprobs := array.NewInt64Builder(memory.DefaultAllocator), array.NewFloat64Builder(memory.DefaultAllocator)

	for row := range in.Len() {
		numbers.Append(int64(binary.BigEndian.Uint64(in.Note(row))))
		logprobs.Append(math.Float64frombits(binary.BigEndian.Uint64(in.Note(row)[8:])))
	}

	told := map[string]arrow.Array{}
	if s.finds {
		told[policy.ActionColumn] = numbers.NewArray()
	}

	if s.estimates {
		told[policy.LogprobColumn] = logprobs.NewArray()
	}

	return columns.Assemble(in.Rows().Schema(), in.Rows(), told), nil
}
