package scan

import "strings"

// Tree-sitter's grammar is made for editors, and takes any indentation and line break. So the lines and blocks of
// Python are checked here, and the grammar judges each statement by itself.

// maxBlocks is CPython's limit on indentation.
const maxBlocks = 100

// suite is a block of statements.
type suite struct {
	// width and narrow are its indentation, with a tab as 8 columns and as 1. Both must agree on every comparison.
	width, narrow int

	// header is the keyword that opened it, and last that of its latest statement.
	header, last string

	// names holds the variables of the function or class that it is in.
	names map[string]value
}

type pythonCheck struct {
	analysis

	run    *run
	piece  piece
	parser *pythonParser
	suites []suite

	// opened is the suite that the line before calls for, if any.
	opened *suite

	// aliases holds the full names of what is imported or defined, and starred the modules imported whole.
	aliases map[string]string
	starred []string
}

func (r *run) analysePython(p piece) analysis {
	c := &pythonCheck{run: r, piece: p, parser: newPythonParser(), aliases: map[string]string{}}
	defer c.parser.parser.Close()

	lexer := pythonLexer{analysis: &c.analysis, text: p.text, flat: []byte(p.text)}
	c.suites = []suite{{names: map[string]value{}}}

	for i, line := range lexer.lines() {
		if i == 0 && (p.indented || p.fragment) {
			c.suites[0].width, c.suites[0].narrow = widths(line.indent)
		}

		c.indent(line)
		c.statement(string(lexer.flat[line.from:line.to])+line.unclosed, line.from)
	}

	end := len(strings.TrimRight(p.text, " \t\r\n"))
	if c.opened != nil {
		c.fail(python, end, "an indented block is missing")
	}

	for len(c.suites) > 0 {
		c.close(end)
	}

	return c.analysis
}

func widths(indent string) (width, narrow int) {
	for _, c := range indent[strings.LastIndexByte(indent, '\f')+1:] {
		if narrow++; c == '\t' {
			width |= 7
		}

		width++
	}

	return width, narrow
}

func (c *pythonCheck) top() *suite { return &c.suites[len(c.suites)-1] }

// indent opens and closes suites as a line's indentation says.
func (c *pythonCheck) indent(line logicalLine) {
	width, narrow := widths(line.indent)
	opened := c.opened
	c.opened = nil

	if opened != nil {
		if width > c.top().width && narrow > c.top().narrow && len(c.suites) < maxBlocks {
			opened.width, opened.narrow = width, narrow
			c.suites = append(c.suites, *opened)

			return
		}

		c.fail(python, line.from, "an indented block is missing")
	}

	for len(c.suites) > 1 && width < c.top().width {
		c.close(line.from)
	}

	if width != c.top().width || narrow != c.top().narrow {
		c.fail(python, line.from, "the indentation matches no block")
	}
}

func (c *pythonCheck) close(at int) {
	c.follow("", at)
	c.suites = c.suites[:len(c.suites)-1]
}

// follow checks that a statement may come after the one before it.
func (c *pythonCheck) follow(keyword string, at int) {
	last, fits := c.top().last, true

	switch {
	case last == "@":
		fits = among(keyword, "@ def class")
	case last == "try":
		fits = among(keyword, "except finally")
	case keyword == "elif":
		fits = among(last, "if elif")
	case keyword == "else":
		fits = among(last, "if elif for while except")
	case keyword == "except":
		fits = last == "except"
	case keyword == "finally":
		fits = among(last, "except except-else")
	case keyword != "":
		fits = (keyword == "case") == (c.top().header == "match")
	}

	if !fits {
		c.fail(python, at, "a clause is missing or out of place")
	}

	if c.top().last = keyword; last == "except" && keyword == "else" {
		c.top().last = "except-else"
	}
}

// keyword returns the word that makes a line a clause, and "simple" for other lines.
func (c *pythonCheck) keyword(code string) string {
	if strings.HasPrefix(code, "@") {
		return "@"
	}

	if rest, ok := strings.CutPrefix(code, "async "); ok {
		code = strings.TrimSpace(rest)
	}

	end := 0
	for end < len(code) && isWordByte(code[end]) {
		end++
	}

	switch word, opens := code[:end], strings.HasSuffix(code, ":"); {
	case among(word, "if elif else for while try except finally with def class"),
		word == "match" && opens, word == "case" && (opens || c.top().header == "match"):
		return word
	default:
		return "simple"
	}
}

// frame returns what must stand around a clause to make it a whole statement.
func frame(keyword string, opens bool) (before, after string) {
	if opens {
		after = " pass"
	}

	switch keyword {
	case "elif", "else":
		before = "if _: pass\n"
	case "except", "finally":
		before = "try: pass\n"
	case "case":
		before = "match _:\n "
	case "try":
		after += "\nfinally: pass"
	case "match":
		after = "\n case _: pass"
	case "@":
		after = "\nclass _: pass"
	}

	return before, after + "\n"
}

func (c *pythonCheck) statement(code string, at int) {
	keyword := c.keyword(code)
	c.follow(keyword, at)

	opens := keyword != "simple" && strings.HasSuffix(code, ":")
	if opens {
		c.opened = &suite{header: keyword, names: c.top().names}

		if among(keyword, "def class") {
			c.opened.names = map[string]value{}
		}
	}

	before, after := frame(keyword, opens)

	// In a fragment, a line may be some arguments of a call that starts above it.
	if c.piece.fragment && looseArguments.MatchString(code) {
		before, after = "_(", ")\n"
	}

	nodes := c.parser.parse(before+code+after, at-len(before))
	if nodes == nil || nodes[0].broken {
		c.fail(python, max(firstError(nodes), at), "not valid Python")
	}

	for _, n := range nodes {
		if n.named {
			if !wellFormed(n) {
				c.fail(python, max(n.at, at), "not valid Python 3")
			}

			c.visit(n)
		} else if n.kind == "<>" {
			c.fail(python, n.at, "not valid Python 3")
		}
	}
}

func firstError(nodes []*node) int {
	for _, n := range nodes {
		if n.kind == "ERROR" {
			return n.at
		}
	}

	return 0
}
