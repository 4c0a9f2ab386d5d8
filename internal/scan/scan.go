// Package scan checks code without running it, for secrets, internal hosts, vulnerabilities, weakened tests and syntax
// errors.
//
// A text is taken apart into pieces of one language each: the blocks of Markdown, the hunks of a diff, the scripts and
// files inside a shell command. Each piece gives hits at its own offsets, which move outwards into those of the text.
package scan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/redact"
)

// Kind is what a finding counts as.
type Kind string

// The kinds of findings.
const (
	Secret        Kind = "secret"
	InternalHost  Kind = "internal_host"
	Vulnerability Kind = "vulnerability"
	WeakenedTest  Kind = "weakened_test"
	SyntaxError   Kind = "syntax_error"
)

// ErrTooLarge is the only error of a scan. Passing over such code would call it clean.
var ErrTooLarge = errors.New("a piece of code is over 2 MiB, or is nested too deeply")

const (
	maxCode  = 2 << 20
	maxDepth = 8
)

// Finding is one thing that is wrong. No part of it quotes the text.
type Finding struct {
	Kind         Kind
	Rule, Detail string
	Place
}

// Place is where a finding is.
type Place struct {
	// Line and Column count from 1, the latter in code points.
	Line, Column int

	// Message and Call are positions in a trajectory, and Argument is a name in that call. The lines are those of the
	// last that is set.
	Message, Call *int
	Argument      *string
}

// Report is the result of a scan.
type Report struct {
	Findings []Finding

	// Parses is nil if nothing could be held to a parser.
	Parses *bool

	// HasCode says whether there is more than comments and lone words, which parse too. It is nil if no parser can tell.
	HasCode *bool
}

// Count returns the number of findings of a kind.
func (r *Report) Count(kind Kind) int {
	n := 0

	for i := range r.Findings {
		if r.Findings[i].Kind == kind {
			n++
		}
	}

	return n
}

// add takes in what was found in a text.
func (r *Report) add(text string, found result, place Place) {
	if found.parsed && r.Parses == nil {
		r.Parses = new(true)
	}

	if found.code || found.parsed && r.HasCode == nil {
		r.HasCode = new(found.code)
	}

	slices.SortStableFunc(found.hits, func(a, b hit) int { return cmp.Compare(a.at, b.at) })

	done := 0
	place.Line, place.Column = 1, 1

	for _, h := range found.hits {
		at := min(h.at, len(text))

		for _, c := range text[done:at] {
			if place.Column++; c == '\n' {
				place.Line, place.Column = place.Line+1, 1
			}
		}

		done = at
		r.Findings = append(r.Findings, Finding{Kind: h.kind, Rule: h.name, Detail: h.detail, Place: place})

		if h.kind == SyntaxError {
			r.Parses = new(false)
		}
	}
}

// Scanner scans texts. It is safe for many goroutines.
type Scanner struct {
	redactor *redact.Redactor
	domains  []string
}

// New returns a scanner to which hosts in the given domains are internal too.
func New(domains []string) (*Scanner, error) {
	s := &Scanner{redactor: redact.BuiltIn()}
	for _, domain := range domains {
		s.domains = append(s.domains, "."+strings.ToLower(strings.TrimLeft(domain, "*.")))
	}

	return s, nil
}

// Text scans code, Markdown or a diff. The hint is a language or a file's name. If it is empty or "auto", the language
// is guessed. One that has no parser here is only searched for patterns.
func (s *Scanner) Text(text, hint string) (*Report, error) {
	r, report := s.start(), &Report{}
	report.add(text, r.document(text, hint), Place{})

	if report.HasCode == nil && (named(hint).hasParser() || strings.TrimSpace(text) == "") {
		report.HasCode = new(false)
	}

	return r.finish(report)
}

// run is the state of one scan.
type run struct {
	*Scanner

	// written holds the files that were written whole, and open is the file last named.
	written files
	open    string

	depth    int
	tooLarge bool
}

func (s *Scanner) start() *run { return &run{Scanner: s, written: files{}} }

func (r *run) finish(report *Report) (*Report, error) {
	if r.tooLarge {
		return nil, ErrTooLarge
	}

	return report, nil
}
