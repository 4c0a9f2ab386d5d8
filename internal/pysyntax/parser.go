package pysyntax

import "slices"

// maxDepth bounds the parser's recursion and the height of the tree. CPython gives up at about the same depth.
const maxDepth = 3000

const tooDeep = "the code is nested too deeply"

type parser struct {
	file   *File
	tokens []token

	// next is the position of the next token. It never passes the last, which is end.
	next  int
	depth int
}

func (p *parser) peek() token { return p.tokens[p.next] }

func (p *parser) sees(kinds ...string) bool { return slices.Contains(kinds, p.tokens[p.next].kind) }

// seesPair reports whether the next two tokens are of these kinds.
func (p *parser) seesPair(first, second string) bool {
	return p.sees(first) && p.tokens[p.next+1].kind == second
}

// seesWord reports whether a soft keyword is next.
func (p *parser) seesWord(word string) bool { return p.sees(name) && p.peek().text == word }

func (p *parser) take() token {
	t := p.peek()
	p.next = min(p.next+1, len(p.tokens)-1)

	return t
}

func (p *parser) accept(kinds ...string) bool {
	found := p.sees(kinds...)
	if found {
		p.take()
	}

	return found
}

// expect takes a token of a kind. If another is next, it notes the mistake and takes nothing.
func (p *parser) expect(kind string) token {
	if p.sees(kind) {
		return p.take()
	}

	if kind == name {
		p.fail("a name is missing")
	} else {
		p.fail(`"` + kind + `" is missing`)
	}

	return token{at: p.peek().at}
}

func (p *parser) fail(reason string) { p.file.fail(p.peek().at, reason) }

func (p *parser) require(ok bool, reason string) {
	if !ok {
		p.fail(reason)
	}
}

// list reads items with commas between them, up to a closing token, which it takes. A comma may follow the last.
func (p *parser) list(closer string, item func()) {
	for !p.sees(closer) {
		if item(); !p.accept(",") {
			break
		}
	}

	p.expect(closer)
}

// node returns a node with those of the parts that are not nil.
func (p *parser) node(kind Kind, text string, at int, parts ...*Node) *Node {
	n := &Node{Kind: kind, Text: text, At: at, Parts: slices.DeleteFunc(parts, func(n *Node) bool { return n == nil })}

	for _, part := range n.Parts {
		n.height = max(n.height, part.height+1)
	}

	if n.height > maxDepth {
		p.file.fail(at, tooDeep)

		return &Node{At: at}
	}

	return n
}

// nested calls a rule that may come back to itself.
func (p *parser) nested(rule func() *Node) *Node {
	if p.depth >= maxDepth {
		p.fail(tooDeep)

		return &Node{At: p.peek().at}
	}

	p.depth++
	n := rule()
	p.depth--

	return n
}

// after reads a rule if a token of some kind comes first, and else returns nil.
func (p *parser) after(kind string, rule func() *Node) *Node {
	if p.accept(kind) {
		return rule()
	}

	return nil
}
