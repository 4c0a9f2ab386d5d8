package duck

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
)

// Total is a condition on aggregates that is bound to the columns of a schema. It is safe for concurrent use.
type Total struct {
	in    *instance
	text  string
	tree  node
	reads []arrow.Field

	// terms are the calls in it whose values can be shown, as the user wrote them.
	terms []string
}

var (
	ungrouped = regexp.MustCompile(`(?i)^column "?(.*?)"? must appear in the GROUP BY clause`)

	// showable matches the types that cannot hold a row's text.
	showable = regexp.MustCompile(`^(BOOLEAN|U?[A-Z]*INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)|DATE|TIME[A-Z_ ]*|INTERVAL)$`)
)

// BindTotal checks a condition over all rows of the schema together. What is wrong with the SQL is a *[Mistake].
func (db *DB) BindTotal(ctx context.Context, schema *arrow.Schema, sql string) (*Total, error) {
	in, err := db.instance(ctx)
	if err != nil {
		return nil, err
	}

	t, names := &Total{in: in, text: sql}, known{columns: columns.Names(schema)}

	if t.tree, err = in.parseExpr(ctx, sql); err != nil {
		return nil, err
	}

	if err := in.checkPurity(ctx, t.tree, nil); err != nil {
		return nil, err
	}

	if picksByPattern(t.tree) || t.tree.has("WINDOW") {
		return nil, &Mistake{Message: "a total must name its columns, and cannot use OVER; the sql module can do both"}
	}

	if t.reads, err = pickColumns(schema, t.tree.names()); err != nil {
		return nil, err
	}

	switch typeName, err := t.typeOf(ctx, sql, names); {
	case err != nil:
		return nil, err
	case typeName != "BOOLEAN":
		return nil, mistakef("expected a condition that is true or false, but this is %s", typeName)
	}

	return t, t.findTerms(ctx, t.tree)
}

// totalQuery returns a query of one row, even if none of the values is an aggregate.
func totalQuery(values []string, from string) string {
	return "SELECT " + strings.Join(values, ", ") + ", count(*) FROM " + enclose(from)
}

func (t *Total) typeOf(ctx context.Context, sql string, names known) (string, error) {
	result, err := t.in.describe(ctx, "", totalQuery([]string{enclose(sql)}, standIn(t.reads)), names)
	if err == nil {
		return result[0].typeName, nil
	}

	if found := ungrouped.FindStringSubmatch(err.Error()); found != nil {
		err = mistakef("a total is of all rows together, so the column %q must be inside an aggregate, such as min(…)",
			found[1])
	}

	return "", err
}

// findTerms takes the outermost calls whose values can be shown.
func (t *Total) findTerms(ctx context.Context, n node) error {
	if text := n.source(t.text); n.text("class") == "FUNCTION" && n["is_operator"] != true && !canRaise(n) {
		var typeName string

		_, err := t.in.parseExpr(ctx, text)
		if err == nil {
			typeName, err = t.typeOf(ctx, text, known{})
		}

		switch {
		case err != nil && !isMistake(err):
			return err
		case slices.Contains(t.terms, text):
			return nil
		case showable.MatchString(typeName):
			t.terms = append(t.terms, text)

			return nil
		}
	}

	for _, child := range n.children() {
		if err := t.findTerms(ctx, child); err != nil {
			return err
		}
	}

	return nil
}

// source returns the part of an expression that a node of its tree was parsed from, or nothing if that is not known.
func (n node) source(expr string) string {
	from, _ := n["query_location"].(float64)
	length, _ := n["query_location_length"].(float64)

	if from -= float64(len("SELECT ")); from < 0 || from+length > float64(len(expr)) {
		return ""
	}

	return expr[int(from):int(from+length)]
}

// Columns names the columns that Eval reads. It is never nil.
func (t *Total) Columns() []string {
	return (&Expr{reads: t.reads}).Columns()
}

// Eval reports whether the condition is true of the scanned rows. If it is not, seen gives the values that went into
// it. Neither those nor its errors quote any text.
func (t *Total) Eval(ctx context.Context, scan func(visitor) error) (holds bool, seen []string, err error) {
	x := exchange{in: t.in}
	defer x.close()

	input, err := x.send(t.reads, scan)
	if err != nil {
		return false, nil, err
	}

	verdict, err := t.values(ctx, input, []string{t.text})
	if err != nil || verdict[0] == "true" || len(t.terms) == 0 {
		return err == nil && verdict[0] == "true", nil, err
	}

	values, err := t.values(ctx, input, t.terms)
	if err != nil {
		return false, nil, err
	}

	for i, term := range t.terms {
		seen = append(seen, oneLine(term)+" is "+values[i])
	}

	return false, seen, nil
}

func (t *Total) values(ctx context.Context, input string, terms []string) ([]string, error) {
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = "coalesce(CAST(" + enclose(term) + " AS VARCHAR), 'null')"
	}

	rows, err := t.in.texts(ctx, totalQuery(texts, input))
	if err != nil {
		return nil, runError(ctx, err, t.text, canRaise(t.tree))
	}

	if len(rows) != 1 {
		return nil, fmt.Errorf("the total gave %d values in place of one", len(rows))
	}

	return rows[0], nil
}
