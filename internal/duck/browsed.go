package duck

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

// browsed is a table of a [Browser], and the copies of its rows that queries read.
type browsed struct {
	Table

	// fields are the columns that DuckDB can read unchanged. A query that names another is refused.
	fields []arrow.Field

	mutex sync.Mutex
	whole string            // a query for all rows, once they are copied
	width int64             // of a mean row
	parts map[string]string // a query for some rows, by the condition that picked them
}

func newBrowsed(table Table) *browsed {
	t := &browsed{Table: table, parts: map[string]string{}}

	for _, field := range table.Schema.Fields() {
		twin := func(other arrow.Field) bool { return other.Name != field.Name && fold(other.Name) == fold(field.Name) }

		if field.Name != "" && checkReadable(field.Name, field.Type) == nil &&
			!slices.ContainsFunc(table.Schema.Fields(), twin) {
			t.fields = append(t.fields, field)
		}
	}

	return t
}

// Definition returns the table's name, and the columns that a [Browser] can read with their types.
func (t Table) Definition() string {
	var defined []string
	for _, field := range newBrowsed(t).fields {
		defined = append(defined, Ident(field.Name)+" "+TypeName(field.Type))
	}

	return Ident(t.Name) + "(" + strings.Join(defined, ", ") + ")"
}

// relation returns a query for the rows that a request may see, and copies them to the folder of copies if need be.
//
// Rows are hidden by a file without them, and not by a filter: the optimizer is free to try a query's own conditions
// first, and the error of a failed cast quotes its value.
func (t *browsed) relation(ctx context.Context, in, copies *instance, within *Within) (string, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()

	if t.whole == "" {
		x := exchange{in: copies}

		whole, err := x.send(t.fields, func(visit visitor) error { return t.Scan(ctx, visit) })
		if err != nil {
			return "", err
		}

		t.whole, t.width = whole, x.width
	}

	if within == nil || !t.Schema.HasField(within.Column) {
		return t.whole, nil
	}

	condition := Ident(within.Column) + " IS NULL"
	if within.Value != nil {
		condition = fmt.Sprintf("encode(%s::VARCHAR) = from_hex('%x')", Ident(within.Column), *within.Value)
	}

	if t.parts[condition] == "" {
		path := (&exchange{in: copies}).newFile()

		query := "FROM " + enclose(t.whole) + " WHERE " + condition
		if err := in.copyTo(ctx, path, query, t.width); err != nil {
			return "", runError(ctx, err, "", false)
		}

		t.parts[condition] = relation(t.fields, slot, " FROM "+readParquet(path)+" AS part("+slots(len(t.fields))+")")
	}

	return t.parts[condition], nil
}
