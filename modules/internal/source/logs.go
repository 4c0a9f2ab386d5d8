package source

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/secrets"
	"github.com/rowmill/rowmill/specs"
)

// logOptions are those of a reader of files of traces or chats.
type logOptions struct {
	Path []string `spec:"path,required" doc:"A file, folder or glob, or a list of them."`

	textOptions
}

// textOptions say how the text of traces and chats is read, and how much of it is kept.
type textOptions struct {
	Redact  specs.Switch[secrets.Options] `spec:"redact" doc:"Whether credentials are removed, or more rules for it."`
	Content string                        `spec:"content" enum:"full,structured,digest" doc:"How much text is kept."`

	Encoding string `spec:"encoding" doc:"The encoding of text files that are not UTF-8, such as windows-1252 or gbk."`
}

func defaultLogOptions() logOptions {
	return logOptions{textOptions: textOptions{
		Redact: specs.Switch[secrets.Options]{On: true}, Content: trajectory.FullContent,
	}}
}

func (o textOptions) filter(p dag.Planner) *privacy.Filter {
	var redactor *redact.Redactor
	if o.Redact.On {
		redactor = o.Redact.Options.Redactor(p, "redact")
	}

	return privacy.New(redactor, o.Content)
}

// recordReader makes the rows of one record, whose id is FILE:ROW. Its text is JSON in UTF-8 unless it is binary, and
// is valid only during the call. A record that it cannot read it hands to [logReader.drop]; its own error ends the
// split.
type recordReader func(r *logReader, id string, record records.Record) error

// logs is the surveyed files of traces or chats, and the filter that all their text must pass.
type logs struct {
	*input

	filter *privacy.Filter
}

// survey is [surveyFiles] for logs. It sets the encoding.
func (o logOptions) survey(
	ctx context.Context, p dag.Planner, how records.Options, inspect func() inspector,
) (*logs, error) {
	how.Encoding = o.Encoding
	filter := o.filter(p)

	in, err := surveyFiles(ctx, p, o.Path, how, inspect)
	if in == nil {
		return nil, err
	}

	return &logs{input: in, filter: filter}, nil
}

// source returns a source whose splits each get a recordReader of their own.
func (l *logs) source(schema *arrow.Schema, newReader func() recordReader) *dag.Source {
	return &dag.Source{Schema: schema, Files: l.sourceFiles(), Splits: l.split(func(out dag.Feed) pieceReader {
		return &logReader{out: out, rows: array.NewRecordBuilder(memory.DefaultAllocator, schema), each: newReader()}
	})}
}

// logReader is the pieceReader of traces.
type logReader struct {
	out  dag.Feed
	each recordReader

	rows *array.RecordBuilder

	// held is about how many bytes the rows fill.
	held int

	// file and record are the place that is being read.
	file   string
	record records.Record

	// separator is that of a file of delimited text, and else 0.
	separator byte
}

func (r *logReader) read(ctx context.Context, file records.File, piece *records.Piece) error {
	if r.separator = 0; piece.Layout != nil {
		r.separator = piece.Layout.Separator
	}

	if piece.Layout != nil && piece.From == 0 {
		for _, warning := range piece.Layout.Warnings {
			r.out.Warn(file.Name + ": " + warning)
		}
	}

	return piece.ReadJSON(ctx, file, func(record records.Record) error {
		r.file, r.record = file.Name, records.Record{Row: record.Row, Line: record.Line}
		id := string(appendID(nil, file.Name, record.Row))

		if record.Fault == nil && !record.Binary {
			record.Fault = records.CheckText(record.Text)
		}

		if record.Fault != nil {
			return r.drop(id, record.Fault)
		}

		return r.each(r, id, record)
	})
}

// drop records that the record, or a part of it, is unreadable.
func (r *logReader) drop(id string, cause error) error {
	return r.out.Drop(id, unreadable(r.file, r.record, cause))
}

// appended counts a row of about that size that was added to rows.
func (r *logReader) appended(size int) error {
	if r.held += size; r.held < dag.BatchBytes {
		return nil
	}

	return r.emit()
}

func (r *logReader) flush(context.Context) error { return r.emit() }

func (r *logReader) emit() error {
	if r.held == 0 {
		return nil
	}

	r.held = 0

	return r.out.Emit(r.rows.NewRecordBatch())
}
