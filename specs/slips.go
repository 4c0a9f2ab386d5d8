package specs

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// noBreakSpace matches a line up to one that stands in its indentation or after its key, as in text from a web page.
var noBreakSpace = regexp.MustCompile(`^[ -]*(?:\w+:)?\x{A0}`)

// slip is a syntax error, with the text of its line on either side.
type slip struct {
	*yaml.LoadError

	before, after string
}

// explainSyntax words the YAML library's error for someone who is writing a spec. The library says what its grammar
// expected; where the text shows a common slip, this says what to change.
func explainSyntax(file, text string, err error) Problem {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		load = &yaml.LoadError{Message: err.Error()}
	}

	s := slip{LoadError: load}

	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	if s.Mark.Line >= 1 && s.Mark.Line <= len(lines) {
		line := []rune(lines[s.Mark.Line-1])
		cut := min(max(s.Mark.Column-1, 0), len(line))
		s.before, s.after = string(line[:cut]), string(line[cut:])
	}

	at, message := s.explain()

	// This one cannot be seen, and the library stumbles only on a later line.
	for i, line := range lines[:min(s.Mark.Line, len(lines))] {
		if before := noBreakSpace.FindString(line); before != "" {
			at = yaml.Mark{Line: i + 1, Column: utf8.RuneCountInString(before)}
			message = "this is a no-break space (U+00A0); YAML needs a plain one"

			break
		}
	}

	return Problem{Pos: Pos{File: file, Line: max(at.Line, 1), Column: max(at.Column, 1)}, Message: message}
}

func (s slip) explain() (yaml.Mark, string) {
	switch {
	case isBlank(s.before) && strings.Contains(s.before+s.ahead(), "\t"):
		return s.Mark, "this line is indented with a tab; YAML takes only spaces"
	case strings.HasPrefix(s.after, "```"):
		return s.Mark, "this line is a Markdown fence; remove it"
	case s.during("quoted scalar"):
		return s.explainQuoted()
	case s.during("flow mapping"):
		return s.explainFlow("{", "}")
	case s.during("flow sequence"):
		return s.explainFlow("[", "]")
	case s.during("simple key"):
		return s.ContextMark, `this line is neither "key: value" nor "- item"; a colon needs a space after it`
	case s.during("block mapping"), s.during("block collection"):
		return s.Mark, s.explainBlock()
	case s.during("scanning a block scalar") && s.Mark.Line == s.ContextMark.Line:
		return s.ContextMark, "| and > start a block of text on the next line; put the value in quotes"
	case s.says("mapping values are not allowed"):
		return s.Mark, `unexpected ":"; check the line's indentation, and put a value that has ": " in quotes`
	case s.says("unknown anchor"), s.during("an alias"):
		return s.Mark, "* starts an alias, and there is no such anchor; put a value that starts with * in quotes"
	case s.says("cannot start any token"), s.says("sequence entries are not allowed"):
		return s.Mark, fmt.Sprintf("a value cannot start with %q; put it in quotes", s.ahead())
	case s.says("incompatible YAML document"):
		return s.Mark, "a spec takes no %YAML line"
	default:
		return s.Mark, "not valid YAML: " + s.Message
	}
}

func (s slip) explainQuoted() (yaml.Mark, string) {
	switch {
	case s.says("Unicode character escape"):
		return s.Mark, `this escape is not a character; write the character itself, or \U and eight digits`
	case s.says("escape"), s.says("hexadecimal"):
		return s.Mark, `in double quotes, \ starts an escape; write \\, or use single quotes`
	default:
		return s.ContextMark, "this quote is never closed"
	}
}

func (s slip) explainFlow(opening, closing string) (yaml.Mark, string) {
	inside := opening + "…" + closing

	switch {
	case strings.HasSuffix(s.before, "$") && s.ahead() == "{":
		return s.Mark, fmt.Sprintf(`inside %s, put a value that has ${…} in quotes, as in "${name}"`, inside)
	case s.ahead() == "{" || s.ahead() == "[":
		return s.Mark, fmt.Sprintf("unexpected %q; inside %s, put a value that has one in quotes", s.ahead(), inside)
	case s.Mark.Line > s.ContextMark.Line:
		return s.Mark, fmt.Sprintf(`expected "," or the %q that closes the %q on line %d`,
			closing, opening, s.ContextMark.Line)
	default:
		return s.Mark, fmt.Sprintf(`expected "," or %q; if this is part of the value, put all of it in quotes`, closing)
	}
}

func (s slip) explainBlock() string {
	if isBlank(s.before) {
		return "this line is not in line with those above it; check its indentation"
	}

	return "text follows a closing quote or bracket; put the whole value in quotes, or on the line below a |"
}

// ahead returns the character at which the library stopped.
func (s slip) ahead() string {
	for _, r := range s.after {
		return string(r)
	}

	return ""
}

func (s slip) says(phrase string) bool   { return strings.Contains(s.Message, phrase) }
func (s slip) during(phrase string) bool { return strings.Contains(s.ContextMsg, phrase) }
