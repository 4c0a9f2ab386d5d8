package evaluator

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/specs"
)

// Check is one test of a code evaluator. It has exactly one of Expr, Schema, the patterns, Calls and Command.
type Check struct {
	// Name is never empty once the file is loaded.
	Name    string `spec:"name" doc:"What a reason calls it."`
	Partial bool   `spec:"partial" doc:"Whether a row that fails it is partial instead."`

	Expr specs.Expr `spec:"expr" doc:"A condition that must be true."`

	Of specs.Expr `spec:"of" doc:"What a schema or the patterns look at. By default, output."`

	// Schema holds the text of SchemaFile too, once the file is loaded.
	Schema     specs.JSON `spec:"schema" doc:"A JSON Schema that it must meet."`
	SchemaFile string     `spec:"schema_file" doc:"A JSON file that holds the schema instead."`

	MustMatch    []string `spec:"must_match" doc:"Regular expressions, each of which must be found in it."`
	MustNotMatch []string `spec:"must_not_match" doc:"Regular expressions, none of which may be found in it."`

	Calls *Calls `spec:"calls" doc:"The tools that must and must not be called."`

	Program
}

// Calls is what a run must and must not call.
type Calls struct {
	Expected     []Call     `spec:"expected" doc:"Calls that must be made."`
	ExpectedFrom specs.Expr `spec:"expected_from" doc:"The row's own list of those."`
	Ordered      bool       `spec:"ordered" doc:"Whether they must be made in that order."`

	Forbidden     []string   `spec:"forbidden" doc:"Tools that may be called only as expected. * stands for any text."`
	ForbiddenFrom specs.Expr `spec:"forbidden_from" doc:"The row's own list of further ones."`
}

// Call is one that is expected.
type Call struct {
	Name string     `spec:"name,required" doc:"The tool."`
	Args specs.JSON `spec:"with_args" doc:"Arguments that it must have, among any others."`
}

// HasPatterns reports whether the check is one of patterns.
func (c *Check) HasPatterns() bool { return len(c.MustMatch)+len(c.MustNotMatch) > 0 }

// tests names the keys by which a check says what it tests.
func (c *Check) tests() (keys []string) {
	for key, given := range map[string]bool{
		"expr": c.Expr.Given(), "schema": c.Schema.Given() || c.SchemaFile != "", "calls": c.Calls != nil,
		"must_match": len(c.MustMatch) > 0, "must_not_match": len(c.MustMatch) == 0 && c.HasPatterns(),
		"command": len(c.Command) > 0,
	} {
		if given {
			keys = append(keys, key)
		}
	}

	slices.Sort(keys)

	return keys
}

func (l *loader) check(c *Check, i int) {
	key := fmt.Sprintf("checks.%d", i)

	if strings.TrimSpace(c.Name) == "" {
		c.Name = fmt.Sprint("check ", i+1)
	}

	switch tests := c.tests(); {
	case len(tests) == 0:
		l.errorf(key, "a check needs `expr`, `schema`, `must_match`, `must_not_match`, `calls` or `command`")
	case len(tests) > 1:
		l.errorf(key+"."+tests[1], "a check cannot have both `%s` and `%s`; make two checks", tests[0], tests[1])
	case c.Of.Given() && tests[0] != "schema" && !c.HasPatterns():
		l.errorf(key+".of", "`of` is for a schema or patterns, and means nothing to `%s`", tests[0])
	case len(c.Command) == 0 && (len(c.Files)+len(c.Env) > 0 || c.Timeout != 0 || c.Concurrency != 0):
		l.errorf(key, "`files`, `env`, `timeout` and `concurrency` are for a check with `command`")
	}

	if c.Partial && l.Safety {
		l.errorf(key+".partial", "a safety rule is kept or broken, and cannot be partial; move the check to another file")
	}

	l.schema(c, key)
	l.patterns(c.MustMatch, key+".must_match")
	l.patterns(c.MustNotMatch, key+".must_not_match")
	l.program(&c.Program, key)

	if c.Calls != nil {
		l.calls(c.Calls, key+".calls")
	}
}

func (l *loader) schema(c *Check, key string) {
	key += ".schema"

	if c.SchemaFile != "" {
		if key += "_file"; c.Schema.Given() {
			l.errorf(key, "give `schema` or `schema_file`, not both")

			return
		}

		c.Schema.Text = l.text(key, c.SchemaFile)
	}

	if !c.Schema.Given() {
		return
	}

	if line := jsontext.BrokenLine([]byte(c.Schema.Text)); line > 0 {
		l.errorf(key, "cannot use %s:%d: it is not JSON", c.SchemaFile, line)
	} else if _, err := typed.CompileRules(c.Schema.Text); err != nil {
		l.errorf(key, "cannot use the schema: %v", err)
	}
}

func (l *loader) patterns(patterns []string, key string) {
	for i, pattern := range patterns {
		_, err := regexp.Compile(pattern)

		if wrong, is := errors.AsType[*syntax.Error](err); is {
			l.errorf(fmt.Sprint(key, ".", i), "the pattern is not RE2: %s in %q", wrong.Code, wrong.Expr)
		} else if pattern == "" {
			l.errorf(fmt.Sprint(key, ".", i), "the pattern is empty, and so is found in any text")
		}
	}
}

func (l *loader) calls(c *Calls, key string) {
	expects := len(c.Expected) > 0 || c.ExpectedFrom.Given()

	switch {
	case len(c.Expected) > 0 && c.ExpectedFrom.Given():
		l.errorf(key+".expected_from", "give `expected` or `expected_from`, not both")
	case !expects && len(c.Forbidden) == 0 && !c.ForbiddenFrom.Given():
		l.errorf(key, "`calls` needs `expected`, `expected_from`, `forbidden` or `forbidden_from`")
	case !expects && c.Ordered:
		l.errorf(key+".ordered", "`ordered` needs calls that are expected")
	}
}

// isScript reports whether an argument of a command is code by its name. Any other file may be the very state that the
// command checks.
func isScript(argument string) bool {
	endings := []string{
		".sh", ".bash", ".zsh", ".ps1", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".go", ".java", ".jar",
		".r", ".jl", ".lua", ".awk", ".sql", ".jq",
	}

	return slices.Contains(endings, strings.ToLower(path.Ext(argument)))
}
