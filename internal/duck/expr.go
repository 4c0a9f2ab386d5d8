package duck

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
)

// Kind says what an expression must yield.
type Kind int

const (
	// Any yields the expression's own type.
	Any Kind = iota

	// Condition must be true, false or null.
	Condition

	// Text yields any value as a string, and a nested one as JSON.
	Text
)

// Expr is an expression that is bound to the columns of a schema. It is safe for concurrent use.
type Expr struct {
	reads  []arrow.Field
	result arrow.Field

	// The rest is unset where DuckDB is not needed: for a bare column, which is the one in reads, and for true.
	in    *instance
	text  string // as the user wrote it
	value string // as it runs
	tree  node
	joins bool // it has a subquery, which runs as a join and so may change the order of the rows

	shortcut shortcut // nil unless it is simple
}

// Bind checks an expression over one row of the schema. What is wrong with the SQL is a *[Mistake].
func (db *DB) Bind(ctx context.Context, schema *arrow.Schema, sql string, as Kind) (*Expr, error) {
	if field, ok := bareColumn(schema, sql); ok && as.takes(field.Type) {
		return &Expr{reads: []arrow.Field{field}, result: field}, nil
	}

	if as == Condition && strings.EqualFold(sql, "true") {
		return &Expr{result: columns.Field("value", arrow.FixedWidthTypes.Boolean)}, nil
	}

	in, err := db.instance(ctx)
	if err != nil {
		return nil, err
	}

	tree, err := in.parseExpr(ctx, sql)
	if err != nil {
		return nil, err
	}

	if err := in.checkPurity(ctx, tree, nil); err != nil {
		return nil, err
	}

	if picksByPattern(tree) {
		return nil, &Mistake{Message: "an expression must name its columns; *, COLUMNS(…) and #1 work in the sql module"}
	}

	e := &Expr{in: in, text: sql, tree: tree, joins: tree.has("SUBQUERY")}
	if e.reads, err = pickColumns(schema, tree.names()); err != nil {
		return nil, err
	}

	if err := e.bindResult(ctx, as, known{columns: columns.Names(schema)}); err != nil {
		return nil, err
	}

	e.shortcut = newShortcut(tree, arrow.NewSchema(e.reads, nil), e.Type())

	return e, nil
}

func (k Kind) takes(t arrow.DataType) bool {
	return k == Any || k == Condition && t.ID() == arrow.BOOL || k == Text && t.ID() == arrow.STRING
}

var bareName = regexp.MustCompile(`^\s*(?:([\pL_][\pL\pN_]*)|"((?:[^"]|"")+)")\s*$`)

// bareColumn returns the column whose name is all that the SQL holds.
func bareColumn(schema *arrow.Schema, sql string) (arrow.Field, bool) {
	found := bareName.FindStringSubmatch(sql)
	if found == nil || containsFolded([]string{"true", "false", "null"}, found[1]) {
		return arrow.Field{}, false
	}

	matches := matchColumns(schema, found[1]+strings.ReplaceAll(found[2], `""`, `"`))
	if len(matches) != 1 {
		return arrow.Field{}, false
	}

	return schema.Field(matches[0]), true
}

// matchColumns returns the position of the column of exactly that name, or else of all that differ only in case.
func matchColumns(schema *arrow.Schema, name string) []int {
	if at := columns.Index(schema, name); at >= 0 {
		return []int{at}
	}

	var matches []int

	for i, each := range columns.Names(schema) {
		if fold(each) == fold(name) {
			matches = append(matches, i)
		}
	}

	return matches
}

// pickColumns returns the columns that the names stand for, in the schema's order, if SQL can read them together.
func pickColumns(schema *arrow.Schema, names []string) ([]arrow.Field, error) {
	var positions []int
	for _, name := range names {
		positions = append(positions, matchColumns(schema, name)...)
	}

	slices.Sort(positions)

	var picked []arrow.Field

	seen := map[string]string{}

	for _, at := range slices.Compact(positions) {
		field := schema.Field(at)

		if twin, ok := seen[fold(field.Name)]; ok {
			return nil, mistakef("SQL cannot tell the columns %q and %q apart; rename one with project", twin, field.Name)
		}

		if field.Name == "" {
			return nil, &Mistake{Message: "SQL cannot read a column that has no name; leave it out with project"}
		}

		if err := checkReadable(field.Name, field.Type); err != nil {
			return nil, err
		}

		picked, seen[fold(field.Name)] = append(picked, field), field.Name
	}

	return picked, nil
}

// picksByPattern reports whether an expression reads columns of its row that it does not name.
func picksByPattern(n node) bool {
	if class := n.text("class"); class == "STAR" || class == "POSITIONAL_REFERENCE" {
		return true
	}

	return n.text("type") != "SELECT_NODE" && slices.ContainsFunc(n.children(), picksByPattern)
}

