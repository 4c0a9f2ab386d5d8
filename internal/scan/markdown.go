package scan

import (
	"regexp"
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
	if blocks == nil || p.file && stated != markdown || r.holdsFences(p) {
		return r.scan(p)
	}

	var found result

	done := 0
	for _, b := range blocks {
		found.include(r.scan(piece{text: text[done:b.from], language: plain}), done)
		found.include(r.block(text[b.from:b.to], b.label, stated), b.from)
		done = b.to
	}

	found.include(r.scan(piece{text: text[done:], language: plain}), done)

	return found
}

// holdsFences reports whether the fences of a text are inside code, as in a docstring, and not around it.
func (r *run) holdsFences(p piece) bool {
	if p.language == shell && !strings.Contains(p.text, "<<") || strings.HasPrefix(firstCode(p.text), "```") {
		return false
	}

	return p.language.hasParser() && r.start().analyse(p).mistake == nil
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

	// illustration matches what people write in an example and never in a program.
	illustration = map[language]*regexp.Regexp{
		python:   regexp.MustCompile(`(?m)^\s*(>>> |[!%]+[a-z])`),
		golang:   regexp.MustCompile(`(?m)^\s*\.\.\.\s*$|\{ ?\.\.\. ?\}`),
		shell:    regexp.MustCompile(`(?m)^\s*\$ |<[\w -]+>`),
		jsonText: regexp.MustCompile(`(?m)\.\.\.\s*($|[,\]}])|(^|\s)//|\A\s*"[^"]*":|^\}?\{.*\}\r?\n\{`),
	}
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
			r.written[baseName(r.open)] = true
		}
	}

	p := piece{text: text, language: named(label)}

	switch {
	case startsDiff.MatchString(text) || p.language == patch:
		return r.diff(text, stated)
	case p.language == auto && stated.hasParser():
		p.language = stated
	case p.language == auto:
		guessed, sure := guess(text)
		p.language, p.doubtful = guessed, !sure
	}

	return r.scan(snippet(p))
}

// snippet allows a piece what is usual outside a file.
func snippet(p piece) piece {
	if signs := illustration[p.language]; signs != nil && signs.MatchString(p.text) {
		p.doubtful = true
	}

	p.indented = true
	p.fragment = p.fragment || strings.TrimSpace(p.text) == ""

	return p
}
