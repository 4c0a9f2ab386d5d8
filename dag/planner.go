package dag

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

// Planner gives a module what it needs to plan one step.
//
// Its methods do not fail. One that is handed a mistake records it and returns a stand-in, and the step never runs.
type Planner interface {
	// Scope describes the step's input. A source, and a module with [Separate] inputs, has no columns in it.
	Scope

	// Errorf records a mistake at an option, named by its path, such as "threshold" or "rules.0.fraction". An
	// option that the spec does not have stands for the nearest one above it, and in the end for the step.
	//
	// If one of the args is an error that is fs.ErrNotExist, the mistake is a missing input. That stops a run and a
	// check, but not a promotion.
	Errorf(option, format string, args ...any)

	// ErrorAt is like Errorf for any place, such as one in a file that an option names.
	ErrorAt(at specs.Pos, format string, args ...any)

	// Warn tells the user of something that is allowed, but may not be meant. A check shows it, and so does a run.
	Warn(message string)

	// Checking reports whether the plan is for a check, which must write nothing, not even to a cache.
	Checking() bool

	// Window returns the run's window, to a step that keeps its rows to it. A run without one is then refused, and a
	// check is given a stand-in.
	Window() specs.Window

	// CutBy returns the id of a step that has kept this step's input to the window, if there is one. A step that must
	// see all of a group's rows should then refuse to run.
	CutBy() (step string, cut bool)

	// Table returns another step's rows, as a side input. They are complete before any of this step's work starts.
	Table(step specs.StepRef) Table

	// Available reports whether another step has its rows, which it has not after an [Outage]. To ask for its Table
	// then fails the run.
	Available(step specs.StepRef) bool

	// ScopeOf returns a scope of other columns than the input's, for expressions over rows that the step makes.
	ScopeOf(schema *arrow.Schema) Scope

	// Query binds a SELECT over the step's [Separate] inputs, each a table named by its step's id, and returns the
	// shape that runs it. Past that many bytes the query spills to disk. As spilling can change a sum of floats, the
	// number must come from the spec, and not from the machine.
	Query(query specs.Expr, memory int64) *Whole

	// Dataset returns a source of the rows of NAME or NAME@VERSION in the lake. The option is where a mistake goes.
	Dataset(option, ref string) *Source

	// Attachments returns the files of NAME or NAME@VERSION, on which the step's result then depends. If a [Fit] above
	// it in the spec makes NAME, they are those of this run. It is nil after a mistake, which goes to the option.
	Attachments(option, ref string) Attachments

	// Index returns an index of the rows that NAME or NAME@VERSION held before this run; in a run with a window, of
	// those that came before it. A dataset that the spec appends to need not exist yet. The option is where a mistake
	// goes. Plan is given the dataset's columns, and may be called after the step's own Plan has returned.
	Index(option, ref string, plan func(rows Scope) Indexing) Index

	// Journal returns what the lake has recorded of one thing that is no dataset, oldest first. The step's result then
	// depends on these events. docs/format.md lists the topics, and the events of each.
	Journal(topic, name string) []Event

	// Model returns the role of that name in the spec's `models`. The option is where a mistake goes. An [Ask] is the
	// shape for a request about each row, but a function of any shape may make a few.
	Model(option, role string) llm.Model

	// Keeps says how many of so many rows the step would pass on, where a sample of its input cannot show that. It is
	// only for estimates of what later steps would cost.
	Keeps(rows func(in int64) int64)

	// Browse returns SQL over the datasets that a list option names, each as NAME or NAME@VERSION. The step depends on
	// their rows as they are now.
	Browse(option string, refs []string) Browser

	// Survey calls look for the pieces 0 to n-1 of a source's input, in parallel, and returns what each found. A
	// check may survey only the first few, so the result can be shorter than n, though not empty unless n is 0.
	Survey(ctx context.Context, n int, look func(ctx context.Context, piece int) ([]byte, error)) ([][]byte, error)

	// Pipe returns all that a pipe gives, or standard input if the path is "-". It is read once and kept until the run
	// ends, so every step that asks gets the same bytes. It is nil after a mistake, which goes to the option.
	Pipe(option, path string) *io.SectionReader

	// TempDir returns a folder, shared with other steps, that is deleted when the run ends. It is the place for a
	// snapshot of what cannot be read twice.
	TempDir() string

	// DependsOn declares something besides the options and the input that the step's result depends on, such as
	// the hash of a file that Plan read. Stored work is used again only while it stays the same.
	DependsOn(fingerprint string)

	// HoldsSecrets declares that the step's input must not outlive the run: work files made above this step are
	// never used again, and are deleted when the run ends.
	HoldsSecrets()
}

// Scope is a set of columns that options can refer to.
type Scope interface {
	// Schema returns the columns.
	Schema() *arrow.Schema

	// Column returns the position of the named column, or -1 after recording that there is none.
	Column(column specs.Column) int

	// Expr binds an expression of any type. Condition binds one that must be true or false, and yields an
	// *array.Boolean. Text binds one of any type and yields it as an *array.String; nested values become JSON.
	Expr(expr specs.Expr) Expr
	Condition(expr specs.Expr) Expr
	Text(expr specs.Expr) Expr

	// Total binds a condition on all rows together.
	Total(expr specs.Expr) Total
}

// Expr is an expression that is bound to a scope's columns.
type Expr interface {
	// Type is the type of the arrays that Eval returns.
	Type() arrow.DataType

	// Columns names the columns that Eval reads. It is never nil.
	Columns() []string

	// Eval returns one value for each row. A bare column costs nothing; anything else costs a millisecond or more
	// for each call, so call it on whole batches.
	Eval(ctx context.Context, rows arrow.RecordBatch) (arrow.Array, error)
}

// Table is all the rows of another step.
type Table interface {
	Scope

	// Scan calls visit with each batch in order. It works only while the step runs, not during Plan.
	Scan(ctx context.Context, visit func(arrow.RecordBatch) error) error
}
