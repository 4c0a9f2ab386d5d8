package pysyntax

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CPython's limits.
const (
	maxBrackets = 200
	maxBlocks   = 100
)

// The kinds of tokens, besides operators and keywords, whose kind is their text.
const (
	name      = "NAME"
	number    = "NUMBER"
	openQuote = "QUOTE" // its text is the string's prefix
	literal   = "TEXT"
	format    = "FORMAT" // the colon in a field of an f-string
	endQuote  = "UNQUOTE"
	newline   = "NEWLINE"
	indent    = "INDENT"
	dedent    = "DEDENT"
	end       = "END"
)

type token struct {
	kind, text string
	at         int
}

// margin is an indentation, with a tab as 8 columns and as 1. Both must agree on every comparison.
type margin struct{ wide, narrow int }

type lexer struct {
	file   *File
	code   string
	at     int
	tokens []token

	margins []margin

	// open holds the offsets of the brackets that are open.
	open []int
}

func tokenize(file *File, code string, indented bool) []token {
	l := &lexer{file: file, code: code, margins: []margin{{}}, tokens: make([]token, 0, len(code)/6)}
	l.at = len(code) - len(strings.TrimPrefix(code, "\ufeff"))

	for l.at < len(code) {
		m := l.margin()
		if l.at < len(code) && l.peek() != '#' && l.lineBreak(l.at) == 0 {
			if indented && len(l.tokens) == 0 {
				l.margins[0] = m
			}

			l.indent(m)
		}

		l.line()
	}

	if len(l.open) > 0 {
		file.fail(l.open[len(l.open)-1], "a bracket is never closed")
	}

	l.at = len(strings.TrimRight(code, " \t\r\n"))

	for range l.margins[1:] {
		l.emit(dedent, 0)
	}

	l.emit(end, 0)

	return l.tokens
}

// emit makes a token of the next n bytes.
func (l *lexer) emit(kind string, n int) {
	l.tokens = append(l.tokens, token{kind, l.code[l.at : l.at+n], l.at})
	l.at += n
}

func (l *lexer) peek() byte {
	if l.at < len(l.code) {
		return l.code[l.at]
	}

	return 0
}

func (l *lexer) sees(prefix string) bool { return strings.HasPrefix(l.code[l.at:], prefix) }

// lineBreak returns the length of the line break at an offset, or 0.
func (l *lexer) lineBreak(at int) int {
	switch {
	case at >= len(l.code) || l.code[at] != '\n' && l.code[at] != '\r':
		return 0
	case strings.HasPrefix(l.code[at:], "\r\n"):
		return 2
	default:
		return 1
	}
}

func (l *lexer) margin() (m margin) {
	for ; ; l.at++ {
		switch l.peek() {
		case ' ':
			m = margin{m.wide + 1, m.narrow + 1}
		case '\t':
			m = margin{m.wide/8*8 + 8, m.narrow + 1}
		case '\f':
			m = margin{}
		case '\\':
			// A line that starts by being continued has the margin of the next, if it has none itself.
			n := l.lineBreak(l.at + 1)
			if n == 0 || l.at+1+n == len(l.code) || m.wide > 0 && !l.isBlank(l.at+1+n) {
				return m
			}

			l.at += n
		default:
			return m
		}
	}
}

func (l *lexer) isBlank(from int) bool {
	rest := strings.TrimLeft(l.code[from:], " \t\f")

	return rest == "" || strings.IndexByte("#\r\n", rest[0]) >= 0
}

func (l *lexer) indent(m margin) {
	top := l.margins[len(l.margins)-1]

	if m.wide > top.wide && m.narrow > top.narrow && len(l.margins) < maxBlocks {
		l.margins = append(l.margins, m)
		l.emit(indent, 0)

		return
	}

	for len(l.margins) > 1 && m.wide < l.margins[len(l.margins)-1].wide {
		l.margins = l.margins[:len(l.margins)-1]
		l.emit(dedent, 0)
	}

	if m != l.margins[len(l.margins)-1] {
		l.file.fail(l.at, "the indentation matches no block")
	}
}

