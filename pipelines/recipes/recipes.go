// Package recipes holds the ready-made specs that `rowmill init` writes.
package recipes

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.yaml */*.py
var files embed.FS

// Recipe is a commented spec.
type Recipe struct {
	Name string

	// Summary is the spec's first comment.
	Summary string
	Text    []byte

	// Files are the programs that the spec runs, by name. They belong beside it.
	Files map[string][]byte
}

// All returns the recipes, in order of name.
func All() []Recipe {
	specs, _ := fs.Glob(files, "*.yaml") // embedded files cannot fail to be read

	recipes := make([]Recipe, len(specs))

	for i, spec := range specs {
		name := strings.TrimSuffix(spec, ".yaml")
		text, _ := files.ReadFile(spec)
		summary, _, _ := strings.Cut(strings.TrimPrefix(string(text), "# "), "\n")
		recipes[i] = Recipe{Name: name, Summary: summary, Text: text, Files: filesIn(name)}
	}

	return recipes
}

func filesIn(folder string) map[string][]byte {
	entries, _ := files.ReadDir(folder) // most recipes have none

	contents := make(map[string][]byte, len(entries))
	for _, entry := range entries {
		contents[entry.Name()], _ = files.ReadFile(folder + "/" + entry.Name())
	}

	return contents
}
