package rowvector

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/draw"
)

// The first byte of a note from [Vectors.Enrol]. Counts sort first, so no ticket has to be held.
const (
	ofCount byte = iota
	ofTicket
)

// Enrol is for Summarize. It enters each row that has a vector in a draw among the rows of its scope.
func (v Vectors) Enrol(
	ctx context.Context, in dag.PlacedBatch, out dag.Outbox, seed int64, appendScope func(dst []byte, row int) []byte,
) error {
	type kind struct {
		scope   string
		numbers int
	}

	reader, err := v.Open(ctx, in.Rows())
	if err != nil {
		return err
	}

	var scope, note []byte

	counts := map[kind]uint64{}

	for row := range in.Len() {
		if vector := reader.At(row); vector != nil {
			ticket := draw.NewTicket("vector", seed, in.ID(row))
			scope, note = appendScope(scope[:0], row), in.Place(row).Append(append(append(note[:0], ofTicket), ticket[:]...))
			out.Send(scope, note)
			counts[kind{string(scope), len(vector)}]++
		}
	}

	for kind, count := range counts {
		note = binary.BigEndian.AppendUint32(append(note[:0], ofCount), uint32(kind.numbers))
		out.Send([]byte(kind.scope), binary.BigEndian.AppendUint64(note, count))
	}

	return nil
}

// Rank is where the draw put a row among those of its scope. It depends on the seed and the ids, not on their order.
type Rank struct {
	// Number counts from 0.
	Number, Of int
}

// ReadRank reads what [TellRanks] told a row.
func ReadRank(note []byte) Rank {
	return Rank{Number: int(binary.BigEndian.Uint64(note)), Of: int(binary.BigEndian.Uint64(note[8:]))}
}

const rankBytes = 16

func (r Rank) append(note []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(note, uint64(r.Number)), uint64(r.Of))
}

// TellRanks is the round after [Vectors.Enrol]. It tells each row that was entered its [Rank].
func TellRanks(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var told []byte

	for in.NextKey() {
		var (
			rank   Rank
			length uint32
		)

		for in.NextNote() {
			kind, note := in.Note()[0], in.Note()[1:]
			if kind == ofTicket {
				told = rank.append(told[:0])
				out.Tell(dag.ReadPlace(note[draw.TicketBytes:]), told)
				rank.Number++

				continue
			}

			numbers := binary.BigEndian.Uint32(note)
			if length != 0 && numbers != length {
				return fmt.Errorf("some vectors have %d numbers and others %d, so they cannot be compared; embed all rows "+
					"with one model, or filter them by the vector's len()", length, numbers)
			}

			length, rank.Of = numbers, rank.Of+int(binary.BigEndian.Uint64(note[4:]))
		}
	}

	return nil
}
