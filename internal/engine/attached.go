package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// The files that a fit attaches are kept as the rows of a table until the run publishes. A later step has that table
// as a side input, and so waits for the files and depends on their content.

// attaching is what a step has to do with attachments.
type attaching struct {
	// attached holds the files that its fit makes.
	attached *operator

	// It reads those of the fits of awaits and of the versions in opens, and builtOn names them all.
	awaits  []*step
	opens   []*lake.Version
	builtOn []string

	// latest has those of opens that it has named without a number.
	latest []*lake.Version
}

// newAttached returns the stand-in whose rows a fit's files are.
func newAttached(s *step) *operator {
	return &operator{step: s, index: -2, out: attachedSchema()}
}

func attachedSchema() *arrow.Schema {
	binary := arrow.BinaryTypes.Binary

	return arrow.NewSchema([]arrow.Field{
		columns.Field("dataset", binary), columns.Field("path", binary), columns.Field("content", binary),
	}, nil)
}

func attachedRow(dataset, path string, content []byte) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, attachedSchema())
	for i, value := range [][]byte{[]byte(dataset), []byte(path), content} {
		b.Field(i).(*array.BinaryBuilder).Append(value)
	}

	return b.NewRecordBatch()
}

// collectAttached returns a pipe that adds the files of one dataset to a map.
func collectAttached(dataset string, files map[string][]byte) pipe {
	return func(rows arrow.RecordBatch) error {
		value := func(column, row int) []byte { return rows.Column(column).(*array.Binary).Value(row) }

		for row := range int(rows.NumRows()) {
			if string(value(0, row)) == dataset {
				files[string(value(1, row))] = value(2, row)
			}
		}

		return nil
	}
}

// complete gives one of a fit's sinks the files and the facts that the fit has made for it.
func (x *execution) complete(ctx context.Context, s *step, sink *dag.Sink) error {
	sink.Attachments, sink.Facts = map[string][]byte{}, map[string]string{}

	for _, fact := range x.made.Facts[sink.Dataset] {
		sink.Facts[fact[0]] = fact[1]
	}

	if builtOn := append(strings.Fields(sink.Facts[about.BuiltOn]), s.builtOn...); len(builtOn) > 0 {
		sink.Facts[about.BuiltOn] = strings.Join(builtOn, " ")
	}

	reader := &work{ctx: ctx, engine: x.engine}

	for _, p := range x.made.Parts[s.attached.port(rowsPort)] {
		if err := reader.scan(p, s.attached.out, collectAttached(sink.Dataset, sink.Attachments)); err != nil {
			return err
		}
	}

	return lake.CheckAttachments(sink.Attachments)
}

func (p *planner) Attachments(option, ref string) dag.Attachments {
	unplanned := false

	for _, s := range p.compiler.planned {
		if fit := s.fit(); fit != nil {
			if at := slices.IndexFunc(fit.Outputs, func(o dag.FitOutput) bool { return o.Dataset == ref }); at >= 0 {
				p.step.awaits, p.step.builtOn = append(p.step.awaits, s), append(p.step.builtOn, ref)

				return fittedFiles{output: fit.Outputs[at], table: table{from: s.attached}}
			}
		}

		unplanned = unplanned || len(s.operators) == 0
	}

	// A step that could not be planned may be the one to make it.
	if unplanned {
		if _, err := p.compiler.engine.Catalog.Find(p.ctx, ref); err != nil {
			p.Errorf(option, "%v; if a step above makes it, that must be mended first", err)

			return nil
		}
	}

	version, _ := p.findVersion(option, ref)
	if version == nil {
		return nil
	}

	if ref == version.Name {
		p.step.latest = append(p.step.latest, version)
	}

	return p.open(version)
}

// open returns the files of a version in the lake, and makes the step depend on them.
func (p *planner) open(version *lake.Version) dag.Attachments {
	p.warnIfRetired(version)
	p.warnIfPartial(version)

	p.compiler.consults, p.step.opens = append(p.compiler.consults, version), append(p.step.opens, version)
	p.step.builtOn = append(p.step.builtOn, version.Ref())

	hashes := map[string]string{}
	for path, file := range version.Attachments {
		hashes[path] = file.Hash
	}

	p.DependsOn(hashOf(version.About, hashes))

	return storedFiles{lake: p.compiler.engine.Lake, version: version}
}

// warnOfOlderFiles tells of each step that has the lake's latest files, where another step makes newer ones or was to.
func (c *compiler) warnOfOlderFiles(ordered []*step) {
	for i, s := range ordered {
		skipped := slices.ContainsFunc(ordered[:i], func(s *step) bool { return s.outage != nil })

		for _, version := range s.latest {
			maker := slices.IndexFunc(ordered, func(other *step) bool {
				return other != s && sinkOf([]*step{other}, version.Name) != nil
			})

			if maker >= 0 {
				c.warnings = append(c.warnings, fmt.Sprintf("%s: it has %s, not the version that step %s makes after it",
					s.ID, version.Ref(), ordered[maker].ID))
			} else if skipped {
				c.warnings = append(c.warnings, fmt.Sprintf("%s: it has %s from the lake, also if a skipped step was to "+
					"make a newer version", s.ID, version.Ref()))
			}
		}
	}
}

// storedFiles is the [dag.Attachments] of a version in the lake.
type storedFiles struct {
	lake    *lake.Lake
	version *lake.Version
}

func (s storedFiles) About() map[string]string { return s.version.About }

func (s storedFiles) Read(ctx context.Context, path string) ([]byte, error) {
	return s.lake.Attachment(ctx, s.version, path)
}

// fittedFiles is the [dag.Attachments] of a version that this run makes.
type fittedFiles struct {
	output dag.FitOutput
	table  table
}

func (f fittedFiles) About() map[string]string { return f.output.About }

func (f fittedFiles) Read(ctx context.Context, path string) ([]byte, error) {
	files := map[string][]byte{}
	if err := f.table.Scan(ctx, collectAttached(f.output.Dataset, files)); err != nil {
		return nil, err
	}

	content, attached := files[path]
	if !attached {
		return nil, fmt.Errorf("%w attachment %s of %s", lake.ErrUnknown, path, f.output.Dataset)
	}

	return content, nil
}
