// Package scan holds the module that checks code for secrets, vulnerabilities, weakened tests and syntax errors.
package scan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/scan"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/rownumber"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the module.
func Module() dag.Module {
	return dag.Module{
		Name:    "scan",
		Summary: "Finds secrets, internal hosts, vulnerabilities, weakened tests and syntax errors in code.",
		Doc: "Adds a struct with the counts `secrets`, `internal_hosts`, `vulnerabilities`, `weakened_tests` and " +
			"`syntax_errors`, with `parses` and `has_code`, and with `findings`, which gives the rule and place of each. " +
			"Python, Go, shell and JSON are parsed, also inside Markdown and diffs, and nothing is run.\n\n" +
			"On trajectories it reads what the model wrote: its messages and the arguments of its calls. A null text " +
			"gives a null struct, and so does a trajectory whose text was not kept. A row with over 2 MiB of code in " +
			"one piece is dropped as `code_too_large`. [Scanning code](scan.md) lists the rules.",
		Example: "text: completion\nlanguage: python\ninternal_hosts: [acme.net]",
		Options: func() dag.Options { return &options{Output: "scan"} },
	}
}

type options struct {
	Text     specs.Expr `spec:"text" doc:"What to scan. On trajectories, the code that the model wrote by default."`
	Language specs.Expr `spec:"language" doc:"Such as python, go, shell or json; auto (default), a file name, or an EXPR."`
	Hosts    []string   `spec:"internal_hosts" doc:"More domains whose hosts are internal, such as acme.net."`
	Output   string     `spec:"output" doc:"The column for the result."`
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	for i, domain := range o.Hosts {
		if !scan.IsDomain(domain) {
			p.Errorf(fmt.Sprintf("internal_hosts.%d", i), "%q is no domain; write one such as acme.net", domain)
		}
	}

	if o.Output == "" || strings.EqualFold(o.Output, dag.ID) {
		p.Errorf("output", "output must name a column other than %s", dag.ID)
	}

	scanner, err := scan.New(o.Hosts)
	if err != nil {
		return nil, err
	}

	s := &step{scanner: scanner, table: reportTable(o.Output)}
	s.schema = columns.Extend(p.Schema(), s.table.Schema().Fields()...)

	return &dag.Map{Schema: s.schema, Reads: o.bind(p, s), Apply: s.apply}, nil
}

// bind tells the step where its text and language come from, and returns the columns that it reads.
func (o *options) bind(p dag.Planner, s *step) []string {
	if !o.Text.Given() {
		if !trajectory.Is(p.Schema()) {
			p.Errorf("text", "these rows are not trajectories, so text must say what to scan")
		} else if o.Language.Given() && o.Language.SQL != "auto" {
			p.Errorf("language", "language needs text: in a trajectory, each block and call shows its own")
		}

		if p.Schema().HasField(trajectory.ContentLevelColumn) {
			return []string{trajectory.MessagesColumn, trajectory.ContentLevelColumn}
		}

		return []string{trajectory.MessagesColumn}
	}

	s.text = p.Text(o.Text)

	// As text, a list of messages would be valid JSON in which nothing is wrong.
	if _, sound := s.text.(rownumber.Sound); sound && arrow.IsNested(p.Expr(o.Text).Type().ID()) {
		p.Errorf("text", "text gives a list or a struct, in which no code would be seen; name the part to scan, as in "+
			"messages[-1].content, or leave text out on trajectories")
	}

	if !o.Language.Given() || isConstant(o.Language.SQL, p.Schema()) {
		s.language = o.Language.SQL

		return s.text.Columns()
	}

	s.languages = p.Text(o.Language)

	return append(slices.Clone(s.text.Columns()), s.languages.Columns()...)
}

// isConstant tells a language or a file's name from an expression, such as the field of a struct.
func isConstant(option string, schema *arrow.Schema) bool {
	if slices.Contains([]string{"python", "go", "shell", "json", "text", "auto"}, option) {
		return true
	}

	column, _, _ := strings.Cut(option, ".")

	isColumn := slices.ContainsFunc(columns.Names(schema), func(c string) bool { return strings.EqualFold(c, column) })

	return !strings.ContainsAny(option, `'"( `) && !isColumn && (scan.Parsed(option) || scan.Known(option))
}

