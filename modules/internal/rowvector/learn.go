package rowvector

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/vectors"
)

// A scope's rows are dealt into parts, which many tasks can work on. The parts wait for one round, in which a lesson
// is learnt from the scope's sample and a copy of it is sent to each.
//
// A key is one of these bytes, the part's number and the scope.
const (
	toSample byte = iota
	toPart

	// OwnKey is a first byte that is left free for the module's own keys, in the round after [Dealer.Deal].
	OwnKey

	scopeAt = 5
)

// The kind of a note. It comes first in one to a part, and after the rank in one to the sample.
const (
	ofLesson byte = iota
	ofProbe
	ofRow
	ofPartner
)

func partsFor(rows int) int {
	const rowsPerPart, mostParts = 4096, 1024

	return min(mostParts, 1+rows/rowsPerPart)
}

func appendKey(key []byte, kind byte, part int, scope []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(key, kind), uint32(part)), scope...)
}

// Dealer sends rows on their way, in the Revisit after [TellRanks]. It is for one goroutine.
type Dealer struct {
	Out dag.Outbox

	// SampleSize returns how many of a scope's rows to learn from, which is at least one.
	SampleSize func(rows int) int

	// Probes returns how many of those are for [Probe]. It is nil without that round.
	Probes func(rows int) int

	code      vectors.Code
	key, note []byte
}

// Deal sends a row's vector, and a label that [Follow] gives back with it.
func (d *Dealer) Deal(scope []byte, rank Rank, vector []float64, label []byte) {
	d.code = vectors.Encode(d.code, vector)

	if rank.Number < d.SampleSize(rank.Of) {
		d.key, d.note = appendKey(d.key[:0], toSample, 0, scope), append(append(rank.append(d.note[:0]), ofRow), d.code...)
		d.Out.Send(d.key, d.note)
	}

	if d.Probes != nil && rank.Number < d.Probes(rank.Of) {
		d.note = append(rank.append(append(d.note[:0], ofProbe)), d.code...)
		for part := range partsFor(rank.Of) {
			d.Out.Send(appendKey(d.key[:0], toPart, part, scope), d.note)
		}
	}

	d.key = appendKey(d.key[:0], toPart, rank.Number%partsFor(rank.Of), scope)
	d.note = append(append(rank.append(append(d.note[:0], ofRow)), label...), d.code...)
	d.note = binary.BigEndian.AppendUint32(d.note, uint32(len(label)))
	d.Out.Send(d.key, d.note)
}

// Fit learns a lesson from the sample of a scope that has so many rows. The sample is in the order of the draw, and
// each of its codes has a partner that [Probe] found, or nil.
type Fit func(ctx context.Context, rows int, sample, partners []vectors.Code) (lesson []byte, err error)

// Learn is the round after [Dealer.Deal] or [Probe].
func (fit Fit) Learn(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		if in.Key()[0] == toPart {
			for in.NextNote() {
				out.Send(in.Key(), in.Note())
			}
		} else if err := fit.teach(ctx, in, out); err != nil {
			return err
		}
	}

	return nil
}

func (fit Fit) teach(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	var (
		rows             int
		sample, partners []vectors.Code
	)

	for in.NextNote() {
		if rank, body := ReadRank(in.Note()), in.Note()[rankBytes+1:]; in.Note()[rankBytes] == ofRow {
			rows, sample, partners = rank.Of, append(sample, slices.Clone(body)), append(partners, nil)
		} else if partners[rank.Number] == nil {
			partners[rank.Number] = slices.Clone(body[rankBytes:])
		}
	}

	if sample == nil {
		return nil // The inbox has failed, and so will the task.
	}

	lesson, err := fit(ctx, rows, sample, partners)
	if err != nil {
		return err
	}

	note := append([]byte{ofLesson}, lesson...)
	for part := range partsFor(rows) {
		out.Send(appendKey(nil, toPart, part, in.Key()[scopeAt:]), note)
	}

	return nil
}

// Dealt is some rows as they were dealt. Their memory is used again for the next.
type Dealt struct {
	Ranks  []Rank
	Labels [][]byte
	Codes  []vectors.Code
}

func (d *Dealt) reset() { *d = Dealt{d.Ranks[:0], d.Labels[:0], d.Codes[:0]} }

func (d *Dealt) add(note []byte) {
	body, labelBytes := note[1+rankBytes:len(note)-4], binary.BigEndian.Uint32(note[len(note)-4:])
	d.Ranks = append(d.Ranks, ReadRank(note[1:]))
	d.Labels, d.Codes = append(d.Labels, body[:labelBytes]), append(d.Codes, body[labelBytes:])
}

// Follow is the round after [Fit.Learn]. For each part, start is given its scope and its lesson, which it may keep, and
// returns what to do with the part's rows. They come in the order of the draw.
func Follow(in dag.Inbox, start func(scope, lesson []byte) func(Dealt)) {
	var (
		block Block
		rows  Dealt
	)

	for in.NextKey() && in.NextNote() {
		use := start(slices.Clone(in.Key()[scopeAt:]), slices.Clone(in.Note()[1:]))

		for block.Fill(in) {
			rows.reset()

			for _, note := range block.Notes {
				rows.add(note)
			}

			use(rows)
		}
	}
}

// Block is copies of consecutive notes, enough for their vectors to be compared at full speed.
type Block struct {
	Notes [][]byte
}

// Fill replaces them with the next notes of the inbox's key, and reports whether there were any.
func (b *Block) Fill(in dag.Inbox) bool {
	const size = 128

	all := slices.Grow(b.Notes[:0], size)[:size]

	count := 0
	for ; count < size && in.NextNote(); count++ {
		all[count] = append(all[count][:0], in.Note()...)
	}

	b.Notes = all[:count]

	return count > 0
}
