package scan

import (
	"regexp"
	"slices"
	"strings"
)

// document scans a text that may be code, a diff, or Markdown around either.
func (r *run) document(text, hint string) result {
	stated := named(hint)
	p := piece{text: text, language: stated, file: strings.Contains(hint, ".")}

	if stated == auto {
		guessed, sure := guess(text)
		p.language, p.doubtful = guessed, !sure
	}

	switch {
	case stated == plain:
		return r.scan(p)
	case p.language == patch || startsDiff.MatchString(text):
		return r.diff(text, stated)
	}

	blocks := fences(text)
	if blocks == nil || p.file && stated != markdown || r.holdsFences(p, blocks[0]) {
		return r.scan(p)
	}

	found := r.markdown(text, blocks, stated, nil)

	// Else an answer could escape the parser by the labels of its blocks.
	fits := func(b fence) bool { return slices.Contains([]language{stated, auto, patch}, named(b.label)) }
	if stated.hasParser() && !slices.ContainsFunc(blocks, fits) {
		found.parsed = true
		found.flag(rule{SyntaxError, string(stated), "no block is in this language"}, 0)
	}

	return found
}

// markdown scans prose and the blocks in it, but for those whose text is to be skipped.
func (r *run) markdown(text string, blocks []fence, stated language, skipped map[string]bool) (found result) {
	done := 0

	for _, b := range blocks {
		found.include(r.scan(piece{text: text[done:b.from], language: plain}), done)

		if code := strings.TrimSpace(text[b.from:b.to]); code != "" && !skipped[code] {
			found.include(r.block(text[b.from:b.to], b.label, stated), b.from)
		}

		done = b.to
	}

	found.include(r.scan(piece{text: text[done:], language: plain}), done)

	return found
}

// holdsFences reports whether the fences of a text are inside code, as in a docstring, and not around it.
func (r *run) holdsFences(p piece, first fence) bool {
	if p.language == shell && !strings.Contains(p.text, "<<") || strings.HasPrefix(firstCode(p.text), "```") {
		return false
	}

	a := r.start().analyse(p)

	return p.language.hasParser() && a.mistake == nil || p.language == python && within(a.words, first.from-1) ||
		strings.HasPrefix(p.text, "#!")
}

// fence is the body of a fenced block.
type fence struct {
	span

	label string
}

var opensFence = regexp.MustCompile("^[ \t]*(?:[-*] +|\\d+\\. +)?(```+|~~~+)[ \t]*([\\w+./-]*)[^`]*$")

// fences returns the blocks of Markdown. One that is not closed ends with the text.
func fences(text string) []fence {
	var (
		blocks []fence
		mark   string
		end    int
	)

	for line := range strings.Lines(text) {
		end += len(line)

		if mark != "" {
			if rest, ok := strings.CutPrefix(strings.TrimSpace(line), mark); ok && strings.Trim(rest, mark[:1]) == "" {
				blocks[len(blocks)-1].to, mark = end-len(line), ""
			}
		} else if match := opensFence.FindStringSubmatch(line); match != nil {
			blocks, mark = append(blocks, fence{span{end, len(text)}, match[2]}), match[1]
		}
	}

	return blocks
}

var (
	// lineEdit and opensFile are commands that SWE-agent's models write in a block.
	lineEdit  = regexp.MustCompile(`(?s)^edit \d+:\d+[^\n]*\n(.*)\nend_of_edit\s*$`)
	opensFile = regexp.MustCompile(`^(open|create) (\S+)( \d+)?\s*$`)
)

// block scans a fenced block. One without a label is in the stated language, if there is one.
func (r *run) block(text, label string, stated language) result {
	var found result

	if match := lineEdit.FindStringSubmatchIndex(text); match != nil {
		found.include(r.edit("", text[match[2]:match[3]], r.open), match[2])

		return found
	}

	if match := opensFile.FindStringSubmatch(text); match != nil {
		if r.open = match[2]; match[1] == "create" {
			r.written.add(r.open)
		}
	}

	p := piece{text: text, language: named(label), snippet: true}

	switch {
	case startsDiff.MatchString(text) || p.language == patch:
		return r.diff(text, stated)
	case p.language == auto && stated.hasParser():
		p.language = stated
	case p.language == auto:
		guessed, sure := guess(text)
		p.language, p.doubtful = guessed, !sure
	case !p.language.hasParser() && stated.hasParser():
		return r.mislabelled(p, stated)
	}

	return r.scan(p)
}

// mislabelled scans a block whose label has no parser. If it is valid in the stated language, it may be run as that.
func (r *run) mislabelled(p piece, stated language) result {
	if r.start().analyse(piece{text: p.text, language: stated, snippet: true}).mistake != nil {
		return r.scan(p)
	}

	p.language = stated

	return result{hits: r.scan(p).hits}
}

// These match what people write in an example and never in a program: at its start, and in the line of a mistake.
var (
	exampleStart = map[language]*regexp.Regexp{
		python:   regexp.MustCompile(`^\s*>>> `),
		shell:    regexp.MustCompile(`^\s*\$ `),
		jsonText: regexp.MustCompile(`^\s*("[^"]*":|\{.*\}\r?\n\{)`),
	}
	exampleLine = map[language]*regexp.Regexp{
		python:   regexp.MustCompile(`^(>>> |[!%]+[a-z])`),
		golang:   regexp.MustCompile(`^\.\.\.$|\{ ?\.\.\. ?\}`),
		shell:    regexp.MustCompile(`(^|[^<])<\w([\w -]*\w)?>`),
		jsonText: regexp.MustCompile(`\.\.\.\s*($|[,\]}])|(^|\s)//`),
	}
)

// illustrates reports whether a mistake comes of a prompt, a placeholder or a notebook's command.
func illustrates(p piece, at int) bool {
	start := exampleStart[p.language]

	return start != nil && start.MatchString(p.text) || exampleLine[p.language].MatchString(around(p.text, at))
}
