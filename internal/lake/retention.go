package lake

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
)

// Retention says how long a dataset keeps its rows. That of its latest version holds for all.
type Retention struct {
	Seconds int64 `json:"seconds"`

	// By is the column that dates each row. Without it, and where it is null, a row is as old as its segment.
	By string `json:"by,omitempty"`
}

// Cutoff returns the time up to which rows have expired.
func (r Retention) Cutoff(now time.Time) time.Time {
	return now.Add(-time.Duration(r.Seconds) * time.Second)
}

// Dated returns the time from which the age of a segment counts.
func (p Provenance) Dated() time.Time {
	if p.Window.IsZero() {
		return p.AddedAt
	}

	return p.Window.To
}

// Age says how old the rows of a shard are, so that it need not be read until one is due.
type Age struct {
	Column string `json:"column"`

	// Oldest is the least of the column's values, in seconds since 1970 and rounded down. Undated says that it has nulls.
	Oldest  int64 `json:"oldest"`
	Undated bool  `json:"undated,omitempty"`
}

// DateBy makes the shard note its [Age] by a column, unless the name is empty.
func (w *ShardWriter) DateBy(column string) {
	if column != "" {
		w.age = Age{Column: column, Oldest: math.MaxInt64}
	}
}

func (a *Age) add(rows arrow.RecordBatch) {
	if a.Column == "" {
		return
	}

	times := columns.Named(rows, a.Column)

	for row := range int(rows.NumRows()) {
		if at, dated := TimeAt(times, row); dated {
			a.Oldest = min(a.Oldest, at.Unix())
		} else {
			a.Undated = true
		}
	}
}

// TimeAt returns a timestamp, or the end of a date's day in UTC. Null is no time, and nor is a value of another type.
func TimeAt(values arrow.Array, row int) (at time.Time, dated bool) {
	switch values := values.(type) {
	case *array.Timestamp:
		return values.Value(row).ToTime(values.DataType().(*arrow.TimestampType).Unit), values.IsValid(row)
	case *array.Date32:
		return values.Value(row).ToTime().AddDate(0, 0, 1), values.IsValid(row)
	default:
		return time.Time{}, false
	}
}
