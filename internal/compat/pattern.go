package compat

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf16"
)

type outcome int

const (
	unsure  outcome = iota
	trapped         // no string escapes
	escaped
)

// mostMoves bounds the search, as a pattern can have exponentially many states.
const mostMoves = 200_000

// escape looks for a shortest string of some least length that matches all the inner patterns and not the outer one.
// It runs their automata side by side, breadth first, over one character of each class that they tell apart.
func escape(inner []string, least int, outer string) (string, outcome) {
	programs, ok := compilePrograms(append([]string{outer}, inner...))
	if !ok {
		return "", unsure
	}

	letters := alphabet(programs)
	queue := []position{{last: -1, runs: make([]run, len(programs))}}
	seen := map[string]bool{}

	for moves := 0; len(queue) > 0; queue = queue[1:] {
		here := queue[0]
		if len(here.text) >= least && here.escapes(programs) {
			return string(here.text), escaped
		}

		if moves += len(letters); moves > mostMoves {
			return "", unsure
		}

		for _, letter := range letters {
			next := here.step(programs, letter)

			key := fmt.Sprint(next.runs, syntax.EmptyOpContext(letter, -1), min(len(next.text), least))
			if !seen[key] && !next.runs[0].matched {
				queue, seen[key] = append(queue, next), true
			}
		}
	}

	return "", trapped
}

func compilePrograms(patterns []string) ([]*syntax.Prog, bool) {
	programs := make([]*syntax.Prog, len(patterns))

	for i, pattern := range patterns {
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			return nil, false
		}

		if programs[i], err = syntax.Compile(tree.Simplify()); err != nil {
			return nil, false
		}
	}

	return programs, true
}

// alphabet returns a character of each class that the programs tell apart, one that is easy to read if it has any.
func alphabet(programs []*syntax.Prog) []rune {
	var tests []*syntax.Inst

	edges := []rune{'a', '0', 'A', '-', '_', ' ', '\n', '\n' + 1, 0, 0xE000}

	for _, program := range programs {
		for i := range program.Inst {
			if inst := &program.Inst[i]; len(inst.Rune) > 0 {
				tests = append(tests, inst)
				edges = append(edges, edgesOf(inst)...)
			}
		}
	}

	edges = append(edges, '9'+1, 'Z'+1, '_'+1, 'z'+1) // \b
	classes := map[string]bool{}

	return slices.DeleteFunc(distinct(edges), func(r rune) bool {
		class := fmt.Append(nil, syntax.EmptyOpContext(r, -1))
		for _, inst := range tests {
			class = fmt.Append(class, inst.MatchRune(r))
		}

		if r > unicode.MaxRune || utf16.IsSurrogate(r) || classes[string(class)] {
			return true
		}

		classes[string(class)] = true

		return false
	})
}

// edgesOf returns the characters at which an instruction may start or stop matching.
func edgesOf(inst *syntax.Inst) []rune {
	var edges []rune
	for _, r := range inst.Rune {
		edges = append(edges, r, r+1)
	}

	if len(inst.Rune) == 1 { // it may ignore case
		for r := unicode.SimpleFold(inst.Rune[0]); r != inst.Rune[0]; r = unicode.SimpleFold(r) {
			edges = append(edges, r, r+1)
		}
	}

	return edges
}

// position is where the programs stand after a text. The first run is the outer pattern's.
type position struct {
	text []rune
	last rune // -1 at the start
	runs []run
}

func (p position) step(programs []*syntax.Prog, letter rune) position {
	next := position{text: append(slices.Clip(p.text), letter), last: letter, runs: make([]run, len(programs))}
	for i, program := range programs {
		next.runs[i] = p.runs[i].step(program, p.last, letter)
	}

	return next
}

// escapes reports whether the text, if it ends here, matches every pattern but the first.
func (p position) escapes(programs []*syntax.Prog) bool {
	end := p.step(programs, -1).runs
	return !end[0].matched && !slices.ContainsFunc(end[1:], func(r run) bool { return !r.matched })
}

// run is the state of one program. A pattern may match anywhere, so a thread starts at each character.
type run struct {
	threads []uint32
	matched bool
}

// step reads a letter, or the end of the text for -1.
func (r run) step(program *syntax.Prog, last, letter rune) run {
	if r.matched {
		return r
	}

	var next []uint32

	context := syntax.EmptyOpContext(last, letter)
	seen := map[uint32]bool{}

	for todo := append(slices.Clone(r.threads), uint32(program.Start)); len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}

		seen[todo[0]] = true

		switch inst := &program.Inst[todo[0]]; inst.Op {
		case syntax.InstMatch:
			return run{matched: true}
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				todo = append(todo, inst.Out)
			}
		default:
			if letter >= 0 && inst.MatchRune(letter) {
				next = append(next, inst.Out)
			}
		}
	}

	slices.Sort(next)

	return run{threads: slices.Compact(next)}
}
