package engine

import "slices"

// mostWarnings bounds the different warnings that one step can give.
const mostWarnings = 20

// Tally counts what became of a step's rows. In the end, RowsIn − Dropped − Merged + Made = RowsOut.
type Tally struct {
	RowsIn  int64 `json:"rows_in,omitempty"`
	RowsOut int64 `json:"rows_out,omitempty"`

	// Merged rows went into other rows, and Made rows have an id that no input row had.
	Merged int64 `json:"merged,omitempty"`
	Made   int64 `json:"made,omitempty"`

	// DropReasons counts the dropped rows, and Faults those of them that were lost rather than left out.
	DropReasons map[string]int64 `json:"drop_reasons,omitempty"`
	Faults      int64            `json:"faults,omitempty"`

	Warnings []string `json:"warnings,omitempty"`
}

// Dropped returns the number of dropped rows.
func (t *Tally) Dropped() int64 {
	var total int64
	for _, n := range t.DropReasons {
		total += n
	}

	return total
}

func (t *Tally) unaccounted() int64 {
	return t.RowsIn - t.Dropped() - t.Merged + t.Made - t.RowsOut
}

func (t *Tally) drop(reason string, n int64) {
	if t.DropReasons == nil {
		t.DropReasons = map[string]int64{}
	}

	t.DropReasons[reason] += n
}

func (t *Tally) warn(message string) {
	if len(t.Warnings) < mostWarnings && !slices.Contains(t.Warnings, message) {
		t.Warnings = append(t.Warnings, message)
	}
}

func (t *Tally) add(other *Tally) {
	t.RowsIn += other.RowsIn
	t.RowsOut += other.RowsOut
	t.Merged += other.Merged
	t.Made += other.Made
	t.Faults += other.Faults

	for reason, n := range other.DropReasons {
		t.drop(reason, n)
	}

	for _, message := range other.Warnings {
		t.warn(message)
	}
}
