// Package recipes holds the ready-made specs that `rowmill init` writes.
package recipes

import (
	"embed"
	"io/fs"
	"strings"
)

// The patterns go by type, to leave out what running a recipe in place leaves behind.
//
//go:embed *.yaml */*.yaml */*.json */*.jsonl */*.py */*.sh
//go:embed */*/*.yaml */*/*.json */*/*.jsonl */*/*.csv */*/*.txt
var files embed.FS

// Recipe is a commented spec.
type Recipe struct {
	Name string

	// Summary is the spec's first comment.
	Summary string
	Text    []byte

	// Files are the programs and other files that belong beside the spec, by their paths from it.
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
	contents := map[string][]byte{}

	_ = fs.WalkDir(files, folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			contents[strings.TrimPrefix(path, folder+"/")], err = files.ReadFile(path)
		}

		return err // most recipes have no folder
	})

	return contents
}
