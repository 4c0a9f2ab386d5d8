package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/modules"
	"github.com/rowmill/rowmill/sinks"
	"github.com/rowmill/rowmill/specs"
)

// app is what all commands share.
type app struct {
	stdout, stderr io.Writer
	modules        *dag.Registry

	lakeFlag string
	kmsKey   string
	json     bool

	// started says that the command line was understood. An error before that is one of usage.
	started bool
}

// execute runs a command line, and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr}
	if logsJSON(args) {
		a.stderr = newJSONLog(stderr)
	}

	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(a.stderr)

	command, err := root.ExecuteContextC(ctx)

	switch {
	case err == nil:
		return exitCompleted
	case a.started:
		a.logFailure(err, exitCode(err))

		return exitCode(err)
	default:
		a.logFailure(err, exitMisused)
		fmt.Fprintf(a.stderr, "See '%s --help'.\n", command.CommandPath())

		return exitMisused
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "rowmill",
		Short: "Turn the traces of AI agents into Parquet datasets and training exports",
		Example: `  rowmill demo                          # see it work, on a built-in sample
  rowmill peek ./my-traces              # see what your own files hold
  rowmill init                          # write a spec for your own traces
  rowmill run traces.yaml --set traces=./my-traces`,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.start,
	}

	root.PersistentFlags().StringVar(&a.lakeFlag, "lake", "",
		"the lake's `folder` or s3://bucket/prefix (default: $ROWMILL_LAKE, else ./lake)")
	root.PersistentFlags().StringVar(&a.kmsKey, "s3-kms-key", "",
		"the KMS `key` that encrypts what is written to S3 (default: $"+lake.KMSKeyVariable+")")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON value")
	root.PersistentFlags().Var(new(logFormat), "log", "write progress, warnings and errors as text, or as lines of JSON")

	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})

		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}

	group("start", "Get started:", a.demoCommand(), a.peekCommand(), a.initCommand(), a.modulesCommand())
	group("pipelines", "Run pipelines:", a.checkCommand(), a.doctorCommand(), a.runCommand(), a.runsCommand(),
		a.whyCommand())
	group("nightly", "Run them every night:", a.pipelineCommand(), a.backfillCommand(), a.scheduleCommand())
	group("data", "Use the data:", a.sqlCommand(), a.datasetCommand(), a.inspectCommand(), a.verifyCommand(),
		a.gcCommand(), a.eraseCommand())
	group("proof", "Prove that a change helped:", a.evaluatorCommand(), a.reviewCommand(), a.experimentCommand(),
		a.releaseCommand())
	group("learn", "Learn without training:", a.recallCommand(), a.mcpCommand(), a.assetCommand(), a.profileCommand(),
		a.evolveCommand())

	return root
}

func (a *app) start(*cobra.Command, []string) (err error) {
	a.started = true

	if a.modules, err = dag.NewRegistry(modules.All(), sinks.All()); err != nil {
		return err
	}

	// A lake is opened by its URL alone, and takes this from the environment as it does its credentials.
	if a.kmsKey != "" {
		if err := os.Setenv(lake.KMSKeyVariable, a.kmsKey); err != nil {
			return err
		}
	}

	return loadDotEnv()
}

func (a *app) lake() string {
	return cmp.Or(a.lakeFlag, os.Getenv("ROWMILL_LAKE"), "lake")
}

// invocation returns how a suggested command must start, to reach this program and this lake from a shell.
func (a *app) invocation() string {
	start := shellWord(os.Args[0])
	if a.lakeFlag != "" {
		start += " --lake " + shellWord(a.lakeFlag)
	}

	return start
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}

	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (a *app) history(command *cobra.Command) (*history.History, error) {
	return history.Open(command.Context(), a.lake())
}

// show prints a result: as JSON if that was asked for, and otherwise through text.
func (a *app) show(result any, text func(w io.Writer)) error {
	if !a.json {
		text(a.stdout)

		return nil
	}

	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")

	return encoder.Encode(result)
}

// showMistakes prints the JSON that stands for a result when a spec has mistakes, and returns err.
func (a *app) showMistakes(err error) error {
	problems, inSpec := errors.AsType[specs.Problems](err)
	if !inSpec {
		return err
	}

	return errors.Join(err, a.show(map[string]any{"status": "failed", "errors": problems}, func(io.Writer) {}))
}

// takes checks the number of a command's arguments, which its Use line names.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", command.UseLine())
		}

		return nil
	}
}
