package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/lake"
)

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

	// FirstFault says where and why the first row was lost.
	FirstFault string `json:"first_fault,omitempty"`

	// Unanswered says that the step went without some answer of a model, whether or not it lost a row for that.
	Unanswered bool `json:"unanswered,omitempty"`

	// RepeatedIDs counts the rows whose id an earlier row has, where that is checked.
	RepeatedIDs int64 `json:"repeated_ids,omitempty"`

	// Measures are a sink's.
	Measures lake.Measures `json:"measures,omitempty"`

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

// allWarnings returns the module's warnings, after those that follow from the counts.
func (t *Tally) allWarnings() []string {
	var warnings []string

	if t.Faults > 0 {
		warnings = append(warnings, fmt.Sprintf("faults lost %d of its rows. The first: %s", t.Faults, t.FirstFault))
	} else if t.Unanswered {
		warnings = append(warnings, "it went without some answer of a model, which the next run asks for again")
	}

	if t.RepeatedIDs > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of its rows repeat an earlier row's _id. `why` and `sql` cannot tell "+
			"such rows apart, and `sample` draws them together", t.RepeatedIDs))
	}

	return append(warnings, t.Warnings...)
}

func (t *Tally) add(other *Tally) {
	t.RowsIn += other.RowsIn
	t.RowsOut += other.RowsOut
	t.Merged += other.Merged
	t.Made += other.Made
	t.Faults += other.Faults
	t.Unanswered = t.Unanswered || other.Unanswered
	t.RepeatedIDs += other.RepeatedIDs
	t.FirstFault = cmp.Or(t.FirstFault, other.FirstFault)
	t.Measures = t.Measures.Plus(other.Measures)

	for reason, n := range other.DropReasons {
		t.drop(reason, n)
	}

	for _, message := range other.Warnings {
		t.warn(message)
	}
}
