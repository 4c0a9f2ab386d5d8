package credit

import (
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/credit"
)

// The first byte of a note for the last round, which sorts the summaries before the verdicts.
const (
	summaryNote = iota
	verdictNote
)

// entry is what its task needs to know of a trial.
type entry struct {
	definition
	credit.Trial

	// violates says that a cost is over its limit, and shell that a turn has a shell command.
	violates, shell bool

	place dag.Place
}

// encode puts the place last. A task's trials are then sorted, and so summed, by what they hold, and the order of the
// rows does not change even the last bit.
func (e *entry) encode() []byte {
	n := note(nil).definition(e.definition).floats(e.Score).bool(e.violates).bool(e.shell).int(len(e.Turns))

	for _, turn := range e.Turns {
		n = n.int(turn.Message).word(turn.Observation).int(len(turn.Signature))

		for _, token := range turn.Signature {
			n = n.word(token)
		}
	}

	return e.place.Append(n)
}

func decodeEntry(encoded []byte) *entry {
	c := &cursor{encoded}
	e := &entry{definition: c.definition(), Trial: credit.Trial{Score: c.floats()}, violates: c.bool(), shell: c.bool()}

	e.Turns = list(c, func() credit.Turn {
		return credit.Turn{Message: c.int(), Observation: c.word(), Signature: list(c, c.word)}
	})
	e.place = dag.ReadPlace(c.rest)

	return e
}

// summary is what the whole input needs to know of a task.
type summary struct {
	definition

	flags []string
	shell bool
	scale credit.Scale
}

func (s *summary) encode(n note) []byte {
	return n.definition(s.definition).texts(s.flags).bool(s.shell).float(s.scale.Turns).floats(s.scale.Sums[:])
}

func decodeSummary(encoded []byte) *summary {
	c := &cursor{encoded}
	s := &summary{definition: c.definition(), flags: list(c, c.text), shell: c.bool()}

	s.scale.Turns = c.float()
	copy(s.scale.Sums[:], c.floats())

	return s
}

// verdict is what a row is told.
type verdict struct {
	flags, warnings []string
	turns           []scoredTurn
}

// scoredTurn has one score, the advantage, unless it has the terms of a3 that are yet to be scaled.
type scoredTurn struct {
	message int
	scores  []credit.Score
}

func (v *verdict) encode(n note) []byte {
	n = n.texts(v.flags).texts(v.warnings).int(len(v.turns))

	for _, turn := range v.turns {
		n = n.int(turn.message).int(len(turn.scores))

		for _, score := range turn.scores {
			n = n.floats(score)
		}
	}

	return n
}

func decodeVerdict(encoded []byte) *verdict {
	c := &cursor{encoded}

	return &verdict{flags: list(c, c.text), warnings: list(c, c.text), turns: list(c, func() scoredTurn {
		return scoredTurn{c.int(), list(c, func() credit.Score { return c.floats() })}
	})}
}

// note is bytes that values are appended to, and cursor takes them off again in the same order.
type note []byte

func (n note) int(v int) note       { return binary.AppendUvarint(n, uint64(v)) }
func (n note) word(v uint64) note   { return binary.BigEndian.AppendUint64(n, v) }
func (n note) float(v float64) note { return n.word(math.Float64bits(v)) }
func (n note) text(v string) note   { return counted.Append(n, v) }

func (n note) definition(d definition) note { return n.text(d.version).text(d.names).int(d.costs) }

func (n note) bool(v bool) note {
	if v {
		return n.int(1)
	}

	return n.int(0)
}

func (n note) floats(values []float64) note { return appendList(n, values, note.float) }
func (n note) texts(values []string) note   { return appendList(n, values, note.text) }

func appendList[V any](n note, values []V, item func(note, V) note) note {
	n = n.int(len(values))
	for _, v := range values {
		n = item(n, v)
	}

	return n
}

type cursor struct{ rest []byte }

func (c *cursor) bool() bool        { return c.int() == 1 }
func (c *cursor) float() float64    { return math.Float64frombits(c.word()) }
func (c *cursor) floats() []float64 { return list(c, c.float) }

func (c *cursor) definition() definition { return definition{c.text(), c.text(), c.int()} }

func (c *cursor) int() int {
	v, size := binary.Uvarint(c.rest)
	c.rest = c.rest[size:]

	return int(v)
}

func (c *cursor) word() (v uint64) {
	v, c.rest = binary.BigEndian.Uint64(c.rest), c.rest[8:]

	return v
}

func (c *cursor) text() (v string) {
	v, c.rest = counted.Cut(c.rest)

	return v
}

func list[V any](c *cursor, item func() V) []V {
	values := make([]V, c.int())
	for i := range values {
		values[i] = item()
	}

	return values
}
