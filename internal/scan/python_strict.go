package scan

import (
	"regexp"
	"slices"
	"strings"
)

const keywords = `False None True and as assert async await break class continue def del elif else except finally for
	from global if import in is lambda nonlocal not or pass raise return try while with yield`

var oldNumber = regexp.MustCompile(`^0[0_]*[1-9][\d_]*$|[lL_]$`)

// wellFormed rejects what the grammar takes and CPython does not: Python 2, and rules that an editor can do without.
func wellFormed(n *node) bool {
	switch n.kind {
	case "print_statement":
		return n.first().is("chevron")
	case "exec_statement":
		return false
	case "identifier":
		return !among(n.text, keywords)
	case "integer":
		return !oldNumber.MatchString(n.text)
	case "except_clause", "raise_statement":
		return !hasComma(n) && !n.first().is("expression_list")
	case "for_in_clause":
		return !hasComma(n)
	case "import_statement", "import_from_statement":
		return !strings.HasSuffix(n.text, ",")
	case "argument_list":
		return argumentsInOrder(n.parts()) && (n.first() != nil || !hasComma(n))
	case "parameters", "lambda_parameters":
		return parametersInOrder(n.parts())
	case "delete_statement":
		return isTarget(n.first())
	case "augmented_assignment":
		return !n.child("left").is("pattern_list list_pattern") && !n.child("right").is("assignment augmented_assignment")
	case "named_expression":
		return !n.parent.is("expression_statement assignment keyword_argument return_statement")
	case "as_pattern":
		return isAllowedAs(n)
	case "concatenated_string":
		return !slices.ContainsFunc(n.parts(), func(s *node) bool { return isBytes(s) != isBytes(n.children[0]) })
	case "module", "block":
		return isSeparated(n)
	default:
		return true
	}
}

func hasComma(n *node) bool {
	return slices.ContainsFunc(n.children, func(c *node) bool { return c.kind == "," })
}

func isBytes(s *node) bool {
	return len(s.children) > 0 && strings.ContainsAny(s.children[0].text, "bB")
}

func isTarget(n *node) bool {
	return n.is("identifier attribute subscript tuple list expression_list parenthesized_expression list_splat")
}

// isAllowedAs reports whether "as" is where it may be. The grammar makes an expression of it.
func isAllowedAs(n *node) bool {
	for range maxTrace {
		if n = n.parent; !n.is("parenthesized_expression tuple conditional_expression boolean_operator not_operator lambda") {
			break
		}
	}

	return n.is("with_item except_clause case_pattern")
}

// isSeparated reports whether a line's statements have semicolons between them.
func isSeparated(n *node) bool {
	for i := 1; i < len(n.children); i++ {
		if n.children[i].named && n.children[i-1].named {
			return false
		}
	}

	return true
}

func argumentsInOrder(arguments []*node) bool {
	named, spread := false, false

	for _, a := range arguments {
		switch a.kind {
		case "keyword_argument":
			named = true
		case "dictionary_splat":
			spread = true
		default:
			if spread || named && a.kind != "list_splat" {
				return false
			}
		}
	}

	return true
}

func parametersInOrder(parameters []*node) bool {
	defaults, starred := false, false

	for i, p := range parameters {
		switch last := i == len(parameters)-1; {
		case p.is("tuple_pattern"):
			return false
		case strings.HasPrefix(p.text, "**"):
			return last
		case strings.HasPrefix(p.text, "*"):
			if starred || p.text == "*" && last {
				return false
			}

			starred = true
		case p.is("default_parameter typed_default_parameter"):
			defaults = true
		case defaults && !starred && p.text != "/":
			return false
		}
	}

	return true
}
