// Package container unwraps spans from the layouts in which tools export them. It knows nothing of what a span's
// attributes mean. A new layout is one file here and one line in [formats].
package container

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/span"
)

// Item is a span of a record, or why what stood in its place could not be read. The error quotes nothing.
type Item struct {
	Span span.Span
	Err  error
}

// format is one way to wrap spans in a JSON record.
type format struct {
	name string

	// read returns the record's spans, or errOtherFormat.
	read func(record string) ([]Item, error)
}

func formats() []format {
	return []format{
		{"OTLP/JSON (resourceSpans, or Tempo's batches)", readOTLP},
	}
}

var errOtherFormat = errors.New("the record is in another format")

// Read returns the spans of a JSON record in the order in which it has them. The error, which quotes nothing, is for
// a record that cannot be read at all.
func Read(record string) ([]Item, error) {
	var tried []string

	for _, format := range formats() {
		items, err := format.read(record)
		if !errors.Is(err, errOtherFormat) {
			return items, err
		}

		tried = append(tried, format.name)
	}

	return nil, fmt.Errorf("the record is in no known trace format; tried %s", strings.Join(tried, "; "))
}
