package container

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/borrow"
	"github.com/rowmill/rowmill/internal/span"
)

// otlp reads an OTLP export request. Protobuf's JSON allows each field in camel case and in snake case.
type otlp struct {
	items []Item

	// careful finds each span's end before reading it, which takes a second pass but contains a bad one.
	careful bool
}

const otlpJSON = "OTLP/JSON"

// readSoundOTLP reads, in one pass, a record that starts as OTLP does. It reports false if anything is amiss.
func readSoundOTLP(d *decoder) ([]Item, bool) {
	const space = " \t\r\n"

	rest, isObject := strings.CutPrefix(strings.TrimLeft(borrow.String(d.rest), space), "{")
	if rest = strings.TrimLeft(rest, space); !isObject || !strings.HasPrefix(rest, `"resource`) ||
		strings.HasPrefix(rest, `"resource"`) {
		return nil, false
	}

	var quick otlp

	err := quick.request(d)

	return quick.items, err == nil && len(quick.items) > 0
}

func isOTLP(o *object) bool {
	return o.has("resourceSpans", "resource_spans", "resourceLogs", "resource_logs", "resourceMetrics",
		"resource_metrics") || isResource(o)
}

// isResource reports whether the object is one entry of a request's list, as jq cuts it out.
func isResource(o *object) bool { return o.has("scopeSpans", "scope_spans", "scopeLogs", "scope_logs") }

func isTempo(o *object) bool {
	first := o.get("batches").Get("0")

	return o.get("batches").IsArray() &&
		(!first.Exists() || newObject(first.Raw).has("resource", "scopeSpans", "instrumentationLibrarySpans"))
}

func readOTLP(o *object) ([]Item, error) {
	read := (*otlp).request
	if isResource(o) {
		read = (*otlp).resource
	}

	if quick := new(otlp); read(quick, newDecoder(o.text)) == nil {
		return quick.items, nil
	}

	careful := &otlp{careful: true}
	if read(careful, newDecoder(o.text)) != nil {
		return nil, errors.New("the record is not laid out as OTLP says")
	}

	return careful.items, nil
}

func (o *otlp) request(d *decoder) error {
	err := eachField(d, func(key []byte) error {
		switch string(key) {
		case "resourceSpans", "resource_spans", "resourceLogs", "resource_logs", "batches":
			return o.list(d, "a list of resources", o.resource)
		case "resourceMetrics", "resource_metrics":
			if !d.atNull() {
				o.items = append(o.items, Item{Err: ErrMetrics})
			}
		}

		return d.Skip()
	})
	if err == nil && !d.atEnd() {
		return errType
	}

	return err
}

// list reads each item of an array. When careful, an item or an array that fails becomes an error in its place.
func (o *otlp) list(d *decoder, what string, read func(*decoder) error) error {
	if !o.careful {
		return eachItem(d, func() error { return read(d) })
	}

	if d.peek() != '[' && !d.atNull() {
		o.items = append(o.items, Item{Err: fmt.Errorf("%s is not an array", what)})

		return d.Skip()
	}

	return eachItem(d, func() error {
		raw, err := d.raw()
		if err != nil {
			return err
		}

		from := len(o.items)
		if read(newDecoder(string(raw))) != nil {
			o.fail(from, fmt.Errorf("%s has an entry that is not laid out as OTLP says", what))
		}

		return nil
	})
}

// fail gives the error to the items from that position on, which would lack their resource, or else to a new one.
func (o *otlp) fail(from int, err error) {
	if from == len(o.items) {
		o.items = append(o.items, Item{})
	}

	for i := from; i < len(o.items); i++ {
		if o.items[i].Err == nil {
			o.items[i].Err = err
		}
	}
}

