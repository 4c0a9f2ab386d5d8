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

	// OwnKey is a first byte that is left free for the module's own keys, in the round that calls [Learn].
	OwnKey

	scopeAt = 5
)

// The first byte of a note to a part. The lesson sorts first.
const (
	ofLesson byte = iota
	ofRow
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

	code      vectors.Code
	key, note []byte
}

// Deal sends a row's vector, and a label that [Follow] gives back with it.
func (d *Dealer) Deal(scope []byte, rank Rank, vector []float64, label []byte) {
	d.code = vectors.Encode(d.code, vector)

	if rank.Number < d.SampleSize(rank.Of) {
		d.key, d.note = appendKey(d.key[:0], toSample, 0, scope), append(rank.append(d.note[:0]), d.code...)
		d.Out.Send(d.key, d.note)
	}

	d.key = appendKey(d.key[:0], toPart, rank.Number%partsFor(rank.Of), scope)
	d.note = append(append(rank.append(append(d.note[:0], ofRow)), label...), d.code...)
	d.note = binary.BigEndian.AppendUint32(d.note, uint32(len(label)))
	d.Out.Send(d.key, d.note)
}

// Fit learns a lesson from the sample of a scope that has so many rows. The sample is in the order of the draw.
type Fit func(ctx context.Context, rows int, sample []vectors.Code) (lesson []byte, err error)

// Learn is for the round after [Dealer.Deal], and deals with the key that the inbox is on.
func Learn(ctx context.Context, in dag.Inbox, out dag.Outbox, fit Fit) error {
	if in.Key()[0] == toPart {
		for in.NextNote() {
			out.Send(in.Key(), in.Note())
		}

		return nil
	}

	var (
		rows   int
		sample []vectors.Code
	)

	for in.NextNote() {
		rows, sample = ReadRank(in.Note()).Of, append(sample, slices.Clone(in.Note()[rankBytes:]))
	}

	if sample == nil {
		return nil // The inbox has failed, and so will the task.
	}

	lesson, err := fit(ctx, rows, sample)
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

// Follow is the round after [Learn]. For each part, start is given its scope and its lesson, which it may keep, and
// returns what to do with the part's rows. They come in the order of the draw.
func Follow(in dag.Inbox, start func(scope, lesson []byte) func(Dealt)) {
	var (
		block Block
		rows  Dealt
	)

	for in.NextKey() && in.NextNote() {
		use := start(slices.Clone(in.Key()[scopeAt:]), slices.Clone(in.Note()[1:]))

		for block.Fill(in) {
			rows = Dealt{rows.Ranks[:0], rows.Labels[:0], rows.Codes[:0]}

			for _, note := range block.Notes {
				body, labelBytes := note[1+rankBytes:len(note)-4], binary.BigEndian.Uint32(note[len(note)-4:])
				rows.Ranks = append(rows.Ranks, ReadRank(note[1:]))
				rows.Labels, rows.Codes = append(rows.Labels, body[:labelBytes]), append(rows.Codes, body[labelBytes:])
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
