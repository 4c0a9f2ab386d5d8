package sample

import (
	"context"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/draw"
)

// sampler draws units: groups, and rows that stand alone. Each unit has a ticket. Under a rule, it is drawn if its
// ticket is below the rule's chance. Otherwise it enters the lottery, where the lowest tickets of a stratum win.
//
// The rows of a drawn unit are told their weight.
type sampler struct {
	inputs

	seed     int64
	n        *int64
	fraction *float64
	allocate func(draw.Census, uint64) draw.Quotas

	// chances has one entry for each rule.
	chances []float64

	schema *arrow.Schema
}

// unit is a row or a group.
type unit struct {
	rule            int
	stratum, ticket draw.Ticket
}

// newUnit makes a unit from a row's id or a group's value. Its weight so far enters its ticket, since a unit that
// came through a sample with the same seed would otherwise be known to hold a low one.
func (s *sampler) newUnit(kind, name string, rule int, stratum []byte, weight float64) unit {
	if weight != 1 {
		kind += " " + strconv.FormatFloat(weight, 'g', -1, 64)
	}

	u := unit{rule: rule, ticket: draw.NewTicket(kind, s.seed, name)}
	if len(stratum) > 0 {
		u.stratum = draw.NewTicket("sample stratum", s.seed, string(stratum))
	}

	return u
}

func (s *sampler) summarize(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	v, err := s.eval(ctx, in.Rows())
	if err != nil {
		return err
	}

	var key, stratum, note []byte

	lottery, sizes := &entrance{out: out}, map[draw.Ticket]uint64{}

	for row := range in.Len() {
		stratum = v.appendStratum(stratum[:0], row)
		m := member{rule: v.rule(row), stratum: stratum, weight: v.weights.at(row), place: in.Place(row)}

		if v.group != nil {
			if v.group.IsValid(row) {
				key = append(append(key[:0], inGroup), v.group.Value(row)...)
			} else {
				key = append(append(key[:0], alone), in.ID(row)...)
			}

			note = m.append(note[:0])
			out.Send(key, note)
		} else if u := s.newUnit(rowKind, in.ID(row), m.rule, m.stratum, m.weight); s.place(lottery, u, m.place, opens) {
			sizes[u.stratum]++
		}
	}

	for stratum, size := range sizes {
		lottery.count(stratum, size)
	}

	return nil
}

// The kinds of units, for tickets, and the first byte of a key in the round that gathers groups.
const (
	rowKind, groupKind = "sample row", "sample group"
	alone, inGroup     = 0, 1
)

// member is a row's note to its group. The first in byte order speaks for the whole group.
type member struct {
	rule    int
	stratum []byte
	weight  float64
	place   dag.Place
}

func (m member) append(note []byte) []byte {
	note = append(binary.BigEndian.AppendUint32(note, uint32(m.rule)), m.stratum...)
	note = binary.BigEndian.AppendUint64(note, math.Float64bits(m.weight))

	return m.place.Append(note)
}

func readMember(note []byte) member {
	tail := note[len(note)-16:]

	return member{
		rule:    int(binary.BigEndian.Uint32(note)),
		stratum: note[4 : len(note)-16],
		weight:  math.Float64frombits(binary.BigEndian.Uint64(tail)),
		place:   dag.ReadPlace(tail[8:]),
	}
}

func (s *sampler) gather(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	lottery := &entrance{out: out}

	for in.NextKey() {
		kind, name := groupKind, string(in.Key()[1:])
		if in.Key()[0] == alone {
			kind = rowKind
		}

		var u unit

		for first := true; in.NextNote(); first = false {
			m := readMember(in.Note())

			// Rows without a group share a key only if they share an id, and each is still a unit.
			if !first && kind == groupKind {
				s.place(lottery, u, m.place, follows)
			} else if u = s.newUnit(kind, name, m.rule, m.stratum, m.weight); s.place(lottery, u, m.place, opens) {
				lottery.count(u.stratum, 1)
			}
		}
	}

	return nil
}

// place decides about a row by its unit's rule, or else enters it in the lottery and returns true.
func (s *sampler) place(lottery *entrance, u unit, row dag.Place, role byte) bool {
	if u.rule == len(s.chances) {
		lottery.enter(u, row, role)

		return true
	}

	if chance := s.chances[u.rule]; u.ticket.Point() < chance {
		lottery.out.Tell(row, weightNote(1/chance))
	}

	return false
}

func weightNote(weight float64) []byte {
	return binary.BigEndian.AppendUint64(nil, math.Float64bits(weight))
}

func (s *sampler) apply(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	before, err := s.evalWeights(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	after := array.NewFloat64Builder(memory.DefaultAllocator)
	after.Reserve(in.Len())

	for row := range in.Len() {
		note := in.Note(row)
		if len(note) > 0 {
			after.Append(before.at(row) * math.Float64frombits(binary.BigEndian.Uint64(note)))

			continue
		}

		if note != nil {
			in.Warn("a stratum got no rows, so no weight stands for it; draw more, or use allocation: equal")
		}

		after.AppendNull()
		in.Drop(row, dag.Drop{Reason: "not_sampled"})
	}

	return columns.Assemble(s.schema, in.Rows(), map[string]arrow.Array{weightColumn: after.NewArray()}), nil
}
