// Package recipes holds the ready-made specs that `rowmill init` writes.
package recipes

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Recipe is a commented spec.
type Recipe struct {
	Name string

	// Summary is the spec's first comment.
	Summary string
	Text    []byte
}

// All returns the recipes, in order of name.
func All() []Recipe {
	entries, _ := files.ReadDir(".") // embedded files cannot fail to be read

	recipes := make([]Recipe, len(entries))

	for i, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		summary, _, _ := strings.Cut(strings.TrimPrefix(string(text), "# "), "\n")
		recipes[i] = Recipe{Name: strings.TrimSuffix(entry.Name(), ".yaml"), Summary: summary, Text: text}
	}

	return recipes
}
