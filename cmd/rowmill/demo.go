package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/pipelines"
)

const (
	demoRecipe = "demo"
	demoSample = "demo-sample"
	demoTasks  = 500
	demoQuery  = "select outcome, count(*) as runs from demo_trajectories group by all order by all"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run the main job on a built-in sample",
		Long: `Turn made-up traces of a support agent into a dataset and SFT exports, with no key and no network.
'rowmill init demo' writes out the spec and the sample.`,
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			folder, err := os.MkdirTemp("", "rowmill-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(folder)

			if _, err := writeRecipe(folder, demoRecipe); err != nil {
				return err
			}

			a.say("A synthetic sample: made-up traces of a support agent at work on %d tasks.\n\n", demoTasks)

			config := pipelines.Config{Params: params{"sample": filepath.Join(folder, demoSample)}}
			if err := a.run(command.Context(), filepath.Join(folder, demoRecipe+".yaml"), config); err != nil {
				return err
			}

			a.say("\nNow see which tokens are trained, or ask the lake something:\n")
			a.say("  %[1]s inspect demo_tokens\n  %[1]s sql %[2]q\n", a.invocation(), demoQuery)

			return nil
		},
	}
}

// say prints words for a person, which have no place in JSON.
func (a *app) say(format string, args ...any) {
	if !a.json {
		fmt.Fprintf(a.stdout, format, args...)
	}
}
