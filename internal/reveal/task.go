package reveal

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// task is what a task's text says of files.
type task struct {
	// text has slashes for backslashes. words holds its runs of the characters of plain file names.
	text  string
	words map[string]bool

	// modules holds each two neighbours in a dotted name as a path, such as json/decoder.
	modules map[string]bool

	// fits says how well each extension fits, from 0 to 1.
	fits map[string]float64
}

func inPlainName(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r))
}

func outsidePlainName(r rune) bool { return !inPlainName(r) }

func readTask(text string) *task {
	t := &task{
		text: strings.ReplaceAll(text, `\`, "/"), words: map[string]bool{}, modules: map[string]bool{},
		fits: map[string]float64{},
	}

	for word := range strings.FieldsFuncSeq(text, outsidePlainName) {
		word = strings.TrimRight(word, ".-")
		t.words[word] = true

		parts := strings.Split(word, ".")
		for i := 1; i < len(parts); i++ {
			t.modules[parts[i-1]+"/"+parts[i]] = true
		}

		word = strings.ToLower(word)
		extensions, fit := hintOf(word)

		for extension := range strings.FieldsSeq(extensions) {
			t.fits["."+extension] = max(t.fits["."+extension], fit)
		}

		if extension := path.Ext(word); extension != "" {
			t.fits[extension] = 1
		}
	}

	return t
}

// hintOf returns the extensions that a word speaks for: fully if it names a language or a format, and half if a topic.
func hintOf(word string) (extensions string, fit float64) {
	switch word {
	case "python", "pytest", "traceback", "pip":
		return "py", 1
	case "golang", "goroutine":
		return "go", 1
	case "rust", "cargo":
		return "rs", 1
	case "javascript", "typescript", "npm":
		return "js jsx mjs ts tsx", 1
	case "ruby":
		return "rb", 1
	case "bash", "shell":
		return "sh", 1
	case "markdown":
		return "md", 1
	case "yaml":
		return "yaml yml", 1
	case "excel", "spreadsheet":
		return "xlsx xls csv", 1
	case "java", "php", "sql", "html", "css", "json", "toml", "xml", "csv", "pdf", "parquet":
		return word, 1
	case "bug", "fix", "function", "class", "method", "test", "tests", "implement", "refactor", "compile", "exception":
		return "py go rs js jsx ts tsx java kt rb php c h cc cpp hpp cs swift sh", 0.5
	case "docs", "documentation", "readme", "manual":
		return "md rst txt", 0.5
	case "config", "configuration", "settings", "dependency", "dependencies":
		return "yaml yml toml json ini cfg conf", 0.5
	case "data", "dataset", "table":
		return "csv tsv jsonl parquet xlsx", 0.5
	case "log", "logs":
		return "log", 0.5
	default:
		return "", 0
	}
}

func (t *task) fit(file *node) float64 { return t.fits[strings.ToLower(path.Ext(file.name))] }

// namesakes returns the files that the task names, each with how many files the same words fit, itself included.
// Words that are part of a longer path in the task, as x.py is of a/x.py, name no other file.
func (t *task) namesakes(files []*node) map[*node]int {
	byMention := map[string][]*node{}

	for _, file := range files {
		if mention := t.mention(file); mention != "" {
			byMention[mention] = append(byMention[mention], file)
		}
	}

	var shorter []string

	for mention := range byMention {
		for _, rest, found := strings.Cut(mention, "/"); found; _, rest, found = strings.Cut(rest, "/") {
			shorter = append(shorter, rest)
		}
	}

	slices.Sort(shorter)

	counts := map[*node]int{}

	for mention, named := range byMention {
		if _, outdone := slices.BinarySearch(shorter, mention); !outdone {
			for _, file := range named {
				counts[file] = len(named)
			}
		}
	}

	return counts
}

// mention returns the longest end of a file's path that the task has, or nothing.
func (t *task) mention(file *node) string {
	odd := strings.ContainsFunc(file.name, outsidePlainName)
	if !t.words[file.name] && (!odd || !strings.Contains(t.text, file.name)) {
		module := strings.TrimSuffix(longer(file.Path, file.name), path.Ext(file.name))
		if extensions, _ := hintOf("bug"); t.modules[module] && isAmong(file.name, extensions) {
			return module
		}

		return ""
	}

	mention := file.name
	for mention != file.Path && t.has(longer(file.Path, mention)) {
		mention = longer(file.Path, mention)
	}

	// A bare word, such as install, is more likely to be just that.
	if !strings.ContainsAny(mention, "./") && strings.ToLower(mention) == mention {
		return ""
	}

	return mention
}

func isAmong(name, extensions string) bool {
	return slices.Contains(strings.Fields(extensions), strings.TrimPrefix(path.Ext(name), "."))
}

// has reports whether the task has a path that starts where a name does.
func (t *task) has(end string) bool {
	for from := 0; ; from++ {
		at := strings.Index(t.text[from:], end)
		if from += at; at < 0 || from == 0 || outsidePlainName(rune(t.text[from-1])) {
			return at >= 0
		}
	}
}

// longer returns the end of a path with one more folder, if it has one.
func longer(whole, end string) string {
	above := strings.TrimSuffix(whole[:len(whole)-len(end)], "/")

	return whole[strings.LastIndex(above, "/")+1:]
}
