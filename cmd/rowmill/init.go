package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/synthetic"
	"github.com/rowmill/rowmill/pipelines/recipes"
)

const defaultRecipe = "traces"

func (a *app) initCommand() *cobra.Command {
	var list strings.Builder
	for _, recipe := range recipes.All() {
		fmt.Fprintf(&list, "\n  %-11s %s", recipe.Name, recipe.Summary)
	}

	return &cobra.Command{
		Use:   "init [RECIPE]",
		Short: "Write a commented spec to start from",
		Long:  "Write RECIPE.yaml in this folder. The default recipe is " + defaultRecipe + ".\n" + list.String(),
		Args:  takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, defaultRecipe)[0]

			written, err := writeRecipe(".", name)
			if err != nil {
				return err
			}

			return a.show(map[string]any{"spec": name + ".yaml", "files": written}, func(w io.Writer) {
				fmt.Fprintf(w, "Wrote %s.\n%s\n", strings.Join(written, ", "), firstSteps(name, a.invocation()))
			})
		},
	}
}

// firstSteps says what to do with a recipe that has just been written.
func firstSteps(recipe, rowmill string) string {
	const follow = "Follow docs/%s.md in the manual. It starts with:\n  %s\n  %s"

	run := rowmill + " run " + recipe + ".yaml"

	switch recipe {
	case "tuning":
		return fmt.Sprintf(follow, "tuning-loop", "python3 traffic.py monday 300 v1", run)
	case "adoption":
		return fmt.Sprintf(follow, "adoption", "sh shop-week.sh", run)
	case "evolve":
		return fmt.Sprintf("Point its models at a gateway, and then:\n  %[1]s run triage/items.yaml\n"+
			"  %[1]s dataset freeze triage_tuning\n  %[1]s dataset freeze triage_held_out\n"+
			"  %[1]s evolve evolve.yaml", rowmill)
	default:
		return "Point its params at your files, and then:\n  " + run
	}
}

// writeRecipe writes a recipe's files to a folder, with what it reads of the built-in sample. It replaces no file.
func writeRecipe(folder, name string) ([]string, error) {
	var names []string

	files := map[string][]byte{}

	for _, recipe := range recipes.All() {
		if names = append(names, recipe.Name); recipe.Name == name {
			files = sampleFor(recipe)
			files[name+".yaml"] = recipe.Text
			maps.Copy(files, recipe.Files)
		}
	}

	if len(files) == 0 {
		return nil, exitf(exitMisused, "no recipe %q%s", name, suggest.Hint(name, names))
	}

	var paths []string

	for _, path := range slices.Sorted(maps.Keys(files)) {
		if _, err := os.Lstat(filepath.Join(folder, path)); errors.Is(err, fs.ErrNotExist) {
			paths = append(paths, path)
		} else if path == name+".yaml" || !holds(filepath.Join(folder, path), files[path]) {
			return nil, exitf(exitMisused, "%s is there already; move it away first", path)
		}
	}

	for _, path := range paths {
		target := filepath.Join(folder, path)

		err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.WriteFile(target, files[path], 0o666))
		if err != nil {
			return nil, err
		}
	}

	return paths, nil
}

// holds reports whether a file has just that content, as a sample has which came with another recipe.
func holds(path string, content []byte) bool {
	found, err := os.ReadFile(path)

	return err == nil && bytes.Equal(found, content)
}

// sampleFor returns files of the built-in sample by path: the demo's own, and for another recipe those that it names.
func sampleFor(recipe recipes.Recipe) map[string][]byte {
	files := map[string][]byte{}
	if recipe.Name != demoRecipe && !bytes.Contains(recipe.Text, []byte(demoSample+"/")) {
		return files
	}

	for path, content := range synthetic.Sample(demoTasks) {
		top, _, _ := strings.Cut(path, "/")
		if recipe.Name == demoRecipe || bytes.Contains(recipe.Text, []byte(demoSample+"/"+top)) {
			files[demoSample+"/"+path] = content
		}
	}

	if recipe.Name == demoRecipe {
		for name, content := range synthetic.Tokenizer() {
			files[demoSample+"/tokenizer/"+name] = content
		}
	}

	if desk := demoSample + "/desk.jsonl"; bytes.Contains(recipe.Text, []byte(desk)) {
		files[desk] = synthetic.Desk()
	}

	if folder := demoSample + "/curriculum/"; bytes.Contains(recipe.Text, []byte(folder)) {
		for path, content := range synthetic.Skills() {
			files[folder+path] = content
		}
	}

	if routing := demoSample + "/routing/"; bytes.Contains(recipe.Text, []byte(routing)) {
		const runs, tasks = 8000, 1000

		files[routing+"runs.jsonl"], files[routing+"tasks.jsonl"] = synthetic.Routing(1, runs, tasks)
	}

	return files
}
