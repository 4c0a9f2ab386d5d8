package duck

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// node is an object in the syntax tree that DuckDB's json_serialize_sql returns. A nil node has no keys.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)

	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)

	return child
}

func (n node) list(key string) []node {
	return listOf(n[key], func(item map[string]any) node { return item })
}

func (n node) texts(key string) []string {
	return listOf(n[key], func(item string) string { return item })
}

func listOf[From, To any](value any, convert func(From) To) []To {
	items, _ := value.([]any)
	list := make([]To, 0, len(items))

	for _, item := range items {
		if item, ok := item.(From); ok {
			list = append(list, convert(item))
		}
	}

	return list
}

// hasOnly reports whether the node has no other keys than these.
func (n node) hasOnly(keys ...string) bool {
	for key := range n {
		if !slices.Contains(keys, key) {
			return false
		}
	}

	return true
}

// children returns the nodes directly below this one, whatever their keys, so that no kind of syntax is overlooked.
func (n node) children() []node {
	var children []node
	for _, key := range slices.Sorted(maps.Keys(n)) {
		children = appendNodes(children, n[key])
	}

	return children
}

func appendNodes(nodes []node, value any) []node {
	switch value := value.(type) {
	case map[string]any:
		nodes = append(nodes, value)
	case []any:
		for _, item := range value {
			nodes = appendNodes(nodes, item)
		}
	}

	return nodes
}

// all yields the node and every node below it.
func (n node) all() iter.Seq[node] {
	return func(yield func(node) bool) {
		for queue := []node{n}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].children()...)
		}
	}
}

// has reports whether the tree holds an expression of one of the classes.
func (n node) has(classes ...string) bool {
	for each := range n.all() {
		if slices.Contains(classes, each.text("class")) {
			return true
		}
	}

	return false
}

// names returns every word in the tree that may name a column, as it is spelled.
func (n node) names() []string {
	var names []string

	for each := range n.all() {
		names = append(names, each.texts("column_names")...)
		names = append(names, each.texts("using_columns")...)

		if each.text("class") == "FUNCTION" {
			names = append(names, qualifiers(each)...)
		}
	}

	return names
}

// qualifiers returns what stands before a function's name. In name.lower(), it is a column.
func qualifiers(call node) []string {
	path := call.child("qualified_name").texts("path")

	return path[:max(len(path)-1, 0)]
}

// parse returns the tree of the one SELECT in the text. For any other statements, the mistake is the one given.
func (in *instance) parse(ctx context.Context, text, otherwise string) (node, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}

	const serialize = "SELECT json_serialize_sql(?::VARCHAR, skip_null := true, skip_empty := true)::VARCHAR"

	rows, err := in.texts(ctx, serialize, text)
	if err != nil {
		return nil, bindError(ctx, err, known{})
	}

	var parsed node
	if err := json.Unmarshal([]byte(rows[0][0]), &parsed); err != nil {
		return nil, fmt.Errorf("read DuckDB's syntax tree: %w", err)
	}

	if parsed.text("error_type") == "parser" {
		return nil, &Mistake{Message: oneLine(parsed.text("error_message"))}
	}

	statements := parsed.list("statements")
	if len(statements) != 1 {
		return nil, &Mistake{Message: otherwise}
	}

	return statements[0].child("node"), nil
}

// checkText refuses text that would not reach DuckDB whole.
func checkText(text string) error {
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return &Mistake{Message: "SQL must be UTF-8 text without NUL characters"}
	}

	return nil
}

// parseExpr returns the tree of the one expression in the text. Such text cannot break out of [enclose].
func (in *instance) parseExpr(ctx context.Context, text string) (node, error) {
	const otherwise = "expected one expression, without a name or a clause after it; the sql module runs whole queries"

	if words := strings.Fields(fold(text)); len(words) == 0 || words[0] == "select" {
		return nil, &Mistake{Message: otherwise}
	}

	query, err := in.parse(ctx, "SELECT "+text, otherwise)
	if err != nil {
		return nil, err
	}

	items := query.list("select_list")
	if len(items) != 1 || items[0].text("alias") != "" || !isPlain(query) || query["modifiers"] != nil ||
		query["where_clause"] != nil || query.child("from_table").text("type") != "EMPTY" {
		return nil, &Mistake{Message: otherwise}
	}

	// A select list may end in a comma or a semicolon, but not with a name after it.
	if _, err := in.parse(ctx, "SELECT "+text+"\nAS value", otherwise); isMistake(err) {
		return nil, &Mistake{Message: otherwise}
	} else if err != nil {
		return nil, err
	}

	return items[0], nil
}

// isPlain reports whether a query is a SELECT with no clauses but FROM, WHERE and its modifiers.
func isPlain(query node) bool {
	return query.text("type") == "SELECT_NODE" && len(query.child("cte_map")) == 0 &&
		query.text("aggregate_handling") == "STANDARD_HANDLING" &&
		query.hasOnly("type", "cte_map", "aggregate_handling", "select_list", "from_table", "where_clause", "modifiers")
}

// enclose puts SQL in parentheses. The line break ends a comment at its end.
func enclose(text string) string {
	return "(" + text + "\n)"
}

// statement returns the text of one statement without its semicolons, and its first word in lower case. For more
// statements or none, or one that closes a parenthesis it did not open, the mistake is the one given.
func (in *instance) statement(ctx context.Context, text, otherwise string) (bare, verb string, err error) {
	if err := checkText(text); err != nil {
		return "", "", err
	}

	tokens, err := in.texts(ctx, "SELECT * FROM sql_tokenize("+Literal(text)+") WHERE token_type != 'COMMENT'")
	if err != nil {
		return "", "", bindError(ctx, err, known{})
	}

	for len(tokens) > 0 && tokens[len(tokens)-1][1] == "TERMINATOR" {
		at, err := strconv.Atoi(tokens[len(tokens)-1][0])
		if err != nil || at > len(text) {
			return "", "", fmt.Errorf("DuckDB put a semicolon at %q", tokens[len(tokens)-1][0])
		}

		text, tokens = text[:at], tokens[:len(tokens)-1]
	}

	depth := 0

	for _, token := range tokens {
		switch kind, word := token[1], token[2]; {
		case kind == "TERMINATOR":
			return "", "", &Mistake{Message: otherwise}
		case word == "(":
			depth++
		case word == ")" && depth == 0:
			return "", "", &Mistake{Message: `syntax error at or near ")"`}
		case word == ")":
			depth--
		}
	}

	if len(tokens) == 0 {
		return "", "", &Mistake{Message: otherwise}
	}

	return text, fold(tokens[0][2]), nil
}
