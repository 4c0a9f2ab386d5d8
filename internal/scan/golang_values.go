package scan

import (
	"go/ast"
	"regexp"
)

func (g *goCheck) value(e ast.Expr, depth int) value {
	if depth > maxTrace {
		return unknown
	}

	switch e := e.(type) {
	case *ast.BasicLit:
		return literal(e.Value)
	case *ast.ParenExpr:
		return g.value(e.X, depth+1)
	case *ast.BinaryExpr:
		return g.values(depth, e.X, e.Y)
	case *ast.CompositeLit:
		return g.values(depth, e.Elts...)
	case *ast.CallExpr:
		return g.returned(e, depth)
	case *ast.Ident:
		if v, ok := g.names[e.Name]; ok {
			return v
		}

		if v, ok := g.globals[e.Name]; ok {
			return v
		}
	}

	return unknown
}

func (g *goCheck) values(depth int, all ...ast.Expr) (v value) {
	for _, e := range all {
		v = v.with(g.value(e, depth+1))
	}

	return v
}

// formatsText matches the verbs that can print more than a number.
var formatsText = regexp.MustCompile(`%[-+# \d.\[\]*]*[svq]`)

func (g *goCheck) returned(call *ast.CallExpr, depth int) value {
	switch name := g.qualified(call.Fun); {
	case len(call.Args) == 0:
		return unknown
	case among(name, "strconv.Itoa strconv.FormatInt pq.QuoteIdentifier pq.QuoteLiteral shellescape.Quote len"):
		return value{}
	case name == "strings.Repeat",
		name == "fmt.Sprintf" && goString(call.Args[0]) != "" && !formatsText.MatchString(goString(call.Args[0])):
		return g.value(call.Args[0], depth+1)
	case among(name, "fmt.Sprintf fmt.Sprint strings.Join strings.TrimSuffix strings.TrimSpace strings.ReplaceAll append"):
		return g.values(depth, call.Args...)
	default:
		return unknown
	}
}
