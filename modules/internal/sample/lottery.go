package sample

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/draw"
)

// The lottery's notes all go to one key, and their byte order lets one pass decide with next to nothing in memory:
//
//	inCensus  STRATUM isCount COUNT              the sizes of all strata, from which the quotas follow
//	inDraw    STRATUM isCount COUNT              then for each stratum its size again,
//	inDraw    STRATUM isEntry TICKET ROLE PLACE  and its rows, lowest ticket first
//
// A stratum's size is the sum of its counts. A row's role says whether it opens a unit or follows in the same one.
const (
	inCensus, inDraw = 0, 1
	isCount, isEntry = 0, 1
	opens, follows   = 0, 1

	// headBytes covers a note's section and stratum.
	headBytes = 1 + draw.TicketBytes
)

// entrance writes the lottery's notes.
type entrance struct {
	out  dag.Outbox
	note []byte
}

func (e *entrance) start(section byte, stratum draw.Ticket, kind byte) {
	e.note = append(append(append(e.note[:0], section), stratum[:]...), kind)
}

func (e *entrance) send(last uint64) {
	e.note = binary.BigEndian.AppendUint64(e.note, last)
	e.out.Send([]byte("lottery"), e.note)
}

func (e *entrance) count(stratum draw.Ticket, units uint64) {
	for _, section := range [...]byte{inCensus, inDraw} {
		e.start(section, stratum, isCount)
		e.send(units)
	}
}

func (e *entrance) enter(u unit, row dag.Place, role byte) {
	e.start(inDraw, u.stratum, isEntry)
	e.note = append(append(e.note, u.ticket[:]...), role)
	e.send(uint64(row))
}

// lotteryNotes reads the lottery's notes. The current one is nil at the end.
type lotteryNotes struct {
	in      dag.Inbox
	current []byte
}

func (l *lotteryNotes) advance() {
	if l.current = nil; l.in.NextNote() {
		l.current = l.in.Note()
	}
}

func (l *lotteryNotes) is(kind byte) bool { return l.current != nil && l.current[headBytes] == kind }
func (l *lotteryNotes) role() byte        { return l.current[len(l.current)-9] }
func (l *lotteryNotes) last() uint64      { return binary.BigEndian.Uint64(l.current[len(l.current)-8:]) }

// size reads the counts of the stratum that starts at the current note.
func (l *lotteryNotes) size() (units uint64) {
	for head := [headBytes]byte(l.current); l.is(isCount) && [headBytes]byte(l.current) == head; l.advance() {
		units += l.last()
	}

	return units
}

func (s *sampler) fillQuotas(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	if !in.NextKey() {
		return nil
	}

	notes, census := &lotteryNotes{in: in}, draw.Census{}

	for notes.advance(); notes.current != nil && notes.current[0] == inCensus; {
		census[notes.size()]++
	}

	total := s.total(census.Units())
	if total == 0 {
		return nil
	}

	quotas := s.allocate(census, total)

	for notes.current != nil {
		// If a failure to read cuts the counts short, their sum may be a size that the census does not have.
		if size := notes.size(); notes.current != nil {
			drawStratum(notes, size, quotas.Next(size), out)
		}
	}

	return nil
}

func (s *sampler) total(units uint64) uint64 {
	if s.n != nil {
		return uint64(*s.n)
	}

	return uint64(math.Round(*s.fraction * float64(units)))
}

// drawStratum tells the rows of the first units their weight. If none is drawn, an empty note has the run say so.
func drawStratum(notes *lotteryNotes, size, quota uint64, out dag.Outbox) {
	if quota == 0 {
		out.Tell(dag.Place(notes.last()), []byte{})
	}

	weight := weightNote(float64(size) / float64(quota))

	for units := uint64(0); notes.is(isEntry); notes.advance() {
		if notes.role() == opens {
			units++
		}

		if units <= quota {
			out.Tell(dag.Place(notes.last()), weight)
		}
	}
}
