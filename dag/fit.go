package dag

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/about"
)

// Fit is a sink that sees all of its input at once, and publishes what it has made of it, such as a trained model. It
// runs as one task. Its rows are recorded as merged, and flow on to later steps as a [Sink]'s do.
//
// Its module may also have no input. There is then nothing to scan, and no step can take rows from it.
type Fit struct {
	// Reads is as in [Map].
	Reads []string

	// Outputs are published together, each as Parquet in place of its dataset's latest version. The step counts the
	// rows of the first as its own.
	Outputs []FitOutput

	// Run is called once, also if the input has no rows.
	Run func(ctx context.Context, in Rows, out Fitted) error
}

func (*Fit) shape() {}

// FitOutput is one of the datasets of a [Fit]. Its fields are as in [Sink].
type FitOutput struct {
	Dataset, Purpose string
	Schema           *arrow.Schema
	About            map[string]string
}

// Fitted takes what a [Fit] makes, one call at a time. A dataset that is not among its outputs fails the run.
type Fitted interface {
	// WriteRows adds rows to a dataset.
	WriteRows(dataset string, rows arrow.RecordBatch) error

	// Attach and Fact add to what a [Sink] has as Attachments and Facts.
	Attach(dataset, path string, content []byte) error
	Fact(dataset, name, value string)

	// Log shows the user some lines at once. They are not stored, so a run that reuses the work shows none.
	Log(lines string)

	// Warn is as in [Batch].
	Warn(message string)
}

// Verdict is the key of a fact that a run shows beside the dataset: a sentence on whether it is what was asked for.
const Verdict = about.Verdict

// Attachments is the files that are kept with one version of a dataset.
type Attachments interface {
	// About returns what the dataset's sink has said under that name.
	About() map[string]string

	// Read returns one of the files, or an error if there is none at the path. It works only while the step runs,
	// not during Plan.
	Read(ctx context.Context, path string) ([]byte, error)
}
