package engine

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// rowsPort holds an operator's stored output.
const rowsPort = "rows"

// Parts that are cut to size grow with what has been written, so that there are enough of them but not too many.
const (
	leastPartBytes = 2 << 20
	mostPartBytes  = 128 << 20
	partGrowth     = 16
)

// store returns a pipe that writes rows to parts, which are uncompressed Arrow streams. Unless it is to cut them
// to size, it writes one part at most.
func (w *work) store(to port, schema *arrow.Schema, cut bool) pipe {
	p := &partWriter{work: w, port: to, schema: schema}
	w.atEnd(p.finish)

	var written, inPart int64

	return func(rows arrow.RecordBatch) error {
		if err := p.write(rows); err != nil || !cut {
			return err
		}

		if inPart += columns.Size(rows); inPart < min(max(written/partGrowth, leastPartBytes), mostPartBytes) {
			return nil
		}

		written, inPart = written+inPart, 0

		return p.finish()
	}
}

type partWriter struct {
	work   *work
	port   port
	schema *arrow.Schema

	file   *lake.FileWriter // nil between parts
	stream *ipc.Writer
}

func (p *partWriter) write(rows arrow.RecordBatch) (err error) {
	if p.file == nil {
		if p.file, err = p.work.attempt.CreateWork(p.work.ctx, ".arrows"); err != nil {
			return err
		}

		p.stream = ipc.NewWriter(p.file, ipc.WithSchema(p.schema))
	}

	return p.stream.Write(rows)
}

func (p *partWriter) finish() error {
	if p.file == nil {
		return nil
	}

	if err := p.stream.Close(); err != nil {
		return err
	}

	file, err := p.file.Finish()
	p.work.result.Parts[p.port] = append(p.work.result.Parts[p.port], part{File: file})
	p.file = nil

	return err
}

// scanPart reads the task's own part.
func (w *work) scanPart(schema *arrow.Schema, visit pipe) error {
	return w.scan(*w.task.Part, schema, visit)
}

// scanTable reads the whole output of an operator that is among the stage's tables.
func (w *work) scanTable(from *operator, visit pipe) error {
	parts, listed := w.task.Tables[from.port(rowsPort)]
	if !listed {
		return fmt.Errorf("step %s is not a table of this step", from.step.ID)
	}

	for _, p := range parts {
		if err := w.scan(p, from.out, visit); err != nil {
			return err
		}
	}

	return nil
}

func (w *work) scan(p part, schema *arrow.Schema, visit pipe) error {
	object, err := w.engine.Lake.Read(w.ctx, p.File)
	if err != nil {
		return err
	}
	defer object.Close()

	// Arrow's own limit on a batch is less than one row may fill.
	stream, err := ipc.NewReader(io.NewSectionReader(object, 0, object.Size()), ipc.WithBodySizeLimit(0))
	if err != nil {
		return fmt.Errorf("reading %s: %w", p.Path, err)
	}

	for w.ctx.Err() == nil && stream.Next() {
		stored := stream.RecordBatch()
		stored.Retain() // or the next read would empty it under whoever still holds it

		rows, err := columns.Conform(stored, schema)
		if err != nil {
			return err
		}

		if err := visit(rows); err != nil {
			return err
		}
	}

	if err := stream.Err(); err != nil {
		return fmt.Errorf("reading %s: %w", p.Path, err)
	}

	return w.ctx.Err()
}
