// Package pysyntax parses Python 3.13, and accepts what CPython's ast.parse does.
//
// It is written by hand because its verdict is paid as a reward: grammars made for editors accept broken indentation,
// Python 2 and misplaced stars, and the parsers written in Go stop at old versions of the language.
//
// After a mistake the parser goes on from the next token that it can use, so a fragment still gives a tree. It never
// backtracks, and its time is linear.
package pysyntax

import (
	"strings"
	"unicode/utf8"
)

// Kind is what a node is. The comments give a node's Text, and its Parts in brackets.
type Kind uint8

// The kinds of nodes.
const (
	Other         Kind = iota // any other statement or expression [what it holds]
	Clause                    // the keyword of a compound statement [its header, then its body]
	Definition                // the name of a function or class
	Parameter                 // its name [annotation and default]
	Import                    // the full name, which may end in * [the Name that it gets]
	Assign                    // [targets, then the value]; a loop's value is what it runs over
	Update                    // the operator, such as += [target, value]
	Raise                     // [exception, cause]
	Name                      // the name
	Constant                  // a number, True, False, None or an ellipsis
	String                    // [Literals, and the expressions of an f-string]
	Literal                   // text between quote marks, with its escapes as written
	Attribute                 // its name [the object]
	Subscript                 // [the object, then indices]
	Call                      // [the function, then arguments]
	Keyword                   // an argument's name [its value]
	Starred                   // [what is unpacked]
	Sequence                  // a tuple or list [its items]
	Binary                    // the operator [left, right]
	Conditional               // [value, condition, the other value]
	Comprehension             // [loops and conditions, then the element]
)

// Node is a part of a program. The tree keeps what a search of code needs, and cannot be printed back.
type Node struct {
	Kind  Kind
	Text  string
	Parts []*Node

	// At is the byte offset of its start.
	At int

	height int
}

// Is reports whether there is a node, and it is of a kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Part returns a part, or nil if there is none. A negative position counts from the end.
func (n *Node) Part(i int) *Node {
	if n != nil && i < 0 {
		i += len(n.Parts)
	}

	if n == nil || i < 0 || i >= len(n.Parts) {
		return nil
	}

	return n.Parts[i]
}

// Span is a range of bytes.
type Span struct{ From, To int }

// Mistake is a syntax error. Its reason never quotes the code.
type Mistake struct {
	At     int
	Reason string
}

// File is parsed code.
type File struct {
	Statements []*Node

	// Words holds the text of strings and the comments, in order.
	Words []Span

	// Mistake is the first syntax error, or nil.
	Mistake *Mistake
}

func (f *File) fail(at int, reason string) {
	if f.Mistake == nil || at < f.Mistake.At {
		f.Mistake = &Mistake{at, reason}
	}
}

// Parse reads a module. If indented is set, the code may be indented as a whole.
func Parse(code string, indented bool) *File {
	file := &File{}

	if at := strings.IndexByte(code, 0); at >= 0 || !utf8.ValidString(code) {
		file.fail(max(at, 0), "the code is not text")
	}

	p := parser{file: file, tokens: tokenize(file, code, indented)}
	file.Statements = p.statements()

	return file
}
