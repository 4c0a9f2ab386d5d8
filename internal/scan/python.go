package scan

import "github.com/rowmill/rowmill/internal/pysyntax"

type node = pysyntax.Node

type pythonCheck struct {
	analysis

	run      *run
	fragment bool

	// clause is the keyword of the innermost block.
	clause string

	// scopes holds the variables of the module, and of each function and class around the node.
	scopes []map[string]value

	// aliases holds the full names of what is imported or defined.
	aliases map[string]string
}

func (r *run) analysePython(p piece) analysis {
	c := &pythonCheck{run: r, fragment: p.fragment, scopes: []map[string]value{{}}, aliases: map[string]string{}}
	file := pysyntax.Parse(p.text, p.snippet || p.fragment)

	if file.Mistake != nil {
		c.fail(python, file.Mistake.At, file.Mistake.Reason)
	}

	for _, word := range file.Words {
		c.words = append(c.words, span{word.From, word.To})
	}

	for _, statement := range file.Statements {
		c.code = c.code || len(statement.Parts) > 0 && !statement.Is(pysyntax.String)
		c.walk(statement)
	}

	return c.analysis
}

func (c *pythonCheck) walk(n *node) {
	switch n.Kind {
	case pysyntax.Clause:
		c.block(n)

		return
	case pysyntax.Import:
		c.imports(n)

		return
	case pysyntax.Name, pysyntax.Attribute:
		c.mention(n)
	case pysyntax.Call:
		c.call(n)
	case pysyntax.Raise:
		c.skip(n.Part(0))
	}

	for _, part := range n.Parts {
		c.walk(part)
	}

	// What is assigned was worked out with the variables as they were.
	switch n.Kind {
	case pysyntax.Assign, pysyntax.Update:
		for _, target := range n.Parts[:len(n.Parts)-1] {
			c.assign(target, n.Part(-1), n.Kind == pysyntax.Update)
		}
	case pysyntax.Parameter:
		c.scope()[n.Text] = unknown
	}
}

func (c *pythonCheck) block(n *node) {
	outer, scopes := c.clause, len(c.scopes)

	if defined := n.Part(0); defined.Is(pysyntax.Definition) && outer != "class" {
		c.aliases[defined.Text] = "?." + defined.Text
	}

	if c.clause = n.Text; among(n.Text, "def class lambda") {
		c.scopes = append(c.scopes, map[string]value{})
	}

	for _, part := range n.Parts {
		c.walk(part)
	}

	c.clause, c.scopes = outer, c.scopes[:scopes]
}

func (c *pythonCheck) scope() map[string]value { return c.scopes[len(c.scopes)-1] }
