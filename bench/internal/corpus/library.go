// Package corpus generates the input of benchmarks, from a seed and from text that people wrote.
package corpus

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// Library is text that people wrote: the source of Go's standard library, and the English in its comments. Made-up
// words would not do, as a tokenizer's speed depends on how words split and how often they repeat.
type Library struct {
	root       string
	files      []string
	paragraphs []string
}

// minParagraph is the length below which a comment is more often a label than a sentence.
const minParagraph = 100

// NewLibrary reads the source that came with the go command.
func NewLibrary() (*Library, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOROOT: %w", err)
	}

	l := &Library{root: filepath.Join(strings.TrimSpace(string(root)), "src")}
	seen := map[string]bool{}

	err = fs.WalkDir(os.DirFS(l.root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(path, ".go"):
			return nil
		default:
			return l.add(path, seen)
		}
	})
	if err == nil && len(l.paragraphs) == 0 {
		err = errors.New("there is no Go source in " + l.root)
	}

	return l, err
}

// add takes in a file unless it is generated, and those of its paragraphs that have not been seen.
func (l *Library) add(path string, seen map[string]bool) error {
	source, err := l.read(path)
	if err != nil || !utf8.ValidString(source) || strings.Contains(source, "DO NOT EDIT") {
		return err
	}

	l.files = append(l.files, path)

	var lines []string

	for line := range strings.Lines(source) {
		if prose, ok := strings.CutPrefix(strings.TrimSpace(line), "// "); ok {
			lines = append(lines, prose)

			continue
		}

		if paragraph := strings.Join(lines, " "); len(paragraph) >= minParagraph && !seen[paragraph] {
			seen[paragraph], l.paragraphs = true, append(l.paragraphs, strings.Clone(paragraph))
		}

		lines = lines[:0]
	}

	return nil
}

func (l *Library) read(path string) (string, error) {
	source, err := os.ReadFile(filepath.Join(l.root, path))

	return string(source), err
}

// Paragraphs returns the library's English. The caller must not change it.
func (l *Library) Paragraphs() []string { return l.paragraphs }
