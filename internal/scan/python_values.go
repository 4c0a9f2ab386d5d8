package scan

import (
	"slices"
	"strings"
)

func (c *pythonCheck) imports(n *node) {
	module := n.child("module_name").source()
	if module != "" {
		module += "."
	}

	for _, part := range n.parts() {
		switch {
		case part.is("wildcard_import"):
			if among(module, "os. subprocess. pickle. yaml.") && !slices.Contains(c.starred, module) {
				c.starred = append(c.starred, module)
			}
		case part.is("aliased_import"):
			c.aliases[part.child("alias").source()] = module + part.child("name").source()
		case part.field == "name":
			c.aliases[part.text] = module + part.text
		}
	}
}

// qualified returns a name such as os.system, however it was imported. What is no name stands as "?".
func (c *pythonCheck) qualified(n *node, depth int) string {
	const longest = 4

	switch {
	case n == nil || depth > longest:
	case n.kind == "attribute":
		return c.qualified(n.child("object"), depth+1) + "." + n.child("attribute").source()
	case n.kind == "call" && n.child("function").source() == "__import__":
		return content(n.child("arguments").first())
	case n.kind == "identifier":
		if full, ok := c.aliases[n.text]; ok {
			return full
		}

		for _, module := range c.starred {
			if among(module+n.text, shellCalls+" "+spawnCalls+" "+loadCalls+" yaml.load") {
				return module + n.text
			}
		}

		return n.text
	}

	return "?"
}

func (c *pythonCheck) define(n *node) {
	if name := n.child("name").source(); c.top().header != "class" {
		c.aliases[name] = "?." + name
	}

	if c.opened == nil {
		return
	}

	for _, parameter := range n.child("parameters").parts() {
		if name := parameter.first(); name != nil {
			parameter = name
		}

		c.opened.names[parameter.text] = unknown
	}
}

func (c *pythonCheck) assign(n *node) {
	target, source := n.child("left"), n.child("right")

	switch {
	case source == nil:
	case target.is("attribute"):
		c.setting(n, target.child("attribute").source(), source)
	case target.is("identifier"):
		v := c.value(source, 0)

		// Under a condition or in a loop, the earlier value may remain.
		if n.kind == "augmented_assignment" {
			v = v.with(c.value(target, 0))
		} else if len(c.suites) > 1 && !among(c.top().header, "def class with") {
			v = v.with(c.top().names[target.text])
		}

		c.top().names[target.text] = v

		if name := c.qualified(source, 0); n.kind == "assignment" && name != "?" && !strings.HasPrefix(name, "self.") &&
			(among(name, "eval exec") || among(name, shellCalls) || among(name, loadCalls)) {
			c.aliases[target.text] = name
		}
	default:
		for _, part := range target.parts() {
			if part.is("identifier") && !target.is("subscript") {
				c.top().names[part.text] = unknown
			}
		}
	}
}

func (c *pythonCheck) value(n *node, depth int) value {
	if n == nil || depth > maxTrace {
		return unknown
	}

	switch n.kind {
	case "string_content":
		return literal(n.text)
	case "string_start", "string_end", "integer", "float", "true", "false", "none":
		return value{}
	case "identifier":
		return c.variable(n.text)
	case "interpolation":
		return c.value(n.child("expression"), depth+1)
	case "keyword_argument":
		return c.value(n.child("value"), depth+1)
	case "list_comprehension", "generator_expression":
		return c.value(n.child("body"), depth+1)
	case "call":
		return c.returned(n, depth)
	case "conditional_expression":
		return c.value(n.first(), depth+1).with(c.value(n.children[len(n.children)-1], depth+1))
	case "binary_operator":
		// Repeating a constant, as in "?" * n, adds no text of another's.
		if n.child("operator").source() == "*" {
			return c.value(n.child("left"), depth+1)
		}
	}

	if !n.is("string concatenated_string binary_operator parenthesized_expression tuple list argument_list") {
		return unknown
	}

	var v value
	for _, part := range n.parts() {
		v = v.with(c.value(part, depth+1))
	}

	return v
}

func (c *pythonCheck) variable(name string) value {
	for _, s := range slices.Backward(c.suites) {
		if v, ok := s.names[name]; ok {
			return v
		}
	}

	return unknown
}

func (c *pythonCheck) returned(call *node, depth int) value {
	function, arguments := call.child("function"), call.child("arguments")

	switch name := c.qualified(function, 0); {
	case among(name, "int float len shlex.quote shlex.join pipes.quote"), strings.HasSuffix(name, "sql.Identifier"),
		strings.HasSuffix(name, "sql.Literal"):
		return value{}
	case among(name, "str text sqlalchemy.text sqlalchemy.sql.text textwrap.dedent"):
		return c.value(arguments, depth+1)
	case among(function.child("attribute").source(), "format join strip lstrip rstrip replace"):
		return c.value(function.child("object"), depth+1).with(c.value(arguments, depth+1))
	default:
		return unknown
	}
}
