package scan

import (
	"regexp"
	"strings"
)

type language string

const (
	auto     language = ""
	python   language = "python"
	golang   language = "go"
	shell    language = "shell"
	jsonText language = "json"
	patch    language = "diff"
	markdown language = "markdown"
	plain    language = "text"

	// foreign is code that has no parser here, and is searched for patterns.
	foreign language = "foreign"
)

func (l language) hasParser() bool { return l == python || l == golang || l == shell || l == jsonText }

// Parsed reports whether a file's name shows a language that has a parser here.
func Parsed(name string) bool { return strings.Contains(name, ".") && named(name).hasParser() }

// Known reports whether a word, such as bash or javascript, is the name of a language.
func Known(word string) bool {
	return word == string(plain) || !strings.ContainsAny(word, `./\`) && named(word) != plain
}

// LacksParser reports whether a hint stands for something that is neither parsed nor searched for code to parse.
func LacksParser(hint string) bool {
	in := named(hint)

	return in == foreign || in == plain && hint != string(plain)
}

// named returns the language of that name, or that of a file.
func named(hint string) language {
	name := strings.ToLower(baseName(strings.TrimSpace(hint)))

	// These allow comments.
	if strings.HasSuffix(name, ".json") && containsAny(hint, "tsconfig jsconfig devcontainer .vscode/ .eslintrc") {
		return plain
	}

	switch word := name[strings.LastIndexByte(name, '.')+1:]; {
	case among(word, "python python3 py py3 pyi"):
		return python
	case among(word, "go golang"):
		return golang
	case among(word, "shell sh bash"):
		return shell
	case word == "json":
		return jsonText
	case among(word, "diff patch udiff"):
		return patch
	case among(word, "md markdown"):
		return markdown
	case name == "" || name == "auto":
		return auto
	case among(word, "js jsx mjs cjs javascript ts tsx typescript"),
		among(word, "java kt kotlin c h cc cpp c++ cs csharp rs rust rb ruby php swift scala lua"):
		return foreign
	default:
		return plain
	}
}

// fileOf returns the piece for a whole file.
func fileOf(path, text string) piece {
	p := piece{text: text, language: named(path), file: true}

	if !strings.Contains(baseName(path), ".") {
		p.language = interpreter(text)
	}

	return p
}

var shebang = regexp.MustCompile(`^#!\s*\S*/(?:env\s+(?:-S\s+)?)?([a-z]+)`)

// interpreter returns the language that a script's first line names.
func interpreter(text string) language {
	if match := shebang.FindStringSubmatch(text); match != nil && named(match[1]).hasParser() {
		return named(match[1])
	}

	return plain
}

var (
	looksJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*["}]`)
	looksGo   = regexp.MustCompile(`(?m)^(package \w+\s*$|func (\(.*\) )?\w+[(\[]|import [("])`)

	looksPython = regexp.MustCompile(`(?m)^[ \t]*((async )?def \w+ ?\(|class \w+(\(.*\))?:|from [\w.]+ import [\w(*]|` +
		`import [\w.]+( as \w+)?(, ?[\w.]+)*\s*($|#|; ?\w))`)
	looksForeign = regexp.MustCompile(`(?m)^\s*((const|let|var|function|public|private|fn|#include|using) ` +
		`.*[;{>]|end)\s*$`)

	mayBeJSON   = regexp.MustCompile(`^\s*\[\s*([\["\]]|-?\d[\d.]*\s*,)`)
	mayBeGo     = regexp.MustCompile(`^[\w, ]+ := `)
	mayBePython = regexp.MustCompile(`^([\w.\[\]"', ]+ [-+*]?= |[\w.]+\(|@[\w.]+(\(|\s*$)|` +
		`(if|for|while|with|try)\b.*:\s*$)`)
	mayBeShell = regexp.MustCompile(`^([A-Z_]+=\S|(for|while|if) .*; *(do|then)\b|(sudo|cd|ls|rm|cp|mv|cat|echo|export|` +
		`set|curl|wget|git|pip3?|python[\d.]*|pytest|go|npm|make|mkdir|grep|find|sed|bash|sh|eval|source|docker|ssh) )`)
)

// guess returns the language of a text, and whether the signs are sure.
func guess(text string) (l language, sure bool) {
	first := firstCode(text)

	switch {
	case strings.HasPrefix(text, "#!"):
		return interpreter(text), true
	case startsDiff.MatchString(text):
		return patch, true
	case looksJSON.MatchString(text):
		return jsonText, true
	case mayBeJSON.MatchString(text):
		return jsonText, false
	case mayBeShell.MatchString(first) && !mayBePython.MatchString(first):
		return shell, false
	case looksGo.MatchString(text):
		return golang, startsAsCode(first)
	case looksForeign.MatchString(text):
		return foreign, true
	case looksPython.MatchString(text):
		return python, startsAsCode(first)
	case mayBeGo.MatchString(first):
		return golang, false
	case mayBePython.MatchString(first):
		return python, strings.HasPrefix(first, "print(")
	default:
		return plain, true
	}
}

func startsAsCode(line string) bool {
	return looksGo.MatchString(line) || looksPython.MatchString(line) || mayBePython.MatchString(line) ||
		strings.HasPrefix(line, `"""`) || strings.HasPrefix(line, "/*")
}

// firstCode returns the first line that is neither blank nor a comment.
func firstCode(text string) string {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !strings.HasPrefix(line, "//") {
			return line
		}
	}

	return ""
}
