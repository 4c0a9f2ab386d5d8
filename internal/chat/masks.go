package chat

import (
	"iter"
	"slices"
)

// Sample is token ids, some stretches of which carry loss. It ends with one.
type Sample struct {
	IDs   []int32
	Turns []Turn

	// Index numbers the sample, from 0, among the Count that its trajectory gives.
	Index, Count int
}

// Turn is a trained message in a sample.
type Turn struct {
	// Message is its position in the trajectory. IDs[Start:End] carry loss.
	Message, Start, End int

	// Logprobs is nil unless the log has them for those very ids after that very prompt.
	Logprobs []float64

	Remarks Remarks
}

// Remarks is a set of things to know about a turn, none of which is a cause to refuse it.
type Remarks uint16

const (
	// Recorded says that the turn's ids are the log's.
	Recorded Remarks = 1 << iota

	// NoStop says that those ids end with no stop token, though the reply was not cut off.
	NoStop

	// Cut says that the prompt and the target are encoded apart, as a token would have reached across.
	Cut

	// EmptyReasoning says that the target closes a reasoning block with nothing in it.
	EmptyReasoning

	// ImpliedReasoning says that the template has acted on a </think> that no <think> comes before, in the message or
	// in one that has joined its context since the last turn.
	ImpliedReasoning

	// LostReasoning says that the template has no place for the message's reasoning.
	LostReasoning

	// LostTools says that it has none for the definitions of the tools.
	LostTools

	// SpelledControl says that the message spells a control token, which is trained as plain text.
	SpelledControl
)

// Masks is the samples of one trajectory. Samples that a rewrite has split share most of their ids, so each is kept as
// what it adds to the one before, and memory does not grow with their number.
type Masks struct {
	// TooLong, NoContext and Superseded count the trained messages that no sample has: those that do not fit, those
	// with no message before them or no token, and those that [KeepLast] leaves out.
	TooLong, NoContext, Superseded int

	// Unsplit is the number of tokens that there would be if each conversation gave only its longest sample.
	Unsplit int

	closed []closedSample
	added  []int32
	turns  []Turn

	// open is the sample that turns are being added to. Its first shared ids are those of the last closed one.
	open   []int32
	shared int
}

// closedSample has the first shared ids of the one before it, and then [Masks.added] up to addedEnd. Its turns end at
// turnsEnd.
type closedSample struct {
	shared, length, addedEnd, turnsEnd int

	superseded bool
}

func (m *Masks) reset() {
	*m = Masks{closed: m.closed[:0], added: m.added[:0], turns: m.turns[:0], open: m.open[:0]}
}

// stitch adds a turn whose prompt and target are ids. The first same of them are known to be the open sample's.
func (m *Masks) stitch(ids []int32, same int, turn Turn) {
	same = min(same, len(m.open), turn.Start)
	same += sharedPrefix(m.open[same:], ids[same:turn.Start])

	if same < len(m.open) {
		m.close()
	}

	m.open, m.shared = append(m.open[:same], ids[same:]...), min(m.shared, same)
	m.turns = append(m.turns, turn)
}

// close ends the open sample, if it has a turn.
func (m *Masks) close() {
	if len(m.turns) == m.turnsBefore(len(m.closed)) {
		return
	}

	m.added = append(m.added, m.open[m.shared:]...)
	m.closed = append(m.closed, closedSample{
		shared: m.shared, length: len(m.open), addedEnd: len(m.added), turnsEnd: len(m.turns),
	})
	m.shared = len(m.open)
}

// turnsBefore counts the turns of the closed samples before that one.
func (m *Masks) turnsBefore(sample int) int {
	if sample == 0 {
		return 0
	}

	return m.closed[sample-1].turnsEnd
}

// settle accounts for the samples of one conversation, which are those from first on.
func (m *Masks) settle(first int, keepLast bool) {
	if first == len(m.closed) {
		return
	}

	if last := len(m.closed) - 1; keepLast {
		m.Superseded += m.turnsBefore(last) - m.turnsBefore(first)

		for ; first < last; first++ {
			m.closed[first].superseded = true
		}
	}

	m.Unsplit += slices.MaxFunc(m.closed[first:], func(a, b closedSample) int { return a.length - b.length }).length
}

// Samples yields the samples in order. Each is valid until the next.
func (m *Masks) Samples() iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		added, index, count := 0, 0, 0

		for _, s := range m.closed {
			if !s.superseded {
				count++
			}
		}

		for i, s := range m.closed {
			m.open, added = append(m.open[:s.shared], m.added[added:s.addedEnd]...), s.addedEnd

			if s.superseded {
				continue
			}

			if !yield(Sample{IDs: m.open, Turns: m.turns[m.turnsBefore(i):s.turnsEnd], Index: index, Count: count}) {
				return
			}

			index++
		}
	}
}
