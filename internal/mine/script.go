package mine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/redact"
)

// chain reads simple commands that are joined by &&, ||, pipes, semicolons or lines. Its methods report whether what
// they were given is that simple.
type chain struct {
	*run
	builder

	source  string
	private spans

	// commands counts those that do more than change the folder.
	commands int
}

// chainIn returns the form of a call's command line, if it has at least two commands.
func (r *run) chainIn(c *call) (string, *form) {
	if !c.runsShell() || len(c.Command) > longestText || !strings.ContainsAny(strings.TrimSpace(c.Command), "&|;\n") {
		return "", nil
	}

	file, err := syntax.NewParser().Parse(strings.NewReader(c.Command), "")
	if err != nil {
		return "", nil
	}

	ch := &chain{run: r, source: c.Command, private: r.private(c.Command)}

	for _, statement := range file.Stmts {
		if !ch.statement(statement, false) {
			return "", nil
		}

		ch.text.WriteByte('\n')
	}

	if ch.commands < 2 {
		return "", nil
	}

	f := ch.finish(move{Tool: cmp.Or(c.Tool, c.move.Program)})

	return encode(f.Texts), f
}

// statement is told whether the statement's input is another command's output.
func (ch *chain) statement(s *syntax.Stmt, piped bool) (simple bool) {
	if s.Negated || s.Background || s.Coprocess {
		return false
	}

	switch command := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		simple = ch.statement(command.X, piped)
		ch.text.WriteString(" " + command.Op.String() + " ")
		simple = simple && ch.statement(command.Y, command.Op == syntax.Pipe || command.Op == syntax.PipeAll)
	case *syntax.CallExpr:
		simple = ch.command(command, piped)
	}

	return simple && !slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return !ch.redirect(r) })
}

func (ch *chain) redirect(r *syntax.Redirect) bool {
	if ch.text.WriteByte(' '); r.N != nil {
		ch.text.WriteString(r.N.Value)
	}

	ch.text.WriteString(r.Op.String())

	switch {
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc:
		return false
	case r.Op == syntax.DplOut || r.Op == syntax.DplIn || r.Word.Lit() == "/dev/null":
		return ch.fixed(r.Word)
	default:
		ch.text.WriteByte(' ')

		return ch.value(r.Word, "", "file")
	}
}

// mostWords bounds those of one command, in each of which another may start.
const mostWords = 64

var flag = regexp.MustCompile(`^--?[A-Za-z][\w-]*=|^(--?[A-Za-z][\w-]*|--?)$`)

func (ch *chain) command(c *syntax.CallExpr, piped bool) bool {
	words, code := make([]string, len(c.Args)), make([]bool, len(c.Args))
	for i, w := range c.Args {
		words[i], _ = literalOf(w.Parts, false)
	}

	if len(words) == 0 || len(words) > mostWords || c.Args[0].Lit() == "" || !markCode(words, code, piped) {
		return false
	}

	for _, a := range c.Assigns {
		if a.Value == nil || a.Append || a.Index != nil {
			return false
		}

		if ch.text.WriteString(a.Name.Value + "="); !ch.value(a.Value, "", a.Name.Value) {
			return false
		}

		ch.text.WriteByte(' ')
	}

	if words[0] != "cd" {
		ch.commands++
	}

	return ch.arguments(c.Args, code)
}

// arguments adds the words of a command. Those that are code stay, as flags do, and all else is a slot.
func (ch *chain) arguments(words []*syntax.Word, code []bool) bool {
	for i, w := range words {
		if i > 0 {
			ch.text.WriteByte(' ')
		}

		simple, name := false, flag.FindString(ch.spelling(w))

		switch {
		case strings.HasSuffix(name, "=") && !code[i]:
			simple = ch.value(w, name, name)
		case name != "" || code[i]:
			simple = ch.fixed(w)
		default:
			simple = ch.value(w, "", roleOf(ch.spelling(w), words[i-1].Lit()))
		}

		if !simple {
			return false
		}
	}

	return true
}

var (
	longFlag = regexp.MustCompile(`^--[A-Za-z][\w-]*$`)
	fileName = regexp.MustCompile(`^\S*(/\S*|\.[a-z]{1,5}['"]?)$`)
)

