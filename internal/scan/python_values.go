package scan

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/internal/pysyntax"
)

func (c *pythonCheck) imports(n *node) {
	module, starred := strings.CutSuffix(n.Text, "*")
	if !starred {
		c.aliases[n.Parts[0].Text] = n.Text

		return
	}

	for full := range strings.FieldsSeq(watchedCalls) {
		if name, ok := strings.CutPrefix(full, module); ok {
			c.aliases[name] = full
		}
	}
}

// qualified returns a name such as os.system, however it was imported. What is no name stands as "?".
func (c *pythonCheck) qualified(n *node) string {
	const mostParts, longest = 4, 200

	attributes := ""

	for i := 0; i < mostParts && n.Is(pysyntax.Attribute); i, n = i+1, n.Part(0) {
		attributes = "." + n.Text + attributes
	}

	root := "?"

	switch {
	case n.Is(pysyntax.Call) && n.Parts[0].Text == "__import__":
		root = content(n.Part(1))
	case n.Is(pysyntax.Name):
		if root = c.aliases[n.Text]; root == "" || len(root) > longest {
			root = n.Text
		}
	}

	// To Python, ｅｖａｌ is eval.
	return norm.NFKC.String(root + attributes)
}

// assign notes that a target gets a value, or if it updates, some more.
func (c *pythonCheck) assign(target, source *node, updates bool) {
	switch target.Kind {
	case pysyntax.Attribute:
		if target.Text != "ssl" {
			c.setting(target, source)
		}
	case pysyntax.Name:
		c.bind(target, source, updates)
	case pysyntax.Sequence, pysyntax.Starred:
		for _, part := range target.Parts {
			c.assign(part, nil, false)
		}
	}
}

func (c *pythonCheck) bind(target, source *node, updates bool) {
	v := c.value(source)

	if updates {
		v = v.with(c.value(target))
	} else if c.clause != "" && !among(c.clause, "def class with") {
		// Under a condition or in a loop, the earlier value may remain.
		v = v.with(c.scope()[target.Text])
	}

	c.scope()[target.Text] = v

	if name := c.qualified(source); among(name, watchedCalls) {
		c.aliases[target.Text] = name
	}

	// In a fragment, an assignment without spaces may be an argument of a call that starts above it.
	if c.fragment && source != nil && source.At == target.At+len(target.Text+"=") {
		if source.Is(pysyntax.Sequence) {
			source = source.Part(0)
		}

		c.setting(target, source)
	}
}

func (c *pythonCheck) value(n *node) value {
	steps := maxTrace

	return c.trace(n, &steps)
}

// trace follows an expression for as many steps as are left.
func (c *pythonCheck) trace(n *node, steps *int) (v value) {
	if *steps--; n == nil || *steps < 0 {
		return unknown
	}

	sources := n.Parts

	switch n.Kind {
	case pysyntax.Literal:
		return literal(n.Text)
	case pysyntax.Name:
		return c.variable(n.Text)
	case pysyntax.Comprehension:
		sources = n.Parts[len(n.Parts)-1:]
	case pysyntax.Conditional:
		sources = []*node{n.Part(0), n.Part(2)}
	case pysyntax.Call:
		sources = c.returned(n)
	case pysyntax.Binary:
		// Repeating a constant, as in "?" * n, adds no text of another's.
		if n.Text == "*" {
			sources = n.Parts[:1]
		}
	case pysyntax.Constant, pysyntax.String, pysyntax.Sequence, pysyntax.Keyword:
	default:
		return unknown
	}

	for _, source := range sources {
		if v = v.with(c.trace(source, steps)); *steps < 0 {
			break
		}
	}

	return v
}

func (c *pythonCheck) variable(name string) value {
	for _, scope := range slices.Backward(c.scopes) {
		if v, ok := scope[name]; ok {
			return v
		}
	}

	return unknown
}

// returned returns the expressions whose text can be in the result of a call. Nil among them stands for any text.
func (c *pythonCheck) returned(call *node) []*node {
	function, arguments := call.Parts[0], call.Parts[1:]

	switch name := c.qualified(function); {
	case among(name, "int float len shlex.quote shlex.join pipes.quote"), strings.HasSuffix(name, "sql.Identifier"),
		strings.HasSuffix(name, "sql.Literal"):
		return nil
	case among(name, "str text sqlalchemy.text sqlalchemy.sql.text textwrap.dedent"):
		return arguments
	case function.Is(pysyntax.Attribute) && among(function.Text, "format join strip lstrip rstrip replace"):
		return append([]*node{function.Part(0)}, arguments...)
	default:
		return []*node{nil}
	}
}
