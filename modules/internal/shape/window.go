package shape

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/calendar"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/specs"
)

// Window returns the module that keeps the rows of the run's window.
func Window() dag.Module {
	return dag.Module{
		Name:    "window",
		Summary: "Keeps the rows whose time is in the run's window.",
		Doc: "A row stays if FROM ≤ time < TO, and is otherwise dropped as `outside_window`. The time is a timestamp, " +
			"a date or ISO 8601 text. A time without an offset is in UTC, and a date is midnight in the schedule's " +
			"zone. No window would ever hold a row whose time is null or cannot be read, so it is lost as `no_time`, " +
			"which is a fault; a `filter` above leaves such rows out by design.\n\n" +
			"Put it below `assemble`, so that a task lands whole in the window in which it started. " +
			"See [Scheduling](scheduling.md).",
		Example: "time: created_at",
		Filters: true,
		Options: func() dag.Options { return &windowOptions{} },
	}
}

type windowOptions struct {
	Time specs.Expr `spec:"time" doc:"The row's time. By default, the column started_at, which trajectories have."`
}

func (o *windowOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	const usual = "started_at"

	window := p.Window()

	if !o.Time.Given() && columns.Index(p.Schema(), usual) < 0 {
		p.Errorf("time", "window needs `time`, as its rows have no column %s; with spans, put it below assemble", usual)

		return &dag.Map{}, nil
	}

	if !o.Time.Given() {
		o.Time.SQL = usual
	}

	when := p.Expr(o.Time)

	switch when.Type().ID() {
	case arrow.TIMESTAMP, arrow.DATE32, arrow.STRING, arrow.NULL:
	default:
		p.Errorf("time", "`time` must be a timestamp, a date or ISO 8601 text, not %s; for a count since 1970, "+
			"write to_timestamp(SECONDS) or epoch_ms(MILLISECONDS)", columns.TypeName(when.Type()))
	}

	apply := func(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		times, err := when.Eval(ctx, in.Rows())
		if err != nil {
			return nil, err
		}

		for row := range in.Len() {
			switch moment, flaw := momentAt(times, row, window.Zone); {
			case flaw != "":
				in.Drop(row, dag.Drop{Reason: "no_time", Fault: true, Detail: flaw})
			case moment.Before(window.From) || !moment.Before(window.To):
				in.Drop(row, dag.Drop{Reason: "outside_window"})
			}
		}

		return in.Rows(), nil
	}

	return &dag.Map{Reads: when.Columns(), Apply: apply}, nil
}

// momentAt returns a row's time, or says why it has none.
func momentAt(times arrow.Array, row int, zone *time.Location) (moment time.Time, flaw string) {
	if columns.IsNull(times, row) {
		return time.Time{}, "the time is null"
	}

	switch times := times.(type) {
	case *array.Timestamp:
		return times.Value(row).ToTime(times.DataType().(*arrow.TimestampType).Unit), ""
	case *array.Date32:
		return calendar.Moment(times.Value(row).ToTime(), zone), ""
	}

	switch moment, kind := calendar.ParseISO(times.(*array.String).Value(row)); kind {
	case calendar.Unreadable:
		return time.Time{}, "the time is not in ISO 8601"
	case calendar.DateOnly:
		return calendar.Moment(moment, zone), ""
	default:
		return moment, ""
	}
}
