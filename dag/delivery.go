package dag

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/about"
)

// CopiedTo is the key, in a sink's Facts, of the place to which its Deliver copies the rows. Erasure cannot reach that
// place, and so names it. It must hold no credentials.
const CopiedTo = about.CopiedTo

// Delivery is what a run has published through a [Sink] of Parquet.
type Delivery interface {
	// Pipeline is the spec's name, and Version that of the dataset which holds the rows.
	Pipeline() string
	Version() int

	// Window returns the run's window, or zero times.
	Window() (from, to time.Time)

	// Scan reads the named columns of this run's rows from the published files, in order.
	Scan(ctx context.Context, columns []string, visit func(arrow.RecordBatch) error) error

	// Standing looks at the lake afresh, as deliveries need not come in the order of their commits. The answer is of
	// use only while other writers are kept out of the destination.
	Standing(ctx context.Context) (Standing, error)

	// Warn is as in [Batch].
	Warn(message string)
}

// Standing is what has happened in the lake since a [Delivery] was published.
type Standing struct {
	// Latest is the number of the dataset's latest version.
	Latest int

	// Replaced says that another run has published the same window.
	Replaced bool
}
