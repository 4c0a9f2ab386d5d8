package dag

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// CopiedTo is the key, in a sink's Facts, of the place to which its Deliver copies the rows. Erasure cannot reach that
// place, and so names it. It must hold no credentials.
const CopiedTo = "copied_to"

// Delivery is what a run has published through a [Sink] of Parquet.
type Delivery interface {
	// Pipeline is the spec's name, and Version that of the dataset which holds the rows.
	Pipeline() string
	Version() int

	// Window returns the run's window, or zero times.
	Window() (from, to time.Time)

	// Scan reads the named columns of this run's rows from the published files, in order.
	Scan(ctx context.Context, columns []string, visit func(arrow.RecordBatch) error) error

	// Standing looks at the lake afresh, as deliveries need not come in the order of their commits. It returns the
	// dataset's latest version, and whether another run has replaced this one's window. The answer is of use only
	// while other writers are kept out of the destination.
	Standing(ctx context.Context) (latest int, replaced bool, err error)

	// Warn is as in [Batch].
	Warn(message string)
}
