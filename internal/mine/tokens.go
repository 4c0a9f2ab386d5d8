package mine

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	wordToken tokenKind = iota
	nameToken           // in quotes
	signToken
	textToken
	numberToken
)

// token is a piece of SQL.
type token struct {
	kind tokenKind
	text string

	// start is its offset, and spaced says that white space or a comment comes before it.
	start  int
	spaced bool
}

func (t token) end() int        { return t.start + len(t.text) }
func (t token) isLiteral() bool { return t.kind >= textToken }

// is reports whether the token is one of some keywords or signs.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if strings.EqualFold(t.text, text) {
			return true
		}
	}

	return false
}

var (
	sqlSpace  = regexp.MustCompile(`^(\s+|--[^\r\n]*|/\*(?s:.*?)\*/)`)
	sqlDollar = regexp.MustCompile(`^\$([A-Za-z_]\w*)?\$`)

	// sqlTokens is tried in order. It leaves out parameters, and the signs that start a comment in only some dialects.
	sqlTokens = []struct {
		kind tokenKind
		form *regexp.Regexp
	}{
		{wordToken, regexp.MustCompile(`^[\pL_][\pL\d_$]*`)},
		{textToken, regexp.MustCompile(`^'([^']|'')*'`)},
		{nameToken, regexp.MustCompile(`^("([^"]|"")*"|` + "`([^`]|``)*`" + `|\[[\pL_][\pL\d_ ]*\])`)},
		{numberToken, regexp.MustCompile(`^(0[xX][\da-fA-F]+|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)`)},
		{signToken, regexp.MustCompile(`^(::|<>|[<>!]=|\|\||->>?|[-+*/%=<>(),.;~&|^\[\]])`)},
	}
)

// tokenize splits SQL, without its comments. It returns nil for what is broken, has parameters already, or would be
// split otherwise in another dialect.
func tokenize(sql string) (tokens []token) {
	for at, spaced := 0, false; at < len(sql); {
		if space := sqlSpace.FindString(sql[at:]); space != "" {
			if strings.HasPrefix(space, "/*") && strings.Contains(space[2:], "/*") {
				return nil
			}

			at, spaced = at+len(space), true

			continue
		}

		t := firstToken(sql[at:])
		t.start, t.spaced = at, spaced

		// A string with a prefix, such as E'…', and a number that runs into a word, mean what the dialect says.
		touches := len(tokens) > 0 && !spaced && t.kind != signToken && tokens[len(tokens)-1].kind != signToken
		if t.text == "" || touches || t.kind != signToken && strings.Contains(t.text, `\`+t.text[:1]) {
			return nil
		}

		tokens, at, spaced = append(tokens, t), t.end(), false
	}

	return tokens
}

func firstToken(sql string) token {
	if tag := sqlDollar.FindString(sql); tag != "" {
		if body, _, closed := strings.Cut(sql[len(tag):], tag); closed {
			return token{kind: textToken, text: tag + body + tag}
		}
	}

	for _, sort := range sqlTokens {
		if text := sort.form.FindString(sql); text != "" && !strings.HasPrefix(sql, "/*") {
			return token{kind: sort.kind, text: text}
		}
	}

	return token{}
}
