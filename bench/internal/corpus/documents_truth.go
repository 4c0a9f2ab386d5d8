package corpus

import "fmt"

// Truth is what was planted in a file of documents. All the others are originals, which must be kept.
type Truth struct {
	Documents int       `json:"documents"`
	Planted   []Planted `json:"planted"`
}

// Planted is a document that was made from another, or that holds an item of a benchmark.
type Planted struct {
	ID   int  `json:"id"`
	Kind Kind `json:"kind"`

	// Source is the id of the original, or of the item.
	Source int `json:"source"`

	// Similarity is the Jaccard similarity to the original.
	Similarity float64 `json:"similarity,omitempty"`
}

// Kind says how a document was made.
type Kind string

// Only an original and a near miss are to be kept.
const (
	original     Kind = ""
	ExactCopy    Kind = "exact_copy"
	NearCopy     Kind = "near_copy"
	NearMiss     Kind = "near_miss"
	Contaminated Kind = "contaminated"
)

// Score counts the documents that were to be dropped, those of them that were, and the others that were.
type Score struct {
	Planted    int64 `json:"planted"`
	Found      int64 `json:"found"`
	FalseDrops int64 `json:"false_drops"`
}

// Recall is the share of the planted documents that were found.
func (s Score) Recall() float64 { return float64(s.Found) / float64(s.Planted) }

// Score judges a tool by the ids that it kept. Any one of an original and its copies may stand for all of them.
// It fails on an id that is unknown or comes twice.
func (t *Truth) Score(kept []int) (s Score, err error) {
	stays := make([]bool, t.Documents)

	for _, id := range kept {
		if id < 0 || id >= t.Documents || stays[id] {
			return s, fmt.Errorf("the id %d is not that of a document, or was kept twice", id)
		}

		stays[id] = true
	}

	for _, p := range t.Planted {
		if p.Kind == NearMiss {
			continue
		}

		s.Planted++

		switch {
		case !stays[p.ID]:
			s.Found++
		case p.Kind != Contaminated && !stays[p.Source]:
			s.Found++
			stays[p.Source] = true // this copy stands for it
		}
	}

	s.FalseDrops = int64(t.Documents-len(kept)) - s.Found

	return s, nil
}
