// Package container unwraps spans from the layouts in which tools export them. It knows nothing of what a span's
// attributes mean. A new layout is one file here and one line in [formats].
package container

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/span"
)

// Record is what one record of a file holds.
type Record struct {
	// Format is a short name for people, such as "Jaeger".
	Format string

	Items []Item
}

// Item is a span of a record, or why what stood in its place could not be read. The error quotes nothing.
type Item struct {
	Span span.Span
	Err  error
}

// Two errors of an [Item] are no fault: they are for what an export rightly holds besides its traces.
var (
	ErrNoTrace = errors.New("the log record belongs to no trace")
	ErrMetrics = errors.New("the record holds metrics")
)

// ErrUnknown is the error for a record in none of the formats.
var ErrUnknown = errors.New("in no known trace format")

var errNoIDs = errors.New("the span lacks its trace id or its own id")

// format is one way to wrap spans in a JSON object.
type format struct {
	name    string
	matches func(*object) bool

	// read returns an error only if nothing of the record can be read.
	read func(*object) ([]Item, error)
}

// formats lists the layouts. The first that matches reads the record, so the loosest come last.
var formats = []format{
	{otlpJSON, isOTLP, readOTLP},
	{"Tempo", isTempo, readOTLP},
	{"Jaeger", isJaeger, readJaeger},
	{"Zipkin", isZipkin, readZipkin},
	{ClickHouse, isClickHouse, readClickHouse},
	{"CloudWatch", isCloudWatch, readCloudWatch},
	{"MLflow", isMLflow, readMLflow},
	{"LangSmith", isLangSmith, readLangSmith},
	{"Langfuse", isLangfuse, readLangfuse},
	{"Phoenix", isPhoenix, readPhoenix},
	{"flat spans", isFlat, readFlat},
}

// Read returns the spans of a JSON record in the order in which it has them. The error, which quotes nothing, is for
// a record that cannot be read at all.
func Read(text string) (Record, error) {
	if items, ok := readSoundOTLP(newDecoder(text)); ok {
		return Record{Format: otlpJSON, Items: items}, nil
	}

	return readAny(text)
}

func readAny(text string) (Record, error) {
	if err := checkJSON(text); err != nil {
		return Record{}, err
	}

	return readObject(newObject(text), 0)
}

// readObject reads a record, or a part of one that lay in so many envelopes.
func readObject(o *object, envelopes int) (Record, error) {
	for _, format := range formats {
		if format.matches(o) {
			items, err := format.read(o)

			return Record{Format: format.name, Items: items}, err
		}
	}

	if record, ok := readEnvelope(o, envelopes); ok {
		return record, nil
	}

	return Record{}, unknown(o)
}

func unknown(o *object) error {
	var tried []string
	for _, format := range formats {
		tried = append(tried, format.name)
	}

	return fmt.Errorf("the record is %w; tried %s%s", ErrUnknown, strings.Join(tried, ", "), advice(o))
}

// advice names the module for a record that plainly is no trace.
func advice(o *object) string {
	if o.has("messages", "conversations", "traj", "trajectory", "simulations", "instruction", "chosen", "choices") ||
		o.has("role") && o.has("content") {
		return "; it looks like a conversation, which read_chats reads"
	}

	for _, f := range o.fields {
		if name := fold(f.name); f.value.IsObject() || strings.Contains(name, "span") || strings.Contains(name, "trace") {
			return ""
		}
	}

	if len(o.fields) == 0 {
		return ""
	}

	return "; it looks like a plain row, which read reads"
}

// checked returns the item of a span that was read with that error.
func checked(s *span.Span, err error) Item {
	switch {
	case err != nil:
	case s.Part == span.Log && s.TraceID == "":
		err = ErrNoTrace
	case s.Part != span.Log && (s.TraceID == "" || s.SpanID == ""):
		err = errNoIDs
	}

	return Item{Span: *s, Err: err}
}
