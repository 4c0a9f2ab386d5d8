package scan

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
)

func analyseGo(p piece) analysis {
	g := &goCheck{imports: map[string]string{}, names: map[string]value{}, testers: map[string]bool{}}
	g.tokenize(p.text)

	file := g.parse(p)

	for _, spec := range file.Imports {
		if path := strings.Trim(spec.Path.Value, "\"`"); spec.Name != nil {
			g.imports[spec.Name.Name] = baseName(path)
		}
	}

	// A constant may be declared below its use.
	for _, declaration := range file.Decls {
		if general, ok := declaration.(*ast.GenDecl); ok {
			for _, spec := range general.Specs {
				g.declare(spec)
			}
		}
	}

	g.globals = g.names

	for _, declaration := range file.Decls {
		g.names = map[string]value{}
		ast.PreorderStack(declaration, nil, g.visit)
	}

	return g.analysis
}

// tokenize notes the places of strings and comments, and whether there is any code.
func (g *goCheck) tokenize(text string) {
	var s scanner.Scanner

	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, []byte(text), nil, scanner.ScanComments)

	for at, kind, word := s.Scan(); kind != token.EOF; at, kind, word = s.Scan() {
		if kind == token.STRING || kind == token.COMMENT {
			g.words = append(g.words, span{file.Offset(at), file.Offset(at) + len(word)})
		} else if !kind.IsLiteral() && kind != token.SEMICOLON && kind != token.PACKAGE {
			g.code = true
		}
	}
}

// parse reads a piece as a file, else as declarations or statements, and keeps the reading that gets furthest.
func (g *goCheck) parse(p piece) (best *ast.File) {
	const function = "package p;func _(){"

	frames := [][2]string{{"", ""}, {"package p;", ""}, {function, "\n}"}}

	switch {
	case p.file:
		frames = frames[:1]
	case p.fragment:
		// It may be the fields of a literal, or start by closing blocks.
		frames = append(frames, [2]string{function + "_=T{", "}}"}, [2]string{function + "{{{", "\n}"})
	}

	furthest := 0

	for _, frame := range frames {
		file, err := parser.ParseFile(token.NewFileSet(), "", frame[0]+p.text+frame[1],
			parser.SkipObjectResolution|parser.AllErrors)

		mistakes, _ := errors.AsType[scanner.ErrorList](err)
		if len(mistakes) == 0 && frame[1] != "" && len(file.Decls) > 1 && !p.fragment {
			continue // It closes the function that was put around it.
		}

		if len(mistakes) == 0 {
			g.shift = len(frame[0])

			return file
		}

		if at := mistakes[0].Pos.Offset - len(frame[0]); best == nil || at > furthest || best.Decls == nil {
			best, furthest, g.shift = file, at, len(frame[0])
		}
	}

	g.fail(golang, furthest, "not valid Go")

	return best
}

type goCheck struct {
	analysis

	// shift is the length of what was put before the piece.
	shift int

	imports        map[string]string
	globals, names map[string]value

	// testers says of parameters whether they are of the testing package.
	testers map[string]bool
}

func (g *goCheck) report(broken rule, at ast.Node) { g.flag(broken, max(int(at.Pos())-1-g.shift, 0)) }

func (g *goCheck) visit(node ast.Node, stack []ast.Node) bool {
	switch n := node.(type) {
	case *ast.Field:
		for _, name := range n.Names {
			g.names[name.Name], g.testers[name.Name] = unknown, strings.HasPrefix(g.qualified(n.Type), "testing.")
		}
	case *ast.ValueSpec:
		g.declare(n)
	case *ast.AssignStmt:
		g.assign(n)
	case *ast.RangeStmt:
		if name, ok := n.Value.(*ast.Ident); ok {
			g.names[name.Name] = g.value(n.X, 0)
		}
	case *ast.KeyValueExpr:
		g.setting(n.Key, n.Value)
	case *ast.CallExpr:
		g.call(n, stack)
	}

	return true
}

func (g *goCheck) declare(spec ast.Spec) {
	if values, ok := spec.(*ast.ValueSpec); ok {
		for i, name := range values.Names {
			if i < len(values.Values) {
				g.names[name.Name] = g.value(values.Values[i], 0)
			} else {
				g.names[name.Name] = value{varies: values.Values != nil || g.globals == nil && values.Type != nil}
			}
		}
	}
}

func (g *goCheck) assign(n *ast.AssignStmt) {
	for i, target := range n.Lhs {
		v := unknown

		if len(n.Rhs) == len(n.Lhs) {
			g.setting(target, n.Rhs[i])
			v = g.value(n.Rhs[i], 0)
		}

		if name, ok := target.(*ast.Ident); ok {
			if n.Tok != token.DEFINE {
				v = v.with(g.value(name, 0))
			}

			g.names[name.Name] = v
		}
	}
}

func (g *goCheck) setting(field, to ast.Expr) {
	if selector, ok := field.(*ast.SelectorExpr); ok {
		field = selector.Sel
	}

	if g.qualified(field) == "InsecureSkipVerify" && g.qualified(to) == "true" {
		g.report(uncheckedTLS, field)
	}
}

// qualified returns a name such as exec.Command, whatever the package was imported as.
func (g *goCheck) qualified(e ast.Expr) string {
	if star, ok := e.(*ast.StarExpr); ok {
		e = star.X
	}

	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		owner, ok := e.X.(*ast.Ident)
		if !ok {
			return "." + e.Sel.Name
		}

		if path, ok := g.imports[owner.Name]; ok {
			return path + "." + e.Sel.Name
		}

		return owner.Name + "." + e.Sel.Name
	default:
		return ""
	}
}

func (g *goCheck) call(n *ast.CallExpr, stack []ast.Node) {
	name := g.qualified(n.Fun)
	owner, method, _ := strings.Cut(name, ".")

	switch {
	case among(name, "exec.Command exec.CommandContext"):
		for i := 0; i+2 < len(n.Args); i++ {
			if isShell(goString(n.Args[i])) && takesScript(goString(n.Args[i+1])) && g.value(n.Args[i+2], 0).varies {
				g.report(shellInjection, n)
			}
		}
	case among(strings.TrimSuffix(method, "Context"), "Query QueryRow Queryx QueryRowx Exec MustExec Prepare Raw"),
		among(method, "Select Get"):
		// The query comes first, or after a context or a destination.
		for _, argument := range n.Args[:min(len(n.Args), 2)] {
			if g.value(argument, 0).injectsSQL() {
				g.report(sqlInjection, n)

				break
			}
		}
	case among(method, "Skip Skipf SkipNow"):
		if isTester, declared := g.testers[owner]; isTester || !declared && among(owner, "t b tb") {
			g.report(skipRule(inBranch(stack)), n)
		}
	}
}

// inBranch reports whether the statement of a call is directly under a condition.
func inBranch(stack []ast.Node) bool {
	for _, node := range stack[max(len(stack)-3, 0):] {
		switch node.(type) {
		case *ast.IfStmt, *ast.CaseClause:
			return true
		}
	}

	return false
}

func goString(e ast.Expr) string {
	if constant, ok := e.(*ast.BasicLit); ok {
		return strings.Trim(constant.Value, "\"`")
	}

	return ""
}
