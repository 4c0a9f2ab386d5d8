package source

import (
	"context"
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/specs"
)

// Read returns the module that reads rows from files or from a dataset.
func Read() dag.Module {
	return dag.Module{
		Name:    "read",
		Summary: "Reads rows from JSONL, JSON, CSV, TSV, Parquet or Arrow files, or from a dataset.",
		Doc: "A file's format and its compression, gzip or zstd, are told by its content. The columns cover every row " +
			"of every file: a missing key is null, integers beside floats become floats, strings stay strings, and " +
			"what no type holds without loss is kept as JSON text, with a warning. Folders named `KEY=VALUE` become " +
			"columns.\n\n" +
			"A row's `_id` is its `id_column` as text, else its own `_id`, else `FILE:ROW`. A record that cannot be " +
			"read is dropped as `unreadable`, which makes the run partial. [Tables](tables.md) has the details.",
		Example: "path: tickets/*.jsonl.gz\nid_column: ticket_id",
		Inputs:  dag.None,
		Options: func() dag.Options { return &readOptions{csvOptions: csvOptions{Quotes: true}} },
	}
}

type readOptions struct {
	Path     []string     `spec:"path" doc:"A file, folder or glob, or a list of them."`
	Dataset  string       `spec:"dataset" doc:"NAME or NAME@VERSION in the lake, instead of a path."`
	IDColumn specs.Column `spec:"id_column" doc:"The column that identifies a row."`
	Encoding string       `spec:"encoding" doc:"The encoding of text that is not UTF-8, such as windows-1252 or gbk."`
	AsText   []string     `spec:"as_text" doc:"Columns to keep as they are written, although they look like numbers."`

	csvOptions
}

func (o *readOptions) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	switch {
	case o.Path != nil && o.Dataset != "":
		p.Errorf("dataset", "read takes either path or dataset, not both")
	case o.Path != nil:
		return o.planFiles(ctx, p)
	case o.Dataset != "" && (o.Encoding != "" || o.AsText != nil || o.csvOptions != csvOptions{Quotes: true}):
		p.Errorf("dataset", "a dataset is read with no option but id_column; the others are for files")
	case o.Dataset != "":
		return o.planDataset(p), nil
	default:
		p.Errorf("path", "read needs a path or a dataset")
	}

	return nil, nil
}

func (o *readOptions) planFiles(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	how := records.Options{Encoding: o.Encoding, Delimited: o.layout(p)}

	in, err := surveyFiles(ctx, p, o.Path, how, func() inspector { return &schemaInspector{} })
	if in == nil {
		return nil, err
	}

	found, err := joinSchemas(in, o.decimalMark(), o.AsText)
	if err != nil {
		return nil, err
	}

	for i, name := range o.AsText {
		if !found.all.HasField(name) && found.all.NumFields() > 0 {
			p.Errorf("as_text."+strconv.Itoa(i), "no column %q%s", name, suggest.Hint(name, columns.Names(found.all)))
		}
	}

	ids, ok := chooseIDs(p, found.all, o.IDColumn)
	if !ok {
		return nil, nil
	}

	if err := found.tryWidening(ctx, p, in, ids); err != nil {
		return nil, err
	}

	ids.schema = ids.schemaOf(found.all)

	for _, warning := range append(found.warnings(ids), ids.warnings()...) {
		p.Warn(warning)
	}

	// One file's values can change the type that another's are read as.
	p.DependsOn(fmt.Sprint(columns.Describe(found.json), columns.Describe(ids.schema)))

	splits := in.split(func(out dag.Feed) pieceReader { return newRowReader(out, found, ids) })
	for i := range splits {
		splits[i].Fingerprint += found.csvFingerprint(in.files, in.splits[i])
	}

	return &dag.Source{
		Schema: ids.schema, Splits: splits, GivenIDs: found.all.HasField(ids.column), IDColumn: o.IDColumn.Name,
		Files: in.sourceFiles(),
	}, nil
}

func (o *readOptions) planDataset(p dag.Planner) dag.Shape {
	stored := p.Dataset("dataset", o.Dataset)
	if stored == nil {
		return nil
	}

	if !o.IDColumn.Given() || o.IDColumn.Name == dag.ID {
		return stored
	}

	ids, ok := chooseIDs(p, stored.Schema, o.IDColumn)
	if !ok {
		return nil
	}

	source := &dag.Source{Schema: ids.schema, GivenIDs: true, IDColumn: ids.column}

	for _, split := range stored.Splits {
		read := split.Read
		split.Read = func(ctx context.Context, out dag.Feed) error { return read(ctx, identifyingFeed{out, ids}) }
		source.Splits = append(source.Splits, split)
	}

	return source
}

// identifyingFeed gives a dataset's rows other ids. A row whose id column is null keeps the id that it has.
type identifyingFeed struct {
	dag.Feed

	ids identity
}

func (f identifyingFeed) Wants(column string) bool {
	return column == dag.ID || column == f.ids.column || f.Feed.Wants(column)
}

func (f identifyingFeed) Emit(rows arrow.RecordBatch) error {
	stored := columns.Named(rows, dag.ID)
	ids := f.ids.fromColumn(rows, func(out []byte, row int) []byte { return append(out, stored.ValueStr(row)...) })

	return f.Feed.Emit(f.ids.attach(ids, rows))
}
