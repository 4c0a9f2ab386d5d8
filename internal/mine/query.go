package mine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/asset"
)

var (
	statement   = regexp.MustCompile(`(?is)^(?:\s|--[^\n]*\n|/\*.*?\*/)*(select|with|insert|update|delete)\s`)
	changesRows = regexp.MustCompile(`(?i)\b(insert|update|delete)\b`)

	// sqlClause tells SQL from a request such as "select a flight from Boston".
	sqlClause = regexp.MustCompile(`(?is)\bfrom\b.*\b(where|limit|join|(group|order)\s+by)\b|\bset\b.*=|\binto\b.*\(`)
)

func isQuery(text string) bool {
	return len(text) <= longestText && statement.MatchString(text) && sqlClause.MatchString(text)
}

// verbOf returns the first keyword of a query.
func verbOf(query string) string { return strings.ToUpper(statement.FindStringSubmatch(query)[1]) }

// queryOf returns the SQL in an argument of a call, or nothing.
func queryOf(a *action.Action) (query string) {
	gjson.Parse(a.Arguments).ForEach(func(key, value gjson.Result) bool {
		name := strings.ToLower(key.Str)
		named := strings.Contains(name, "sql") || strings.Contains(name, "query") || name == "statement"

		if named && isQuery(value.Str) {
			query = value.Str
		}

		return query == ""
	})

	return query
}

var sqlClient = regexp.MustCompile(`\b(psql|mysql|mariadb|sqlite3|duckdb)\s`)

// queryInShell returns the one query that a command line gives to a database's client. That must be its last command,
// as only then does the call fail with the query.
func queryInShell(line string) string {
	if len(line) > longestText || !sqlClient.MatchString(line) {
		return ""
	}

	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}

	last := file.Stmts[len(file.Stmts)-1].Cmd
	if both, ok := last.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt {
		last = both.Y.Cmd
	}

	var queries []string

	if command, ok := last.(*syntax.CallExpr); ok {
		afterClient := false

		for _, w := range command.Args {
			if text, _ := literalOf(w.Parts, false); afterClient && isQuery(text) {
				queries = append(queries, text)
			}

			afterClient = afterClient || sqlClient.MatchString(w.Lit()+" ")
		}
	}

	if len(queries) != 1 {
		return ""
	}

	return queries[0]
}

// queryIn returns the form of a call's query. Its shape is the same whatever the literals, case, spacing and comments.
func (r *run) queryIn(c *call) (string, *form) {
	query := c.query
	if query == "" && c.runsShell() {
		query = queryInShell(c.Command)
	}

	tokens := tokenize(query)
	if len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		tokens = tokens[:len(tokens)-1]
	}

	if len(tokens) == 0 || slices.ContainsFunc(tokens, func(t token) bool { return t.is(";") }) {
		return "", nil
	}

	var (
		b     builder
		shape []string
	)

	private := r.private(query)

	for at := 0; at < len(tokens); at++ {
		t := tokens[at]

		// Some drivers find no parameter in :day::date.
		if at > 0 && (t.spaced || t.is("::") && tokens[at-1].isLiteral()) {
			b.text.WriteByte(' ')
		}

		s, length := literalAt(tokens, at)

		switch {
		case length > 0:
			at += length - 1
			b.addSlot(s, private.overlap(t.start, tokens[at].end()) || r.personal(s.Fixed))
			shape = append(shape, "?"+castOf(s))
		case private.overlap(t.start, t.end()) || mayBeText(tokens, at) && r.personal(t.text):
			return "", nil
		case t.kind == wordToken:
			b.text.WriteString(t.text)
			shape = append(shape, strings.ToLower(t.text))
		default:
			b.text.WriteString(t.text)
			shape = append(shape, t.text)
		}
	}

	return strings.Join(shape, " "), b.finish(move{cmp.Or(c.Tool, c.move.Program), verbOf(query)})
}

// mayBeText reports whether a token is a string to SQLite and MySQL, though a name to others.
func mayBeText(tokens []token, at int) bool {
	return at > 0 && tokens[at].text[0] == '"' && tokens[at-1].is("=", "like") &&
		(at+1 == len(tokens) || !tokens[at+1].is("."))
}

