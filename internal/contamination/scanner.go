package contamination

import (
	"slices"

	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/words"
)

// Scanner holds one row at a time against an index. It is for one goroutine.
type Scanner struct {
	index    *Index
	splitter *words.Splitter

	// found has a position in the index for each gram of the row that is there. Repeats are removed at limit.
	found []int
	limit int

	items []int32
}

// Match says that a row holds some of the grams that count for an item.
type Match struct {
	Item, Held, Of int
}

// The labels of a row that has text.
const (
	Clean        = "clean"
	Suspected    = "suspected"
	Contaminated = "contaminated"
)

// Label says what the match makes of its row.
func (m Match) Label() string {
	switch {
	case m.Held == 0:
		return Clean
	case 2*m.Held < m.Of:
		return Suspected
	default:
		return Contaminated
	}
}

// Share returns how much of the item the row holds, from 0 to 1.
func (m Match) Share() float64 {
	return float64(m.Held) / float64(m.Of)
}

// NewScanner returns a scanner of an empty row.
func NewScanner(index *Index) *Scanner {
	return &Scanner{index: index, splitter: words.NewSplitter(), limit: 1 << 12}
}

// Scan adds a text to the row. No gram reaches from one text into the next.
func (s *Scanner) Scan(text string) {
	s.splitter.Grams(text, s.index.ngram, func(grams []uint64) {
		if s.found = s.index.appendFound(s.found, grams); len(s.found) > s.limit {
			s.removeRepeats()
			s.limit = max(s.limit, 2*len(s.found))
		}
	})
}

// ScanMessages adds all of a trajectory's messages but the system prompts, and reports whether they had any text.
func (s *Scanner) ScanMessages(messages []trajectory.Message) (captured bool) {
	scan := func(text string) {
		s.ScanEscaped(text)
		captured = captured || text != ""
	}

	for i := range messages {
		if message := &messages[i]; message.Role != trajectory.System {
			scan(message.Reasoning)
			scan(message.Content)

			for _, call := range message.Calls {
				scan(call.Arguments)
			}
		}
	}

	return captured
}

func (s *Scanner) removeRepeats() {
	slices.Sort(s.found)
	s.found = slices.Compact(s.found)
}

// Finish returns the item of which the row holds the largest share, the first among equals, and starts a new row.
// Held is 0 if the row holds nothing of any item.
func (s *Scanner) Finish() Match {
	s.removeRepeats()

	entries, items := s.index.entries, s.items[:0]

	for _, first := range s.found {
		for at := first; at < len(entries) && entries[at].gram == entries[first].gram; at++ {
			items = append(items, entries[at].item)
		}
	}

	s.found, s.items = s.found[:0], items
	slices.Sort(items)

	best := Match{Of: 1}

	for from, to := 0, 0; from < len(items); from = to {
		for to < len(items) && items[to] == items[from] {
			to++
		}

		held, of := to-from, int(s.index.sizes[items[from]])
		if held*best.Of > best.Held*of {
			best = Match{Item: int(items[from]), Held: held, Of: of}
		}
	}

	return best
}
