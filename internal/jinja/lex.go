package jinja

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenText
	tokenName
	tokenString
	tokenNumber
	tokenSymbol // an operator, a bracket, or one of {{ }} {% %}
)

type token struct {
	kind  tokenKind
	text  string
	value Value // of a number
	line  int
}

const space = `[\s\v\x1c-\x1f\x85\p{Z}]`

var (
	rawStart     = regexp.MustCompile(`^\{%[-+]?` + space + `*raw` + space + `*(-%\}` + space + `*|%\})`)
	rawEnd       = regexp.MustCompile(`\{%[-+]?` + space + `*endraw` + space + `*[-+]?%\}`)
	tagStart     = regexp.MustCompile(`\{[{%#]`)
	floatLiteral = regexp.MustCompile(`^(?i)\d(_?\d)*((\.\d(_?\d)*)?e[-+]?\d(_?\d)*|\.\d(_?\d)*)`)
	intLiteral   = regexp.MustCompile(`^(?i)(0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
	symbol       = regexp.MustCompile(`^(//|\*\*|[=!<>]=|[-+/*%~\[\](){}<>=.:|,;])`)
)

type lexer struct {
	source string
	at     int
	line   int
	tokens []token
}

// lex splits a template into tokens, without its comments and the white space that its tags remove.
func lex(source string) []token {
	if !utf8.ValidString(source) {
		fail("the template is not UTF-8")
	}

	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	l := lexer{source: strings.TrimSuffix(source, "\n"), line: 1}

	for {
		found := tagStart.FindStringIndex(l.rest())
		if found == nil {
			break
		}
		l.textBeforeTag(found[0])
		l.tag()
	}

	l.emit(tokenText, l.rest(), len(l.rest()))
	l.emit(tokenEnd, "", 0)

	return l.tokens
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) skip(length int) {
	l.line += strings.Count(l.rest()[:length], "\n")
	l.at += length
}

func (l *lexer) skipSpace() {
	l.skip(len(l.rest()) - len(strings.TrimLeftFunc(l.rest(), IsSpace)))
}

func (l *lexer) emit(kind tokenKind, text string, length int) {
	if kind != tokenText || text != "" {
		l.tokens = append(l.tokens, token{kind: kind, text: text, line: l.line})
	}
	l.skip(length)
}

// textBeforeTag emits text, less what the tag after it strips.
func (l *lexer) textBeforeTag(length int) {
	text, tag := l.rest()[:length], l.rest()[length:]

	switch {
	case strings.HasPrefix(tag[2:], "-"):
		text = strings.TrimRightFunc(text, IsSpace)
	case !strings.HasPrefix(tag[2:], "+") && tag[1] != '{':
		lineStart := strings.LastIndexByte(text, '\n') + 1
		beginsLine := lineStart > 0 || l.at == 0 || l.source[l.at-1] == '\n'
		if beginsLine && strings.TrimLeftFunc(text[lineStart:], IsSpace) == "" {
			text = text[:lineStart]
		}
	}

	l.emit(tokenText, text, length)
}

// afterTag skips what a tag strips, given the character before its closing delimiter.
func (l *lexer) afterTag(sign byte, isBlock bool) {
	switch {
	case sign == '-':
		l.skipSpace()
	case sign != '+' && isBlock && strings.HasPrefix(l.rest(), "\n"):
		l.skip(1)
	}
}

func (l *lexer) tag() {
	if start := rawStart.FindString(l.rest()); start != "" {
		l.skip(len(start))
		l.raw()

		return
	}

	opening := l.rest()[:2]
	l.skip(2)
	if strings.HasPrefix(l.rest(), "-") || strings.HasPrefix(l.rest(), "+") {
		l.skip(1)
	}

	switch opening {
	case "{#":
		l.comment()
	case "{%":
		l.code(opening, "%}")
	default:
		l.code(opening, "}}")
	}
}

func (l *lexer) raw() {
	end := rawEnd.FindStringIndex(l.rest())
	if end == nil {
		failAt(l.line, "raw has no endraw")
	}

	l.textBeforeTag(end[0])
	l.skip(end[1] - end[0])
	l.afterTag(l.source[l.at-3], true)
}

func (l *lexer) comment() {
	text, _, closed := strings.Cut(l.rest(), "#}")
	if !closed {
		failAt(l.line, "the comment has no end")
	}

	l.skip(len(text) + 2)
	l.afterTag((" " + text)[len(text)], true)
}

// code emits the tokens of a tag. Within brackets, nothing closes it.
func (l *lexer) code(opening, closing string) {
	l.emit(tokenSymbol, opening, 0)
	isBlock, brackets := opening == "{%", 0

	for l.skipSpace(); l.rest() != ""; l.skipSpace() {
		rest, sign := l.rest(), l.rest()[0]
		if sign == '-' || sign == '+' && isBlock {
			rest = rest[1:]
		}

		if brackets == 0 && strings.HasPrefix(rest, closing) {
			l.emit(tokenSymbol, closing, len(l.rest())-len(rest)+2)
			l.afterTag(sign, isBlock)

			return
		}

		switch l.word(); sign {
		case '(', '[', '{':
			brackets++
		case ')', ']', '}':
			brackets--
		}
	}
}

func (l *lexer) word() {
	rest := l.rest()

	switch first, _ := utf8.DecodeRuneInString(rest); {
	case '0' <= first && first <= '9':
		l.number()
	case first == '_' || unicode.IsLetter(first):
		length := len(rest) - len(strings.TrimLeftFunc(rest, isNamePart))
		l.emit(tokenName, rest[:length], length)
	case first == '"' || first == '\'':
		l.quoted()
	default:
		text := symbol.FindString(rest[:min(2, len(rest))])
		if text == "" {
			failAt(l.line, "unexpected character %q", first)
		}
		l.emit(tokenSymbol, text, len(text))
	}
}

func isNamePart(c rune) bool {
	return c == '_' || unicode.In(c, unicode.L, unicode.Nd, unicode.Mn, unicode.Mc)
}

func (l *lexer) number() {
	var value Value

	text := floatLiteral.FindString(l.rest())
	if text != "" && l.source[l.at-1] != '.' {
		f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64) // too large is infinite, as in Python
		value = float(f)
	} else {
		if text = intLiteral.FindString(l.rest()); len(text) > maxDigits {
			failAt(l.line, "the integer is too long")
		}
		n, _ := new(big.Int).SetString(text, 0)
		value = bigInt(n)
	}

	l.emit(tokenNumber, text, len(text))
	l.tokens[len(l.tokens)-1].value = value
}

func (l *lexer) quoted() {
	var text []byte

	for rest := l.rest()[1:]; rest != ""; {
		switch {
		case rest[0] == l.rest()[0]:
			l.emit(tokenString, string(text), len(l.rest())-len(rest)+1)
			return
		case rest[0] == '\\' && len(rest) > 1:
			meant, length := l.escape(rest[1:])
			text, rest = append(text, meant...), rest[1+length:]
		default:
			text, rest = append(text, rest[0]), rest[1:]
		}
	}

	failAt(l.line, "the string has no end")
}

// escape reads what follows a backslash, as Python's unicode-escape codec does.
func (l *lexer) escape(s string) (meant string, length int) {
	if i := strings.IndexByte(`\'"abfnrtv`, s[0]); i >= 0 {
		return "\\'\"\a\b\f\n\r\t\v"[i : i+1], 1
	}

	switch c, size := utf8.DecodeRuneInString(s); {
	case c == '\n':
		return "", 1
	case c == 'N':
		failAt(l.line, `the escape \N is not supported`)
	case '0' <= c && c <= '7':
		length = min(3, len(s)-len(strings.TrimLeft(s, "01234567")))
		code, _ := strconv.ParseUint(s[:length], 8, 32)

		return string(rune(code)), length
	case c == 'x' || c == 'u' || c == 'U':
		length = 1 + 2<<strings.IndexRune("xuU", c)
		code, err := strconv.ParseUint(s[1:min(length, len(s))], 16, 31)
		if err != nil || length > len(s) || !utf8.ValidRune(rune(code)) {
			failAt(l.line, `the escape \%c names no character`, c)
		}

		return string(rune(code)), length
	case c >= utf8.RuneSelf: // Jinja has made an escape of it, whose backslash this one escapes
		return codeEscape(c), size
	}

	return `\`, 0
}

// codeEscape spells a character by its number, as Python does.
func codeEscape(c rune) string {
	switch {
	case c <= 0xff:
		return fmt.Sprintf(`\x%02x`, c)
	case c <= 0xffff:
		return fmt.Sprintf(`\u%04x`, c)
	}

	return fmt.Sprintf(`\U%08x`, c)
}
