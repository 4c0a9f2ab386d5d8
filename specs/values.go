package specs

// The types in this file are option values that remember where they were written, so that a mistake found only
// once the columns are known still gets its line and column.

// Expr is a DuckDB SQL expression over a row's columns, or a whole query.
type Expr struct {
	SQL string
	At  Pos
}

// Given reports whether the spec has the option.
func (e Expr) Given() bool { return e.SQL != "" }

// Column names a column of a step's rows.
type Column struct {
	Name string
	At   Pos
}

// Given reports whether the spec has the option.
func (c Column) Given() bool { return c.Name != "" }

// StepRef names another step. The step that holds it runs after that one.
type StepRef struct {
	ID string
	At Pos
}

// Columns is written as a list of column names, or as a map from name to expression. It keeps the spec's order.
type Columns []NamedExpr

// NamedExpr is one entry of Columns. Expr is not given where the spec has a list of names.
type NamedExpr struct {
	Column
	Expr Expr
}

// JSON is a map of any values, which the module hands on without knowing their types. The option's name must end in
// _args, or for a JSON Schema be schema.
type JSON struct {
	// Text is the map as JSON, with its keys in the spec's order; a schema's are sorted, but for its properties. It is
	// empty if the spec does not have the option.
	Text string
	At   Pos
}

// Given reports whether the spec has the option.
func (j JSON) Given() bool { return j.Text != "" }

// Switch is written as true, as false, or as a map of T's options, which means true.
type Switch[T any] struct {
	On      bool
	Options T
}
