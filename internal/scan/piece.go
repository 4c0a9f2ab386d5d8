package scan

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/redact"
)

// piece is text in one language.
type piece struct {
	text     string
	language language

	// file says that it is a whole file, and so more is asked of it than of a snippet.
	file bool

	// fragment says that it may start and end anywhere, so no parser can judge it.
	fragment bool

	// snippet says that it may be indented as a whole, and may be an illustration that is not meant to run.
	snippet bool

	// doubtful says that it may be no code of this language. It counts as such only if it parses.
	doubtful bool
}

// hit is a finding at a byte offset.
type hit struct {
	rule

	at int
}

type span struct{ from, to int }

// within reports whether an offset is in one of the spans, which are in order and apart.
func within(spans []span, at int) bool {
	i, _ := slices.BinarySearchFunc(spans, at, func(s span, at int) int { return cmp.Compare(s.to-1, at) })

	return i < len(spans) && spans[i].from <= at
}

type result struct {
	hits []hit

	// parsed says that something was held to a parser, and code that a parser met more than comments and lone words.
	parsed, code bool
}

func (r *result) flag(broken rule, at int) { r.hits = append(r.hits, hit{broken, at}) }

// include adds the result of a part that starts at an offset.
func (r *result) include(part result, at int) {
	r.parsed, r.code = r.parsed || part.parsed, r.code || part.code

	for _, h := range part.hits {
		r.flag(h.rule, at+h.at)
	}
}

// analysis is what a language's parser makes of a piece.
type analysis struct {
	result

	// mistake is the first syntax error. Any later one may only follow from it.
	mistake *hit

	// words holds the strings and comments, of a language in which nothing else can name a host.
	words []span

	// inner holds the parts that were scanned as pieces of their own.
	inner []span
}

func (a *analysis) fail(in language, at int, detail string) {
	if a.mistake == nil || at < a.mistake.at {
		a.mistake = &hit{rule{SyntaxError, string(in), detail}, max(at, 0)}
	}
}

func (r *run) scan(p piece) result {
	if p.language == patch {
		return r.diff(p.text, plain)
	}

	a := r.analyse(p)

	switch {
	case !p.language.hasParser() || p.fragment:
	case a.mistake == nil:
		a.parsed = true
	case !p.doubtful && (!p.snippet || !illustrates(p, a.mistake.at)):
		// What does not parse and has none of these signs is prose, such as a refusal.
		a.parsed, a.code, a.hits = true, strings.ContainsAny(p.text, "([{=;|$"), append(a.hits, *a.mistake)
	default:
		a.code = false
	}

	slices.SortFunc(a.inner, func(a, b span) int { return cmp.Compare(a.from, b.from) })

	for _, h := range slices.Concat(r.secrets(p.text), r.hosts(p, a.words)) {
		if !within(a.inner, h.at) {
			a.hits = append(a.hits, h)
		}
	}

	return a.result
}

func (r *run) analyse(p piece) analysis {
	if p.language == foreign {
		return analysis{result: searchForeign(p.text)}
	}

	if !p.language.hasParser() {
		return analysis{}
	}

	if len(p.text) > maxCode && p.language != jsonText || r.depth > maxDepth {
		r.tooLarge = true

		return analysis{}
	}

	r.depth++
	defer func() { r.depth-- }()

	if p.language == shell {
		return r.analyseShell(p)
	}

	p.text = withoutMarks(p.text)

	switch p.language {
	case python:
		return r.analysePython(p)
	case golang:
		return analyseGo(p)
	default:
		return analyseJSON(p.text)
	}
}

func analyseJSON(text string) (a analysis) {
	a.code = true

	if mistake, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		a.fail(jsonText, int(mistake.Offset)-1, "not valid JSON")
	}

	return a
}

// secrets finds what redaction would remove, and what it has removed.
func (r *run) secrets(text string) []hit {
	var (
		hits []hit
		live []span
	)

	for _, f := range r.redactor.Find(text) {
		hits, live = append(hits, hit{rule{Secret, f.Kind, "a credential"}, f.Start}), append(live, span{f.Start, f.End})
	}

	for _, mark := range redact.Marks(text) {
		// A mark's kind is the text's own word, so it cannot name the rule.
		if !among(mark.Kind, "email phone") && !within(live, mark.Start) {
			hits = append(hits, hit{rule{Secret, "redacted", "a credential that redaction has removed"}, mark.Start})
		}
	}

	return hits
}

// withoutMarks turns redaction's placeholders into names of the same length, as they are no mistake of the author's.
func withoutMarks(text string) string {
	marks := redact.Marks(text)
	if marks == nil {
		return text
	}

	out := []byte(text)
	for _, mark := range marks {
		copy(out[mark.Start:], strings.Repeat("_", mark.End-mark.Start))
	}

	return string(out)
}