func (o *otlp) resource(d *decoder) error {
	var attributes span.Attributes

	from := len(o.items)

	err := eachField(d, func(key []byte) error {
		switch string(key) {
		case "resource":
			return onlyField(d, "attributes", func() (err error) {
				attributes, err = readAttributes(d)

				return err
			})
		case "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans",
			"scopeLogs", "scope_logs", "instrumentationLibraryLogs", "instrumentation_library_logs":
			return o.list(d, "a list of scopes", o.scope)
		case "spans":
			return o.list(d, "a list of spans", o.span)
		default:
			return d.Skip()
		}
	})

	for i := from; i < len(o.items); i++ {
		o.items[i].Span.Resource = attributes
	}

	return err
}

func (o *otlp) scope(d *decoder) error {
	var name string

	from := len(o.items)

	err := eachField(d, func(key []byte) error {
		switch string(key) {
		case "scope", "instrumentationLibrary", "instrumentation_library":
			return onlyField(d, "name", func() (err error) {
				name, err = readText(d)

				return err
			})
		case "spans":
			return o.list(d, "a list of spans", o.span)
		case "logRecords", "log_records", "logs":
			return o.list(d, "a list of log records", o.log)
		default:
			return d.Skip()
		}
	})

	for i := from; i < len(o.items); i++ {
		o.items[i].Span.Scope = name
	}

	return err
}

func (o *otlp) span(d *decoder) error {
	o.items = append(o.items, Item{})
	item := &o.items[len(o.items)-1]

	err := eachField(d, func(key []byte) error {
		err := spanField(d, key, &item.Span)
		if err != nil && o.careful {
			item.Err = fmt.Errorf("the span's %s is not laid out as OTLP says", key)
		}

		return err
	})

	if err == nil && (item.Span.TraceID == "" || item.Span.SpanID == "") {
		item.Err = errNoIDs
	}

	return err
}

func spanField(d *decoder, key []byte, s *span.Span) (err error) {
	switch string(key) {
	case "traceId", "trace_id":
		s.TraceID, err = readID(d, traceIDSize)
	case "spanId", "span_id":
		s.SpanID, err = readID(d, spanIDSize)
	case "parentSpanId", "parent_span_id":
		s.ParentID, err = readID(d, spanIDSize)
	case "name":
		s.Name, err = readText(d)
	case "kind":
		s.Kind, err = readEnum(d, spanKind)
	case "startTimeUnixNano", "start_time_unix_nano":
		s.Start, err = readInt(d)
	case "endTimeUnixNano", "end_time_unix_nano":
		s.End, err = readInt(d)
	case "attributes":
		s.Attributes, err = readSpanAttributes(d, s)
	case "droppedAttributesCount", "dropped_attributes_count":
		err = addDropped(d, s)
	case "droppedEventsCount", "dropped_events_count":
		s.DroppedEvents, err = readInt(d)
	case "status":
		err = eachField(d, func(key []byte) error { return statusField(d, key, s) })
	case "events":
		err = eachItem(d, func() error {
			s.Events = append(s.Events, span.Event{})

			return eachField(d, func(key []byte) error { return eventField(d, key, s) })
		})
	default:
		err = d.Skip()
	}

	return err
}

func statusField(d *decoder, key []byte, s *span.Span) (err error) {
	switch string(key) {
	case "code":
		s.Status, err = readEnum(d, spanStatus)
	case "message":
		s.StatusMessage, err = readText(d)
	default:
		err = d.Skip()
	}

	return err
}

// eventField reads a field of the span's last event.
func eventField(d *decoder, key []byte, s *span.Span) (err error) {
	event := &s.Events[len(s.Events)-1]

	switch string(key) {
	case "name":
		event.Name, err = readText(d)
	case "timeUnixNano", "time_unix_nano":
		event.Time, err = readInt(d)
	case "attributes":
		event.Attributes, err = readAttributes(d)
	case "droppedAttributesCount", "dropped_attributes_count":
		err = addDropped(d, s)
	default:
		err = d.Skip()
	}

	return err
}

// addDropped counts the attributes that a span or one of its events has lost.
func addDropped(d *decoder, s *span.Span) error {
	n, err := readInt(d)
	s.DroppedAttributes += n

	return err
}
