package sft

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// exporter decides what is exported, whatever the format.
type exporter struct {
	intake   *intake.Intake
	verifier intake.Verifier
	verdicts intake.Verdicts
	format   *format
}

func (e *exporter) write(ctx context.Context, in dag.Batch, out dag.Shards) error {
	verified, err := e.verifier.Eval(ctx, in.Rows())
	if err != nil {
		return err
	}

	judge, err := e.verdicts.Eval(ctx, in.Rows())
	if err != nil {
		return err
	}

	rows, err := e.intake.Open(ctx, in)
	if err != nil {
		return err
	}

	b := batch{verified: verified, judge: judge, rows: rows, writer: e.format.open(out), out: out}

	for row := range in.Len() {
		why, err := b.export(row)
		if err != nil {
			return err
		}

		if why != nil {
			in.Drop(row, *why)
		}
	}

	return b.writer.flush()
}

// batch is the export of one batch.
type batch struct {
	verified func(row int) bool
	judge    intake.Judge
	rows     *intake.Rows
	calls    intake.Calls
	writer   writer
	out      dag.Shards
}

// export writes a row's samples, or says why it has none.
func (b *batch) export(at int) (*dag.Drop, error) {
	if !b.verified(at) {
		return &dag.Drop{Reason: intake.Unverified}, nil
	}

	row, why := b.rows.At(at)
	if why != nil {
		return why, nil
	}

	loss, why := b.judge(at, row.Trajectory)
	if why != nil {
		return why, nil
	}

	samples, hindered, why := row.Samples(loss)
	intake.CountUnpassed(b.out, hindered)

	if why != nil {
		return why, nil
	}

	if why, err := b.writer.write(row, samples); why != nil || err != nil {
		return why, err
	}

	b.calls.Count(b.out, samples...)

	return nil, nil
}

// advise says what to do about an export that lacks what the user will have expected.
func (e *exporter) advise(_ context.Context, export dag.Export) error {
	if explained := intake.Advise(export); !explained {
		e.verifier.Advise(export)
	}

	if e.format.advise != nil {
		e.format.advise(export)
	}

	return nil
}