// roleOf suggests a name for an argument, given the word before it. The name never quotes a value.
func roleOf(argument, before string) string {
	switch {
	case before == "cd":
		return "folder"
	case longFlag.MatchString(before):
		return before
	case fileName.MatchString(argument):
		return "path"
	default:
		return "value"
	}
}

func (ch *chain) spelling(w *syntax.Word) string { return ch.source[w.Pos().Offset():w.End().Offset()] }

func (ch *chain) isPrivate(w *syntax.Word) bool {
	return ch.private.overlap(int(w.Pos().Offset()), int(w.End().Offset())) || homeFolder.MatchString(ch.spelling(w))
}

// fixed adds a word as it is, so that it is part of the pattern.
func (ch *chain) fixed(w *syntax.Word) bool {
	_, literal := literalOf(w.Parts, false)
	ch.text.WriteString(ch.spelling(w))

	return literal && !ch.isPrivate(w)
}

// value adds a word, after its prefix, as a slot. What no parameter can be stays as it is: a word that the shell would
// expand to names of files, an option, or nothing.
func (ch *chain) value(w *syntax.Word, prefix, name string) bool {
	expands := slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
		bare, ok := part.(*syntax.Lit)

		return ok && strings.ContainsAny(bare.Value, "*?[{~") && !redact.Marked(bare.Value)
	})

	value, literal := literalOf(w.Parts, false)
	if value = strings.TrimPrefix(value, prefix); expands || value == "" || value[0] == '-' {
		return ch.fixed(w) && (!expands || !ch.personal(value))
	}

	spelled, err := syntax.Quote(value, syntax.LangBash)

	ch.text.WriteString(prefix)
	ch.addSlot(slot{Name: name, Type: "text", Fixed: spelled}, ch.isPrivate(w) || ch.personal(value))

	return literal && err == nil
}

var (
	bareEscape   = regexp.MustCompile(`(?s)\\(.)`)
	quotedEscape = regexp.MustCompile("\\\\([$`\"\\\\])")
)

// literalOf returns what a word stands for, unless that takes a variable or a command.
func literalOf(parts []syntax.WordPart, inQuotes bool) (value string, literal bool) {
	escape := bareEscape
	if inQuotes {
		escape = quotedEscape
	}

	for _, part := range parts {
		text, known := "", false

		switch part := part.(type) {
		case *syntax.Lit:
			text, known = escape.ReplaceAllString(part.Value, "$1"), true
		case *syntax.SglQuoted:
			text, known = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text, known = literalOf(part.Parts, true)
		}

		if value += text; !known {
			return "", false
		}
	}

	return value, true
}

func writeScript(key Key, f *form) (*asset.Asset, []parameter) {
	// The prefix keeps a parameter from setting a variable that some program reads, such as http_proxy.
	text, parameters := f.fill(func(_ slot, name string) string { return `"$arg_` + name + `"` })

	var programs []string

	for _, command := range joints.Split(strings.Join(f.Texts, "_"), -1) {
		if program := programOf(command); program != "" {
			programs = append(programs, program)
		}
	}

	a := key.draft(key.Subject, strings.Join(programs, " "), "Runs "+strings.Join(programs, ", then ")+".", f.Move)
	usage, names := a.Name, ""

	for i, p := range parameters {
		usage += " " + strings.ToUpper(p.Name)
		names += fmt.Sprintf("arg_%s=\"${%d}\"\n", p.Name, i+1)
	}

	if len(parameters) > 0 {
		names = refuseOptions + names
	}

	a.Content = fmt.Sprintf(
		"#!/usr/bin/env bash\n# %s\nif [ \"$#\" -ne %d ]; then\n  echo 'usage: %s' >&2\n  exit 2\nfi\n%s\n%s",
		a.Description, len(parameters), usage, names, text)

	return &a, parameters
}

// refuseOptions keeps a value from being read as an option, or from leaving `cd` where it was.
const refuseOptions = `for arg; do
  case "$arg" in '' | -*) echo 'an argument is empty or starts with -' >&2; exit 2 ;; esac
done
`

var joints = regexp.MustCompile(` (&&|\|\||\|&?) |\n`)
