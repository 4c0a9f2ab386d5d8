package sft

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// format writes samples in one layout.
type format struct {
	files  dag.Format
	schema *arrow.Schema

	// open returns a writer for one batch.
	open func(out dag.Shards) writer

	// describe, if set, adds to the sink's About and Attachments. advise, if set, is called when all is written.
	describe func(sink *dag.Sink)
	advise   func(export dag.Export)
}

// writer writes the samples of one batch.
type writer interface {
	// write exports all samples of a trajectory, or writes nothing and says why.
	write(row intake.Row, samples []trajectory.Sample) (*dag.Drop, error)

	// flush writes what is still held at the end of the batch.
	flush() error
}