// line reads a logical line, which brackets and backslashes may spread over several.
func (l *lexer) line() {
	before := len(l.tokens)

	for l.at < len(l.code) && (len(l.open) > 0 || l.lineBreak(l.at) == 0) {
		l.next()
	}

	if len(l.tokens) > before {
		l.emit(newline, 0)
	}

	l.at += l.lineBreak(l.at)
}

// next reads a token, a comment or a space.
func (l *lexer) next() {
	switch c, rest := l.peek(), l.code[l.at:]; {
	case c == ' ' || c == '\t' || c == '\f' || c == '\r' || c == '\n':
		l.at++
	case c == '#':
		n := strings.IndexAny(rest, "\r\n")
		if n < 0 {
			n = len(rest)
		}

		l.file.Words = append(l.file.Words, Span{l.at, l.at + n})
		l.at += n
	case c == '\\':
		n := l.lineBreak(l.at + 1)
		if n == 0 || 1+n == len(rest) {
			l.file.fail(l.at, "a backslash continues no line")
		}

		l.at += 1 + n
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
		l.number()
	case c == '"' || c == '\'' || wordLength(rest) > 0:
		l.word()
	default:
		l.operator()
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// wordLength returns the length of the name that s starts with.
func wordLength(s string) int {
	for i, c := range s {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || i > 0 && '0' <= c && c <= '9':
		case c < utf8.RuneSelf:
			return i
		case unicode.In(c, unicode.L, unicode.Nl, unicode.Other_ID_Start):
		case i > 0 && unicode.In(c, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue):
		default:
			return i
		}
	}

	return len(s)
}

func (l *lexer) word() {
	rest := l.code[l.at:]
	word := rest[:wordLength(rest)]

	if len(word) <= 2 && len(rest) > len(word) && (rest[len(word)] == '"' || rest[len(word)] == '\'') {
		switch prefix := strings.ToLower(word); prefix {
		case "", "r", "u", "b", "f", "br", "rb", "fr", "rf":
			l.quoted(prefix)

			return
		}
	}

	switch word {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
		"elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
		"not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		l.emit(word, len(word))
	default:
		l.emit(name, len(word))
	}
}

const digits = `\d(?:_?\d)*`

var (
	anyNumber = regexp.MustCompile(`^(?i:0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|` +
		`(?:` + digits + `(?:\.(?:` + digits + `)?)?|\.` + digits + `)(?:e[-+]?` + digits + `)?j?)`)
	oldOctal = regexp.MustCompile(`^0[0_]*[1-9][\d_]*$`)
)

func (l *lexer) number() {
	rest := l.code[l.at:]
	n := len(anyNumber.FindString(rest))

	// Some keywords may touch a number, as in "1if a else 2".
	switch word := rest[n : n+wordLength(rest[n:])]; word {
	case "", "and", "else", "for", "if", "in", "is", "not", "or":
		if rest[0] != '0' || !oldOctal.MatchString(rest[:n]) && !strings.HasPrefix(rest, "0or") {
			break
		}

		fallthrough
	default:
		l.file.fail(l.at, "a number is malformed")
	}

	l.emit(number, n)
}

func (l *lexer) operator() {
	for n := min(3, len(l.code)-l.at); n > 0; n-- {
		switch text := l.code[l.at : l.at+n]; text {
		case "(", "[", "{", ")", "]", "}":
			l.bracket()

			return
		case "**=", "//=", ">>=", "<<=", "...", "**", "//", ">>", "<<", "<=", ">=", "==", "!=", "->", ":=",
			"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "@=",
			"+", "-", "*", "/", "%", "&", "|", "^", "@", "~", "<", ">", "=", ".", ",", ":", ";", "!":
			l.emit(text, n)

			return
		}
	}

	l.file.fail(l.at, "a character that Python has no use for")

	_, n := utf8.DecodeRuneInString(l.code[l.at:])
	l.at += n
}

// bracket counts the brackets. The parser sees to it that they match.
func (l *lexer) bracket() {
	if strings.IndexByte("([{", l.peek()) < 0 {
		l.open = l.open[:max(len(l.open)-1, 0)]
	} else if l.open = append(l.open, l.at); len(l.open) > maxBrackets {
		l.file.fail(l.at, tooDeep)
	}

	l.emit(l.code[l.at:l.at+1], 1)
}