type step struct {
	scanner *scan.Scanner
	table   layout.Table[*scan.Report]
	schema  *arrow.Schema

	// text is nil for the default on trajectories, and languages where one language holds for all rows.
	text, languages dag.Expr
	language        string
}

func (s *step) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	reportOf, err := s.open(ctx, in)
	if err != nil {
		return nil, err
	}

	out := array.NewRecordBuilder(memory.DefaultAllocator, s.table.Schema())

	for row := range in.Len() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		report, err := reportOf(row)
		if err != nil {
			in.Drop(row, dag.Drop{Reason: "code_too_large", Fault: true, Detail: err.Error()})
		}

		s.table.Append(out, &report)
	}

	return columns.Assemble(s.schema, in.Rows(), columns.ByName(out.NewRecordBatch())), nil
}

// open returns a function that scans a row. Its report is nil where there is no text to judge.
func (s *step) open(ctx context.Context, in dag.Batch) (func(row int) (*scan.Report, error), error) {
	rows := in.Rows()

	if s.text == nil {
		reader := trajectory.NewReader(rows, trajectory.MessagesColumn)
		levels, hasLevels := columns.Named(rows, trajectory.ContentLevelColumn).(*array.String)

		return func(row int) (*scan.Report, error) {
			if hasLevels && levels.IsValid(row) && levels.Value(row) != trajectory.FullContent {
				return nil, nil
			}

			return s.scanner.Messages(reader.At(row).Messages)
		}, nil
	}

	texts, err := s.text.Eval(ctx, rows)
	if err != nil {
		return nil, err
	}

	var languages arrow.Array
	if s.languages != nil {
		if languages, err = s.languages.Eval(ctx, rows); err != nil {
			return nil, err
		}
	}

	return func(row int) (*scan.Report, error) {
		if texts.IsNull(row) {
			return nil, nil
		}

		language := s.language
		if languages != nil && languages.IsValid(row) {
			language = languages.(*array.String).Value(row)
		}

		if scan.LacksParser(language) {
			in.Warn("some rows have a `language` that is not python, go, shell or json, so they are only searched for " +
				"patterns, and their `parses` is null")
		}

		return s.scanner.Text(texts.(*array.String).Value(row), language)
	}, nil
}

func reportTable(output string) layout.Table[*scan.Report] {
	count := func(name string, kind scan.Kind) layout.Field[scan.Report] {
		return layout.Derived(name, layout.Int[int](), func(r *scan.Report) int { return r.Count(kind) })
	}

	finding := layout.Struct(
		layout.Derived("kind", layout.Text(), func(f *scan.Finding) string { return string(f.Kind) }),
		layout.Of("rule", layout.Text(), func(f *scan.Finding) *string { return &f.Rule }),
		layout.Of("line", layout.Int[int](), func(f *scan.Finding) *int { return &f.Line }),
		layout.Of("column", layout.Int[int](), func(f *scan.Finding) *int { return &f.Column }),
		layout.Of("message", layout.Optional(layout.Int[int]()), func(f *scan.Finding) **int { return &f.Message }),
		layout.Of("call", layout.Optional(layout.Int[int]()), func(f *scan.Finding) **int { return &f.Call }),
		layout.Of("argument", layout.Optional(layout.Text()), func(f *scan.Finding) **string { return &f.Argument }),
		layout.Of("detail", layout.Text(), func(f *scan.Finding) *string { return &f.Detail }),
	)

	report := layout.Struct(
		count("secrets", scan.Secret),
		count("internal_hosts", scan.InternalHost),
		count("vulnerabilities", scan.Vulnerability),
		count("weakened_tests", scan.WeakenedTest),
		count("syntax_errors", scan.SyntaxError),
		layout.Of("parses", layout.Optional(layout.Bool()), func(r *scan.Report) **bool { return &r.Parses }),
		layout.Of("has_code", layout.Optional(layout.Bool()), func(r *scan.Report) **bool { return &r.HasCode }),
		layout.Of("findings", layout.List(finding), func(r *scan.Report) *[]scan.Finding { return &r.Findings }),
	)

	return layout.NewTable(layout.Of(output, layout.Optional(report), func(r **scan.Report) **scan.Report { return r }))
}
