package scan

import (
	"regexp"
	"slices"
	"strings"
)

var startsDiff = regexp.MustCompile(`^\s*(diff -|--- \S.*\n\+\+\+ |@@ -\d|\*\*\* Begin Patch|Index: .*\n===|` +
	`From [0-9a-f]{40} )`)

// hunk is a part of a file, before and after a change.
type hunk struct {
	path             string
	created, deleted bool
	at               int

	before, after []byte

	// starts holds the offset in after of each of its lines, and origins their offsets in the diff.
	starts, origins []int
}

// origin returns the offset in the diff of one in after.
func (h *hunk) origin(at int) int {
	i, _ := slices.BinarySearch(h.starts, at+1)
	if i == 0 {
		return h.at
	}

	return h.origins[i-1] + at - h.starts[i-1]
}

func (h *hunk) take(line string, at int) {
	sign := line[0]
	if sign == '+' || sign == '-' || sign == ' ' {
		line, at = line[1:], at+1
	}

	if sign != '+' {
		h.before = append(h.before, line...)
	}

	if sign != '-' {
		h.starts, h.origins = append(h.starts, len(h.after)), append(h.origins, at)
		h.after = append(h.after, line...)
	}
}

var patchHeader = regexp.MustCompile(`^\*\*\* (Add|Update|Delete) File: (.*\S)`)

// hunks reads a unified diff, or a patch in the format of apply_patch. Counts of lines are not trusted, as models
// seldom get them right.
func hunks(text string) []hunk {
	all := []hunk{{}}

	for at := 0; at < len(text); {
		line, last := lineAt(text, at), &all[len(all)-1]

		switch {
		case strings.HasPrefix(line, "--- ") && strings.HasPrefix(text[at+len(line):], "+++ "):
			next := lineAt(text, at+len(line))
			all = append(all, fileHunk(line, next, at))
			at += len(next)
		case strings.HasPrefix(line, "*** "):
			if match := patchHeader.FindStringSubmatch(line); match != nil {
				all = append(all, hunk{path: match[2], created: match[1] == "Add", deleted: match[1] == "Delete", at: at})
			}
		case strings.HasPrefix(line, "@@"):
			if len(last.before)+len(last.after) > 0 {
				all = append(all, hunk{path: last.path, at: at})
			}
		case strings.HasPrefix(line, "diff -"):
			all = append(all, hunk{at: at})
		case !strings.HasPrefix(line, `\`):
			last.take(line, at)
		}

		at += len(line)
	}

	return all
}

func fileHunk(before, after string, at int) hunk {
	path := func(header string) string {
		name, _, _ := strings.Cut(header[len("--- "):], "\t")

		return strings.Trim(name, "\" \r\n")
	}

	if path(after) == "/dev/null" {
		return hunk{path: path(before), deleted: true, at: at}
	}

	return hunk{path: path(after), created: path(before) == "/dev/null", at: at}
}

// lineAt returns the text from an offset to the end of its line, with the line break.
func lineAt(text string, at int) string {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return text[at : at+n+1]
	}

	return text[at:]
}

// diff scans what a diff adds, and finds the tests that it removes. The stated language is for hunks without a file.
func (r *run) diff(text string, stated language) result {
	var found result

	all, kept := hunks(text), map[string]bool{}

	for _, h := range all {
		for _, test := range testsIn(string(h.after)) {
			kept[test.name] = true
		}
	}

	for _, h := range all {
		if h.path == "" && stated.hasParser() {
			h.path = "." + string(stated)
		}

		part := r.hunk(&h, kept)
		found.parsed, found.code = found.parsed || part.parsed, found.code || part.code

		for _, each := range part.hits {
			found.flag(each.rule, h.origin(each.at))
		}
	}

	return found
}

// hunk scans one hunk. Kept names the tests that the diff has anywhere afterwards, which have at most moved.
func (r *run) hunk(h *hunk, kept map[string]bool) (found result) {
	before, after := string(h.before), string(h.after)

	switch {
	case h.created:
		return r.write(h.path, after)
	case h.deleted:
		tests := testsIn(before)
		moved := tests != nil && !slices.ContainsFunc(tests, func(t testFunction) bool { return !kept[t.name] })

		if r.losesTests(h.path) && !moved {
			found.flag(removedTestFile, 0)
		}

		return found
	default:
		return r.change(before, after, h.path, kept)
	}
}