// literalAt returns the slot for the literal that starts at a token, and how many tokens it has. That is 0 if there
// is none that a parameter can stand for.
func literalAt(tokens []token, at int) (s slot, length int) {
	before, rest := tokens[:at], tokens[at:]

	switch {
	case at == 0:
		return s, 0
	case at > 1 && before[at-1].is("(") && before[at-2].is("in") && listLength(rest) > 0:
		s.Type, length = "list", listLength(rest)
	case len(rest) > 1 && rest[0].is("date", "time", "timestamp") && rest[1].kind == textToken:
		s.Type, length = strings.ToLower(rest[0].text), 2
	case len(rest) > 1 && rest[0].is("-") && rest[1].kind == numberToken && opensValue(before[at-1]):
		s.Type, length = "number", 2
	case rest[0].kind == numberToken && !isPosition(before, rest) && !isSyntax(before):
		s.Type, length = "number", 1
	case rest[0].kind == textToken && !isSyntax(before):
		s.Type, length = "text", 1
	default:
		return s, 0
	}

	for i, t := range rest[:length] {
		if t.spaced && i > 0 {
			s.Fixed += " "
		}

		s.Fixed += t.text
	}

	s.Name = subjectOf(before)

	return s, length
}

// castOf returns the type that a slot's literal names, as DATE '2026-01-31' does.
func castOf(s slot) string {
	if s.Type == "date" || s.Type == "time" || s.Type == "timestamp" {
		return strings.ToUpper(s.Type)
	}

	return ""
}

// listLength counts the tokens before a closing parenthesis, if they are only literals and commas.
func listLength(tokens []token) int {
	for i, t := range tokens {
		if t.is(")") {
			return i
		}

		if !t.isLiteral() && !t.is(",") && (!t.is("-") || i > 0 && !tokens[i-1].is(",")) {
			break
		}
	}

	return 0
}

func opensValue(t token) bool {
	return t.kind == signToken && !t.is(")", "]") || t.is("between", "and", "then", "else", "when", "select")
}

// isPosition reports whether a number stands for a column, as in ORDER BY 2 or DISTINCT ON (1).
func isPosition(before, rest []token) bool {
	if !before[len(before)-1].is("by", ",", "(") || len(rest) > 1 && rest[1].kind == signToken && !rest[1].is(",", ")") {
		return false
	}

	depth := 0

	for at, t := range slices.Backward(before) {
		switch {
		case t.is(")"):
			depth++
		case t.is("("):
			depth--
		}

		if depth < 0 {
			return at > 0 && before[at-1].is("on", "by", "rollup", "cube")
		}

		if depth == 0 && t.is("by", "select", "limit", "from") {
			return t.is("by")
		}
	}

	return false
}

// isSyntax reports whether the literal after some tokens is part of the statement, such as an alias or a type's size.
// After a word it is, unless that word is known to take a value.
func isSyntax(before []token) bool {
	at := len(before) - 1
	if before[at].kind != signToken {
		return !before[at].is("select", "where", "having", "on", "and", "or", "not", "between", "case", "when", "then",
			"else", "like", "ilike", "regexp", "rlike", "glob", "match", "to", "by", "limit", "offset", "first", "next")
	}

	for at > 0 && (before[at].is(",") || before[at].kind == numberToken) {
		at--
	}

	return at > 0 && before[at].is("(") && before[at-1].is("decimal", "numeric", "varchar", "nvarchar", "char")
}

// subjectOf returns the column or the keyword that the value after some tokens is about.
func subjectOf(before []token) string {
	for _, t := range slices.Backward(before) {
		if t.kind <= nameToken && !t.is("in", "not", "like", "ilike", "between", "and", "is") {
			return t.text
		}
	}

	return ""
}

func writeQuery(key Key, f *form) (*asset.Asset, []parameter) {
	text, parameters := f.fill(func(s slot, name string) string {
		if cast := castOf(s); cast != "" {
			return "CAST(:" + name + " AS " + cast + ")"
		}

		return ":" + name
	})
	if len(parameters) == 0 {
		return nil, nil
	}

	var (
		names []string
		head  strings.Builder
	)

	for _, p := range parameters {
		if names = append(names, p.Name); p.Type == "list" {
			p.Type += "; give each item a parameter of its own"
		}

		fmt.Fprintf(&head, "-- :%s (%s)\n", p.Name, p.Type)
	}

	title := strings.ToLower(f.Move.Program) + " " + tableOf(tokenize(strings.Join(f.Texts, " 0 ")))
	a := key.draft(key.Subject, title+" by "+strings.Join(names, " "),
		fmt.Sprintf("A query for %s: %s, given %s.", f.Move.Tool, title, strings.Join(names, ", ")), f.Move)
	a.Content = "-- Bind these parameters. Never paste values into the text.\n" + head.String() + text + ";\n"

	return &a, parameters
}

// tableOf returns the first table that a query names, without its schema.
func tableOf(tokens []token) string {
	for at := 1; at < len(tokens); at++ {
		if tokens[at-1].is("from", "into", "update") && tokens[at].kind <= nameToken {
			for at+2 < len(tokens) && tokens[at+1].is(".") {
				at += 2
			}

			return tokens[at].text
		}
	}

	return "rows"
}
