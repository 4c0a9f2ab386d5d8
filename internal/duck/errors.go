package duck

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/rowmill/rowmill/internal/suggest"
)

// Mistake is something wrong in a user's SQL. Its message is one line, and speaks only of what the user wrote.
type Mistake struct { //nolint:errname // it is what the rest of Rowmill calls a user's error
	Message string

	// UnknownTable is the name of a table that is not there, with its schema if that is not there either.
	UnknownTable string

	// UnknownColumn says that the SQL names a column that is not there.
	UnknownColumn bool

	// bare, if set, is the message without what only the author of a spec could act on.
	bare string
}

func (m *Mistake) Error() string { return m.Message }

func mistakef(format string, args ...any) error {
	return &Mistake{Message: fmt.Sprintf(format, args...)}
}

// advise returns a mistake that ends in advice for the author of a spec.
func advise(what, advice string) error {
	return &Mistake{Message: what + "; " + advice, bare: what}
}

func isMistake(err error) bool {
	_, ok := errors.AsType[*Mistake](err)

	return ok
}

// known holds the names that some SQL may use.
type known struct {
	tables, columns []string
}

func (k known) noColumn(name string) error {
	if containsFolded(k.columns, name) {
		return mistakef("the column %q is not in the tables that this part of the query reads", name)
	}

	return &Mistake{Message: fmt.Sprintf("no column %q%s", name, suggest.Hint(name, k.columns)), UnknownColumn: true}
}

// noTable looks past the schema in a known name, since DuckDB leaves it out of the unknown one.
func (k known) noTable(name string) error {
	bare := make([]string, len(k.tables))
	for i, table := range k.tables {
		bare[i] = table[strings.LastIndex(table, ".")+1:]
	}

	hint := suggest.Hint(name, k.tables)
	if near, ok := suggest.Nearest(name, bare); ok {
		hint = fmt.Sprintf("; did you mean %q?", k.tables[slices.Index(bare, near)])
	}

	return &Mistake{Message: fmt.Sprintf("no table %q%s", name, hint), UnknownTable: name}
}

var (
	unknownColumn  = regexp.MustCompile(`(?:^Referenced column|does not have a column named) "(.*?)"(?: |$)`)
	unknownTable   = regexp.MustCompile(`^Table with name (.*?) does not exist`)
	unknownPrefix  = regexp.MustCompile(`^Referenced table "(.*?)" not found`)
	noSuchOverload = regexp.MustCompile(`^macro "?(\w+)"?\(\) does not support`)
	didYouMean     = regexp.MustCompile(`\nDid you mean (".*")\?`)
	candidates     = regexp.MustCompile(`\nCandidate (?:bindings|Entries): (".*)`)
)

// bindError turns DuckDB's complaint about a statement into a [Mistake], and passes any other failure on.
func bindError(ctx context.Context, err error, names known) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	failure, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}

	class, message := splitError(failure)
	if isEnvironmental(failure) {
		return fmt.Errorf("%s: %s", class, firstLine(message))
	}

	return explain(message, names)
}

func explain(message string, names known) error {
	line := firstLine(message)

	if found := unknownColumn.FindStringSubmatch(line); found != nil && len(names.columns) > 0 {
		return names.noColumn(found[1])
	}

	// An expression has no tables, so the a in a.b was meant as a struct column.
	if found := unknownPrefix.FindStringSubmatch(line); found != nil && len(names.tables) == 0 && len(names.columns) > 0 {
		return names.noColumn(found[1])
	}

	if found := noSuchOverload.FindStringSubmatch(fold(line)); found != nil && valueWords[found[1]] != "" {
		word := valueWords[found[1]]
		if strings.Contains(word, "time") || strings.Contains(word, "date") {
			return unrepeatable(word, readsClock)
		}

		return names.noColumn(word)
	}

	if found := unknownTable.FindStringSubmatch(line); found != nil {
		return names.noTable(strings.Trim(found[1], `"`))
	}

	line = strings.TrimRight(line, "!.:")

	if found := didYouMean.FindStringSubmatch(message); found != nil {
		line += "; did you mean " + found[1] + "?"
	} else if found := candidates.FindStringSubmatch(message); found != nil {
		line += "; nearest: " + found[1]
	}

	return &Mistake{Message: line}
}

// isEnvironmental reports whether a failure is about the machine or DuckDB itself, not the SQL or the rows.
func isEnvironmental(failure *duckdb.Error) bool {
	switch failure.Type {
	case duckdb.ErrorTypeIO, duckdb.ErrorTypeOutOfMemory, duckdb.ErrorTypeInternal, duckdb.ErrorTypeFatal,
		duckdb.ErrorTypePermission, duckdb.ErrorTypeHTTP:
		return true
	default:
		return false
	}
}

// splitError returns a failure's class, such as "Conversion Error", and its message without the echo of the SQL.
func splitError(failure *duckdb.Error) (class, message string) {
	class, message, _ = strings.Cut(failure.Msg, ": ")
	if at := strings.LastIndex(message, "\n\nLINE "); at >= 0 {
		message = message[:at]
	}

	return class, message
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")

	return line
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

var (
	// A value has no reliable end in DuckDB's messages, as it may hold quotes and line breaks. So only the plain
	// words before it are kept, and an ending that is made of fixed words.
	plainStart = regexp.MustCompile(`^(?:(?:U?INT\d+|UTF-?8|base64|[A-Za-z][A-Za-z_-]*(?:n't)?)[,.!]?(?:[ :]|$))*`)
	fixedEnd   = regexp.MustCompile(`(?:can't be cast .* type| to) (U?INT\d+|BOOL|FLOAT|DOUBLE|UUID|DECIMAL\(\d+,\d+\))$`)
)

// runError describes a failure of the user's SQL on real rows, and leaves out the values that DuckDB quotes.
// Raises says that the SQL has a message of its own to fail with, which may be made of anything.
func runError(ctx context.Context, err error, text string, raises bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	failure, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}

	class, message := splitError(failure)

	switch {
	case failure.Type == duckdb.ErrorTypeOutOfMemory:
		return fmt.Errorf("SQL ran out of memory: %s; raise `memory` in a sql step and --memory for any other, or sort "+
			"and join fewer columns", firstLine(message))
	case failure.Type == duckdb.ErrorTypeIO:
		return fmt.Errorf("SQL failed: %s: %s", class, firstLine(message))
	case raises && failure.Type == duckdb.ErrorTypeInvalidInput:
		if !strings.Contains(text, Literal(message)) {
			message = "…"
		}

		return fmt.Errorf("SQL failed: %s: %s", class, oneLine(message))
	default:
		return fmt.Errorf("SQL failed: %s: %s", class, blank(message))
	}
}

func blank(message string) string {
	if at := strings.LastIndex(message, " when casting from source column "); at >= 0 {
		message = message[:at]
	}

	start, _, _ := strings.Cut(plainStart.FindString(message), ":")
	if start == message {
		return message
	}

	blanked := strings.TrimSpace(strings.TrimSpace(start) + " …")

	if found := fixedEnd.FindStringSubmatch(message); found != nil {
		blanked += " to " + found[1]
	}

	return blanked
}

// canRaise reports whether SQL calls a function that fails with a message of the caller's making.
func canRaise(tree node) bool {
	for n := range tree.all() {
		if name := fold(n.text("function_name")); name == "error" || name == "assert_true" {
			return true
		}
	}

	return false
}
