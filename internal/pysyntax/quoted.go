package pysyntax

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// quoting is how a string is written.
type quoting struct {
	mark                string
	raw, bytes, formats bool
}

// quoted reads a string, from its prefix on.
func (l *lexer) quoted(prefix string) {
	start := l.at
	l.emit(openQuote, len(prefix))

	q := quoting{
		mark: l.code[l.at : l.at+1],
		raw:  strings.Contains(prefix, "r"), bytes: strings.Contains(prefix, "b"), formats: strings.Contains(prefix, "f"),
	}

	if l.sees(`"""`) || l.sees(`'''`) {
		q.mark = l.code[l.at : l.at+3]
	}

	l.at += len(q.mark)

	if l.content(q, 0); l.sees(q.mark) {
		l.at += len(q.mark)
	} else {
		l.file.fail(start, "a string is never closed")
	}

	l.emit(endQuote, 0)
}

// content reads text and fields, up to the end of a string, or to that of a field's format if depth is above 0.
func (l *lexer) content(q quoting, depth int) {
	for {
		from := l.at
		l.text(q, depth)

		if l.at > from {
			l.file.Words = append(l.file.Words, Span{from, l.at})
			l.tokens = append(l.tokens, token{literal, l.code[from:l.at], from})
		}

		if l.peek() != '{' {
			return
		}

		l.field(q, depth+1)
	}
}

// text reads past what is only text.
func (l *lexer) text(q quoting, depth int) {
	for l.at < len(l.code) {
		switch c := l.code[l.at]; {
		case c == q.mark[0] && l.sees(q.mark), (c == '\n' || c == '\r') && len(q.mark) == 1:
			return
		case c == '\\':
			l.at += l.escape(q)
		case q.formats && depth == 0 && (l.sees("{{") || l.sees("}}")):
			l.at += 2
		case q.formats && (c == '{' || c == '}' && depth > 0):
			return
		case q.formats && c == '}', q.bytes && c >= utf8.RuneSelf:
			l.file.fail(l.at, "a character that this kind of string cannot hold")
			l.at++
		default:
			l.at++
		}
	}
}

var longEscape = regexp.MustCompile(
	`^\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U00(0[[:xdigit:]]|10)[[:xdigit:]]{4}|N\{[A-Za-z\d -]+\})`)

// escape returns the length of the escape that is next.
func (l *lexer) escape(q quoting) int {
	switch rest := l.code[l.at:]; {
	case len(rest) == 1 || rest[1] == '{' || rest[1] == '}' || rest[1] >= utf8.RuneSelf:
		return 1
	case !q.raw && (rest[1] == 'x' || !q.bytes && strings.IndexByte("uUN", rest[1]) >= 0):
		if whole := longEscape.FindString(rest); whole != "" {
			return len(whole)
		}

		l.file.fail(l.at, "an escape is malformed")
	}

	return 1 + max(l.lineBreak(l.at+1), 1)
}

// field reads the braces of an f-string, which may hold any code. Its depth is 1 unless it is in another's format.
func (l *lexer) field(q quoting, depth int) {
	const maxFormats = 3

	if l.bracket(); depth > maxFormats || len(l.open) > maxBrackets {
		l.file.fail(l.at, tooDeep)

		return
	}

	level := len(l.open)

	for l.at < len(l.code) && len(l.open) >= level {
		if l.peek() != ':' || len(l.open) > level {
			l.next()

			continue
		}

		l.emit(format, 1)

		if l.content(q, depth); l.peek() != '}' {
			l.file.fail(l.at, "a field of an f-string is never closed")
			l.open = l.open[:min(level-1, len(l.open))]
		}
	}
}
