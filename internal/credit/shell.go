package credit

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// longestWord is in characters.
	longestWord = 96

	// longestScript, in bytes, bounds the depth of the parser's recursion.
	longestScript = 64 << 10
)

func verb(word string) string     { return "verb " + plain(word) }
func argument(word string) string { return "arg " + plain(word) }

func plain(word string) string { return strings.ToLower(fmt.Sprintf("%.*s", longestWord, word)) }

// wordTokens takes words for one simple command.
func wordTokens(words []string) []string {
	tokens := make([]string, len(words))

	for i, word := range words {
		if tokens[i] = argument(word); i == 0 {
			tokens[i] = verb(word)
		}
	}

	return tokens
}

// scriptTokens walks a script's syntax tree in pre-order. What does not parse is taken word by word.
func scriptTokens(script string) []string {
	if len(script) > longestScript {
		return wordTokens(strings.Fields(script[:longestScript]))
	}

	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return wordTokens(strings.Fields(script))
	}

	tokens, verbs := []string{}, map[*syntax.Word]bool{}

	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				verbs[node.Args[0]] = true
			}
		case *syntax.DeclClause:
			tokens = append(tokens, verb(node.Variant.Value))
		case *syntax.Word:
			if word := unquoted(node.Parts, false); verbs[node] {
				tokens = append(tokens, verb(word))
			} else {
				tokens = append(tokens, argument(word))
			}
		default:
			if token := control(node); token != "" {
				tokens = append(tokens, token)
			}
		}

		return true
	})

	return tokens
}

// control returns the token of a node that is no word, or nothing if it needs none.
func control(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.BinaryCmd:
		return node.Op.String()
	case *syntax.Redirect:
		return node.Op.String()
	case *syntax.BinaryTest:
		return node.Op.String()
	case *syntax.UnaryTest:
		return node.Op.String()
	case *syntax.Stmt:
		return marked(node.Negated, "!") + marked(node.Background, "&")
	case *syntax.Assign:
		if node.Name == nil {
			return ""
		}

		return plain(node.Name.Value) + "="
	case *syntax.WhileClause:
		return "WhileClause" + marked(node.Until, "!")
	case syntax.Command, *syntax.CmdSubst, *syntax.ProcSubst:
		return strings.TrimPrefix(fmt.Sprintf("%T", node), "*syntax.")
	default:
		return ""
	}
}

func marked(condition bool, mark string) string {
	if condition {
		return mark
	}

	return ""
}

// unquoted spells a word without its quotes. What it substitutes is only marked, as the walk goes on into that.
func unquoted(parts []syntax.WordPart, quoted bool) string {
	var word strings.Builder

	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(unescaped(part.Value, quoted))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquoted(part.Parts, true))
		case *syntax.ParamExp:
			if word.WriteByte('$'); part.Param != nil {
				word.WriteString(part.Param.Value)
			}
		default:
			word.WriteString("$()")
		}
	}

	return word.String()
}

// unescaped removes the backslashes that quote a character. Between double quotes, only a few can be quoted so.
func unescaped(text string, quoted bool) string {
	var out strings.Builder

	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}

		out.WriteByte(text[i])
	}

	return out.String()
}
