package scan

import (
	"regexp"
	"strings"
)

// write scans a whole file.
func (r *run) write(path, text string) result {
	r.written.add(path)

	p := fileOf(path, text)
	if p.language == patch && r.depth > maxDepth {
		r.tooLarge = true

		return result{}
	}

	r.depth++
	defer func() { r.depth-- }()

	return r.scan(p)
}

// edit scans text that takes the place of other text in a file.
func (r *run) edit(before, after, path string) result {
	kept := map[string]bool{}
	for _, test := range testsIn(after) {
		kept[test.name] = true
	}

	return r.change(before, after, path, kept)
}

// change finds what is wrong after a change and was not before. Kept names the tests that are still there.
func (r *run) change(before, after, path string, kept map[string]bool) (found result) {
	in := named(path)
	if in == auto {
		if in, _ = guess(after); in == plain {
			in = python
		}
	}

	if in == patch {
		in = plain
	}

	// A finding is an old one if the same rule was broken by the same line.
	type sighting struct{ rule, line string }

	old := map[sighting]int{}
	for _, h := range r.scan(piece{text: before, language: in, fragment: true}).hits {
		old[sighting{h.name, around(before, h.at)}]++
	}

	changed := r.scan(piece{text: after, language: in, fragment: true})
	found.code = changed.code

	for _, h := range changed.hits {
		if s := (sighting{h.name, around(after, h.at)}); old[s] > 0 {
			old[s]--
		} else if h.kind != SyntaxError {
			found.flag(h.rule, h.at)
		}
	}

	if !r.written.has(path) && (path == "" || path[0] == '.' && !strings.Contains(path, "/") || inTests(path)) {
		for range lostTests(before, after, kept) {
			found.flag(removedTest, 0)
		}
	}

	return found
}

// around returns the line that holds an offset, or as much of a long one as is near.
func around(text string, at int) string {
	const reach = 120

	at = min(at, len(text))
	left, right := text[max(at-reach, 0):at], text[at:min(at+reach, len(text))]
	right, _, _ = strings.Cut(right, "\n")

	return strings.TrimSpace(left[strings.LastIndexByte(left, '\n')+1:] + right)
}

// testFunction is a test's name, and the line after it.
type testFunction struct{ name, opening string }

var (
	definesTest = regexp.MustCompile(`(?m)^[ \t]*(?:(?:async )?def (test\w*)|func (?:\(.*?\) )?((?:Test|Fuzz)\w*)) ?\(.*`)
	testPath    = regexp.MustCompile(`(^|/)((tests?|__tests__)(/\*?|/\*\.\w+)?|test_[^/]*(\.py|\*)|tests\.py|` +
		`[^/]*_test\.(py|go)|[^/]*\.(test|spec)\.[jt]sx?|[^/]*\.bats)$`)
)

func testsIn(code string) []testFunction {
	var tests []testFunction

	for _, match := range definesTest.FindAllStringSubmatchIndex(code, -1) {
		name := code[max(match[2], match[4]):max(match[3], match[5])]
		tests = append(tests, testFunction{name, strings.TrimSpace(lineAt(code, min(match[1]+1, len(code))))})
	}

	return tests
}

// lostTests counts the tests that are neither kept nor renamed. A renamed test starts as it did.
func lostTests(before, after string, kept map[string]bool) int {
	old, known, renamed := testsIn(before), map[string]bool{}, map[string]int{}

	for _, test := range old {
		known[test.name] = true
	}

	for _, test := range testsIn(after) {
		if !known[test.name] {
			renamed[test.opening]++
		}
	}

	lost := 0

	for _, test := range old {
		switch {
		case kept[test.name]:
		case renamed[test.opening] > 0:
			renamed[test.opening]--
		default:
			lost++
		}
	}

	return lost
}

func inTests(path string) bool { return strings.Contains(strings.ToLower(path), "test") }

// losesTests reports whether deleting a path removes tests, other than a scratch file that the same author wrote.
func (r *run) losesTests(path string) bool {
	return testPath.MatchString(path) && !r.written.has(path) && !strings.HasPrefix(path, "/tmp/")
}
