package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/container"
	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/span"
)

// ReadTraces returns the module that reads spans.
func ReadTraces() dag.Module {
	return dag.Module{
		Name:    "read_traces",
		Summary: "Reads the spans of agent traces, with credentials removed.",
		Doc: "Reads OTLP as JSON or protobuf, and the exports of Tempo, Jaeger, Zipkin, ClickHouse, CloudWatch, " +
			"Phoenix, Langfuse, LangSmith, MLflow and OpenTelemetry's SDKs, into one row for each span or log record. " +
			"The format is found for each record. A row's `_id` is `FILE:ROW#N`, for the Nth span of a record.\n\n" +
			"A record or a span that cannot be read is dropped as `unreadable`, which makes the run partial. Metrics, " +
			"log records outside any trace and records without spans are dropped as `not_a_trace`, which does not.\n\n" +
			"Redaction and `content` apply before anything is written. `structured` replaces free text with its " +
			"length and hash, and `digest` replaces arguments and results whole too; neither can be trained on. " +
			"[Inputs](inputs.md) has the formats, and [Traces](traces.md) the columns.",
		Example: "path: traces/\nredact: {keys: [account_pin], pii: [email]}",
		Inputs:  dag.None,
		Options: func() dag.Options { return &readTracesOptions{logOptions: defaultLogOptions()} },
	}
}

type readTracesOptions struct {
	logOptions

	AllowEmpty bool `spec:"allow_empty" doc:"Whether a path without files, such as a quiet night's, gives no rows."`
}

// passOverAbsent takes the paths that have no files out of the options.
func (o *readTracesOptions) passOverAbsent(ctx context.Context, p dag.Planner) error {
	listing, err := records.Find(ctx, o.Path)

	var present []string

	for i, problem := range listing.Problems {
		if errors.Is(problem, fs.ErrNotExist) {
			p.Warn(problem.Error())
		} else {
			present = append(present, o.Path[i])
		}
	}

	o.Path = present

	return err
}

func (o *readTracesOptions) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	if o.AllowEmpty {
		if err := o.passOverAbsent(ctx, p); err != nil || len(o.Path) == 0 {
			return &dag.Source{Schema: span.Schema()}, err
		}
	}

	in, err := o.survey(ctx, p, records.Options{Protobuf: true}, nil)
	if in == nil {
		return nil, err
	}

	return in.source(span.Schema(), func() recordReader {
		return (&spanReader{filter: in.filter.Spans()}).read
	}), nil
}

// errClickHouseTSV keeps the two characters \n from being taken for what a model saw.
var errClickHouseTSV = errors.New("ClickHouse's TSV has escapes of its own; export JSONEachRow, CSV or Parquet")

// spanReader makes the rows of one split.
type spanReader struct {
	records container.Reader
	filter  *privacy.Spans

	// named is the last file that a warning has named.
	named string
}

func (s *spanReader) read(r *logReader, id string, record records.Record) error {
	found, err := s.unwrap(record)

	if errors.Is(err, container.ErrUnknown) && s.named != r.file {
		s.named = r.file
		r.out.Warn(fmt.Sprintf("%s: %s", r.file, strings.Replace(err.Error(), "the record", "a record", 1)))
	}

	switch {
	case err != nil:
		return r.drop(id, err)
	case found.Format == container.ClickHouse && r.separator == '\t':
		return r.drop(id, errClickHouseTSV)
	case len(found.Items) == 0:
		return r.out.Drop(id, notATrace("the record holds no spans"))
	}

	for i := range found.Items {
		if err := s.add(r, id, i+1, &found.Items[i]); err != nil {
			return err
		}
	}

	return nil
}

func (s *spanReader) unwrap(record records.Record) (container.Record, error) {
	if record.Binary {
		return container.ReadProtobuf(record.Text)
	}

	return s.records.Read(record.Text)
}

// add makes a row or a drop of a record's nth item.
func (s *spanReader) add(r *logReader, recordID string, n int, item *container.Item) error {
	id := recordID + "#" + strconv.Itoa(n)

	switch {
	case errors.Is(item.Err, container.ErrNoTrace), errors.Is(item.Err, container.ErrMetrics):
		return r.out.Drop(id, notATrace(item.Err.Error()))
	case item.Err != nil:
		return r.drop(id, fmt.Errorf("span %d: %w", n, item.Err))
	}

	item.Span.ID = id
	s.filter.Apply(&item.Span)

	if r.held == 0 {
		span.Reserve(r.rows, dag.BatchBytes)
	}

	span.Append(r.rows, &item.Span)

	return r.appended(item.Span.Size())
}

// notATrace returns the drop of something that an export rightly holds besides its traces.
func notATrace(detail string) dag.Drop { return dag.Drop{Reason: "not_a_trace", Detail: detail} }