var manyRows = regexp.MustCompile(`^WHERE clause cannot contain (aggregates|window functions)|^(UNNEST) not supp`)

func (e *Expr) bindResult(ctx context.Context, as Kind, names known) error {
	value, from := enclose(e.text), " FROM "+enclose(standIn(e.reads))

	// In a WHERE clause, DuckDB itself refuses whatever spans rows or makes more, even in a macro or a subquery.
	if _, err := e.in.describe(ctx, "", "SELECT 1"+from+" WHERE "+value+" IS NULL", names); err != nil {
		if found := manyRows.FindStringSubmatch(err.Error()); found != nil {
			return mistakef("an expression gives one value for one row, so it cannot use %s; the sql module can",
				found[1]+found[2])
		}

		return err
	}

	result, err := e.in.describe(ctx, "", "SELECT "+value+from, names)
	if err != nil {
		return err
	}

	var t arrow.DataType

	switch typeName := result[0].typeName; as {
	case Condition:
		if t = arrow.FixedWidthTypes.Boolean; typeName != "BOOLEAN" && typeName != TypeName(arrow.Null) {
			return mistakef("expected a condition that is true or false, but this is %s", typeName)
		}
	case Text:
		if t = arrow.BinaryTypes.String; isNested(typeName) {
			value = "to_json" + value
		}
	default:
		if t, err = e.in.arrowType(ctx, typeName, "the result"); err != nil {
			return err
		}
	}

	e.result, e.value = columns.Field("value", t), "CAST("+value+" AS "+TypeName(t)+")"

	return nil
}

func isNested(typeName string) bool {
	kind, _, _ := strings.Cut(typeName, "(")

	return strings.HasSuffix(typeName, "]") || slices.Contains([]string{"STRUCT", "TUPLE", "MAP"}, kind)
}

// Type is the type of the arrays that Eval returns.
func (e *Expr) Type() arrow.DataType {
	return e.result.Type
}

// Columns names the columns that Eval reads. It is never nil.
func (e *Expr) Columns() []string {
	names := make([]string, len(e.reads))
	for i, field := range e.reads {
		names[i] = field.Name
	}

	return names
}

// Eval returns one value for each row. Its errors quote no value.
func (e *Expr) Eval(ctx context.Context, rows arrow.RecordBatch) (arrow.Array, error) {
	for _, field := range e.reads {
		if columns.Named(rows, field.Name) == nil {
			return nil, fmt.Errorf("the rows lack the column %q", field.Name)
		}
	}

	if e.in == nil && len(e.reads) == 0 {
		always := array.NewBooleanBuilder(memory.DefaultAllocator)
		always.AppendValues(slices.Repeat([]bool{true}, int(rows.NumRows())), nil)

		return always.NewArray(), nil
	}

	if e.in == nil {
		picked, err := columns.Conform(rows, arrow.NewSchema(e.reads, nil))
		if err != nil {
			return nil, err
		}

		return picked.Column(0), nil
	}

	if rows.NumRows() == 0 {
		return columns.Nulls(e.Type(), 0), nil
	}

	values, err := e.run(ctx, rows)
	if err == nil && int64(values.Len()) != rows.NumRows() {
		return nil, fmt.Errorf("the expression gave %d values for %d rows", values.Len(), rows.NumRows())
	}

	return values, err
}

func (e *Expr) run(ctx context.Context, rows arrow.RecordBatch) (arrow.Array, error) {
	if e.shortcut != nil && ctx.Err() == nil {
		picked, err := columns.Conform(rows, arrow.NewSchema(e.reads, nil))
		if err != nil {
			return nil, err
		}

		if values := e.shortcut(picked); values != nil {
			return values, nil
		}
	}

	return e.askDuckDB(ctx, rows)
}

func (e *Expr) askDuckDB(ctx context.Context, rows arrow.RecordBatch) (arrow.Array, error) {
	x := exchange{in: e.in}
	defer x.close()

	input, err := x.send(e.reads, func(visit visitor) error { return visit(rows) })
	if err != nil {
		return nil, err
	}

	query := "SELECT " + e.value + ` AS " value" FROM ` + enclose(input)
	if e.joins {
		query = "SELECT " + e.value + ` AS " value" FROM (SELECT *, row_number() OVER () AS " row" FROM ` +
			enclose(input) + `) ORDER BY " row"`
	}

	path, err := x.store(ctx, query)
	if err != nil {
		return nil, runError(ctx, err, e.text, canRaise(e.tree))
	}

	var pieces []arrow.Array

	err = receive(ctx, path, arrow.NewSchema([]arrow.Field{e.result}, nil), func(rows arrow.RecordBatch) error {
		pieces = append(pieces, rows.Column(0))

		return nil
	})

	switch {
	case err != nil:
		return nil, err
	case len(pieces) == 1:
		return pieces[0], nil
	default:
		return array.Concatenate(pieces, memory.DefaultAllocator)
	}
}
