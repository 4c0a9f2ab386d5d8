package duck

import (
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
)

// Sources returns, for each column of the result that may be other than an input's of that name, the columns of the
// inputs that its values may be computed from. It errs towards more. What only picks or orders rows is no source.
func (q *Query) Sources() map[string][]string {
	f := &flow{columns: q.names(nil).columns, tables: []string{"unnamed_subquery"}, named: map[string][]string{}}

	for n := range q.tree.all() {
		if n.text("class") == "" {
			f.tables = append(f.tables, n.text("table_name"), n.text("alias"))
		}
	}

	unnamed := f.follow(q.tree)
	sources, defined := map[string][]string{}, definedNames(q.tree)

	for _, column := range columns.Names(q.schema) {
		words := slices.Concat([]string{column}, f.loose)
		if !q.lists(column) {
			words = append(words, unnamed...)
		}

		if from := f.resolve(words); !slices.Equal(from, []string{column}) || containsFolded(defined, column) {
			sources[column] = from
		}
	}

	return sources
}

// flow follows values through a query by their names alone, whatever their scopes.
type flow struct {
	columns, tables []string

	// named has the words that each folded name may come of. The loose ones may end up under any name.
	named map[string][]string
	loose []string
}

// follow notes the names that are given in a tree. It returns the words in those items of the root's own select list
// whose names cannot be told.
func (f *flow) follow(n node) (unnamed []string) {
	// No name gets out of an expression, even if it has a subquery.
	if n.text("class") != "" {
		return nil
	}

	switch kind := n.text("type"); {
	case kind == "SET_OPERATION_NODE" && n.text("setop_type") != "UNION_BY_NAME",
		slices.Contains([]string{"RECURSIVE_CTE_NODE", "PIVOT", "TABLE_FUNCTION", "EXPRESSION_LIST"}, kind),
		n["column_name_alias"] != nil, n["aliases"] != nil:
		f.loose = append(f.loose, f.words(n)...)
	}

	for _, child := range n.children() {
		inner := f.follow(child)
		f.loose = append(f.loose, inner...)
	}

	for _, item := range n.list("select_list") {
		name, certain := nameOf(item)
		f.name(name, item)

		if isStar(item) {
			unnamed = append(unnamed, item.text("relation_name")) // which may be a struct
		} else if !certain {
			unnamed = append(unnamed, f.words(item)...)
		}

		for _, changed := range item.list("replace_list") {
			f.name(changed.text("key"), changed)
		}

		for _, changed := range item.list("rename_list") {
			f.name(changed.text("value"), item)
		}
	}

	return unnamed
}

func (f *flow) name(name string, value node) {
	if name != "" {
		f.named[fold(name)] = append(f.named[fold(name)], f.words(value)...)
	}
}

// words returns those in a tree that may name a column, or all columns if it reads any in another way.
func (f *flow) words(tree node) []string {
	for n := range tree.all() {
		path := slices.Concat(n.texts("column_names"), qualifiers(n))

		switch kind := n.text("type"); {
		case kind == "STAR", kind == "POSITIONAL_REFERENCE", kind == "PIVOT",
			kind == "BASE_TABLE" && n["column_name_alias"] != nil,
			len(path) > 0 && containsFolded(f.tables, path[len(path)-1]):
			return f.columns
		}
	}

	return tree.names()
}

// repeated matches what DuckDB adds to a name that a subquery has twice.
var repeated = regexp.MustCompile(`[_:]\d+$`)

// resolve returns the columns that some words may stand for.
func (f *flow) resolve(words []string) []string {
	seen := map[string]bool{}

	for ; len(words) > 0; words = words[1:] {
		if word := fold(words[0]); !seen[word] {
			seen[word] = true
			words = append(append(words, f.named[word]...), repeated.ReplaceAllString(word, ""))
		}
	}

	return slices.DeleteFunc(slices.Clone(f.columns), func(column string) bool { return !seen[fold(column)] })
}

// lists reports whether a column of the result is known to be that of an item which names it. No other item can have
// made it then, as a result has no name twice.
func (q *Query) lists(column string) bool {
	from := q.tree.child("from_table")
	direct := from.text("type") == "BASE_TABLE" && len(q.tree.child("cte_map")) == 0

	return slices.ContainsFunc(q.tree.list("select_list"), func(item node) bool {
		if name, certain := nameOf(item); certain {
			return fold(name) == fold(column)
		}

		has := func(t input) bool { return fold(t.Name) == fold(from.text("table_name")) && t.Schema.HasField(column) }

		return direct && isStar(item) && slices.ContainsFunc(q.inputs, has) && item["relation_name"] == nil &&
			item["rename_list"] == nil && item["qualified_exclude_list"] == nil &&
			!containsFolded(item.texts("exclude_list"), column)
	})
}

// nameOf returns the name that an item of a select list asks for, and whether it is certain to be one column of that
// name. A struct that is unnested, for one, gives the names of its fields.
func nameOf(item node) (name string, certain bool) {
	if path := item.texts("column_names"); item["alias"] == nil && len(path) > 0 {
		return path[len(path)-1], true
	}

	for n := range item.all() {
		if call := fold(n.text("function_name")); n.text("class") == "STAR" || call == "unnest" || call == "unlist" {
			return item.text("alias"), false
		}
	}

	return item.text("alias"), item["alias"] != nil
}

// isStar reports whether an item is * or NAME.*, and no pattern.
func isStar(item node) bool {
	return item.text("class") == "STAR" && item["columns"] != true && item["expr"] == nil
}
