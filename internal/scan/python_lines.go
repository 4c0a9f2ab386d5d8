package scan

import (
	"regexp"
	"strings"
)

// maxBrackets is CPython's limit on nesting.
const maxBrackets = 200

// logicalLine is a statement or a block's header, which brackets and backslashes may spread over lines.
type logicalLine struct {
	span

	indent string

	// unclosed holds the brackets that it lacks.
	unclosed string
}

// pythonLexer splits Python into logical lines.
type pythonLexer struct {
	*analysis

	text string
	at   int

	// flat is the text with blanks for its comments, and for the line breaks inside a logical line.
	flat []byte

	closers []byte
	depth   int
}

func (l *pythonLexer) lines() []logicalLine {
	var lines []logicalLine

	l.at = len(l.text) - len(strings.TrimPrefix(l.text, "\ufeff"))

	for l.at < len(l.text) {
		start := l.at
		l.at = len(l.text) - len(strings.TrimLeft(l.text[start:], " \t\f"))
		line := logicalLine{span: span{from: l.at}, indent: l.text[start:l.at]}

		if line.to = l.line(); line.to > line.from {
			for i := range l.closers {
				line.unclosed += string(l.closers[len(l.closers)-1-i])
			}

			lines = append(lines, line)
		}

		if len(l.closers) > 0 {
			l.fail(python, line.from, "a bracket is never closed")
		}
	}

	return lines
}

// line reads past a logical line, and returns the end of its last token.
func (l *pythonLexer) line() (end int) {
	for l.at < len(l.text) {
		switch c, rest := l.text[l.at], l.text[l.at:]; {
		case c == '\n' && len(l.closers) == 0:
			l.at++

			return end
		case c == '#':
			n := len(strings.TrimSuffix(lineAt(rest, 0), "\n"))
			l.words = append(l.words, span{l.at, l.at + n})
			l.blank(n)
		case strings.HasPrefix(rest, "\\\n"), strings.HasPrefix(rest, "\\\r\n"):
			if l.blank(len(lineAt(rest, 0))); l.at == len(l.text) {
				l.fail(python, end, "the last line is continued")
			}
		case strings.IndexByte(" \t\f\r\n", c) >= 0:
			l.blank(1)
		default:
			l.token()
			end = l.at
		}
	}

	return end
}

func (l *pythonLexer) blank(n int) {
	for range n {
		l.flat[l.at] = ' '
		l.at++
	}
}

func (l *pythonLexer) token() {
	switch c := l.text[l.at]; {
	case isWordByte(c) || c == '"' || c == '\'':
		l.wordOrString()

		return
	case strings.IndexByte("([{", c) >= 0 && len(l.closers) < maxBrackets:
		l.closers = append(l.closers, ")]}"[strings.IndexByte("([{", c)])
	case len(l.closers) > 0 && l.closers[len(l.closers)-1] == c:
		l.closers = l.closers[:len(l.closers)-1]
	case strings.IndexByte("()[]{}", c) >= 0:
		l.fail(python, l.at, "a bracket has no partner, or is nested too deeply")
		l.flat[l.at] = ' '
	case strings.IndexByte("`\\$?\x00", c) >= 0:
		l.fail(python, l.at, "a character that Python has no use for")
	}

	l.at++
}

func (l *pythonLexer) wordOrString() {
	start := l.at
	for l.at < len(l.text) && isWordByte(l.text[l.at]) {
		l.at++
	}

	if l.at == len(l.text) || l.text[l.at] != '"' && l.text[l.at] != '\'' {
		return
	}

	if prefix := strings.ToLower(l.text[start:l.at]); prefix == "" || among(prefix, "r u b f br rb fr rf") {
		l.quoted(prefix)
	} else if strings.Trim(prefix, "rubft") == "" {
		l.fail(python, start, "a string has an unknown prefix")
	}
}

// quoted reads past the string whose quote mark is next.
func (l *pythonLexer) quoted(prefix string) {
	start, quote := l.at, l.text[l.at:l.at+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(l.text[l.at:], triple) {
		quote = triple
	}

	from, formats := l.at, strings.Contains(prefix, "f")

	for l.at += len(quote); l.at < len(l.text) && (len(quote) > 1 || l.text[l.at] != '\n'); {
		switch rest := l.text[l.at:]; {
		case strings.HasPrefix(rest, quote):
			l.at += len(quote)
			l.words = append(l.words, span{from, l.at})

			return
		case rest[0] == '\\':
			l.escape(prefix)
		case formats && (strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}")):
			l.at += 2
		case formats && rest[0] == '{':
			l.words = append(l.words, span{from, l.at})
			l.field()
			from = l.at
		case formats && rest[0] == '}', rest[0] >= 0x80 && strings.Contains(prefix, "b"):
			l.fail(python, l.at, "a character that this kind of string cannot hold")

			fallthrough
		default:
			l.at++
		}
	}

	l.words = append(l.words, span{from, l.at})
	l.fail(python, start, "a string is never closed")
}

var fullEscape = regexp.MustCompile(`^\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U00[[:xdigit:]]{6}|N\{[\w -]{1,100}\})`)

// escape reads past an escape. The grammar stumbles over some, so it sees none that is more than text.
func (l *pythonLexer) escape(prefix string) {
	rest, n := l.text[l.at:], 2

	switch {
	case len(rest) < 2 || rest[1] == '{' || rest[1] == '}':
		n = 1
	case strings.HasPrefix(rest, "\\\r\n"):
		n = 3
	case strings.Contains(prefix, "r"):
	case rest[1] == 'x' || strings.IndexByte("uUN", rest[1]) >= 0 && !strings.Contains(prefix, "b"):
		if n = len(fullEscape.FindString(rest)); n == 0 {
			l.fail(python, l.at, "an escape is cut short")

			n = 2
		}
	}

	l.blank(n)
}

// field reads past the braces of an f-string, which since Python 3.12 may hold any string.
func (l *pythonLexer) field() {
	if l.depth++; l.depth > maxBrackets {
		l.fail(python, l.at, "strings are nested too deeply")
		l.at = len(l.text)
	}

	defer func() { l.depth-- }()

	brackets, inFormat := 0, false

	for l.at = min(l.at+1, len(l.text)); l.at < len(l.text); {
		switch c := l.text[l.at]; {
		case c == '}' && brackets <= 0:
			l.at++

			return
		case inFormat && c == '{':
			l.field()

			continue
		case inFormat:
		case isWordByte(c) || c == '"' || c == '\'':
			l.wordOrString()

			continue
		case c == '(' || c == '[' || c == '{':
			brackets++
		case c == ')' || c == ']' || c == '}':
			brackets--
		case c == ':' && brackets == 0:
			inFormat = true
		}

		l.at++
	}
}
