package main

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/recall/served"
	"github.com/rowmill/rowmill/pipelines"
)

func (a *app) recallCommand() *cobra.Command {
	var (
		request served.Request
		calls   []string
	)

	command := &cobra.Command{
		Use:   "recall TEXT --cases DATASET",
		Short: "Find the past cases that are like a task, and what they advise",
		Long: `Find the past cases that are like a task, and what they advise.

It prints the most alike cases, the adopted playbooks that fit, the tools that verified successes
called, and how each next action has gone. What was served is appended to the dataset recall_log.`,
		Example: `  rowmill recall "Move my flight to Friday" --cases memory
  rowmill recall "The parser tests fail" --cases memory --tenant acme --json
  rowmill recall "The parser tests fail" --cases memory --calls read,run_tests:failed`,
		Args: takesWithFlags(1),
	}

	service := addServiceFlags(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.Task, request.Run = args[0], service.run

		for _, call := range calls {
			name, failed := strings.CutSuffix(strings.TrimSpace(call), ":failed")
			request.Calls = append(request.Calls, recall.Step{Action: name, Failed: failed})
		}

		s, err := a.openService(command, service, "command")
		if err != nil {
			return a.showMistakes(err)
		}

		reply, err := s.Recall(command.Context(), request)
		if err == nil {
			err = a.show(reply, func(w io.Writer) { display.Recalled(w, reply) })
		}

		return errors.Join(err, s.Close(command.Context()))
	}

	flags := command.Flags()
	flags.StringSliceVar(&calls, "calls", nil, "the `TOOLS` that the run has called so far, each as NAME or NAME:failed")
	flags.StringVar(&request.Fingerprint.Kind, "kind", "", "prefer cases of this `KIND` of problem")
	flags.StringVar(&request.Fingerprint.FailureMode, "failure-mode", "", "prefer cases that failed in this `WAY`")
	flags.StringSliceVar(&request.Fingerprint.Tools, "tools", nil, "prefer cases that needed these `TOOLS`")
	flags.IntVar(&request.Limit, "limit", recall.DefaultLimit, "the most cases")

	return command
}

// serviceFlags are those that recall and mcp share.
type serviceFlags struct {
	served.Options

	tenant, run string
}

func addServiceFlags(command *cobra.Command) *serviceFlags {
	f, set := &serviceFlags{}, params{}
	f.Embedding.Params = set

	flags := command.Flags()
	flags.StringVar(&f.Cases, "cases", "", "the `DATASET` of cases, as NAME or NAME@VERSION")
	flags.StringVar(&f.tenant, "tenant", "", "the `ID` of the tenant; needed where the cases are of several")
	flags.StringVar(&f.User, "user", "", "the `ID` of the user, who alone is shown the texts of their own cases")
	flags.StringVar(&f.run, "run", "", "the task_run_id of the run that asks, whose hash is logged")
	flags.IntVar(&f.Budget, "budget", recall.DefaultBudget, "the most `TOKENS` of a reply")
	flags.StringVar(&f.Embedding.Models, "models", "", "a spec, or another `FILE`, whose models can embed the task")
	flags.StringVar(&f.Embedding.Role, "role", "embed", "the `ROLE` there that has embedded the cases")
	flags.Var(set, "set", "replace the default of a param in that file; may be repeated")
	flags.BoolVar(&f.NoLog, "no-log", false, "write nothing to the lake, and so keep no record of what is served")

	_ = command.MarkFlagRequired("cases") // it fails only for a flag that there is not

	return f
}

func (a *app) openService(command *cobra.Command, f *serviceFlags, via string) (*served.Service, error) {
	if command.Flags().Changed("tenant") {
		f.Tenant = &f.tenant
	}

	var warning sync.Mutex

	f.Via, f.Trial = via, strings.FieldsFunc(os.Getenv(adopted.TrialVariable), func(r rune) bool { return r == ',' })
	f.Warn = func(text string) {
		warning.Lock()
		defer warning.Unlock()

		display.Warnings(a.stderr, []string{text})
	}

	// A reader that goes away must not end the process before the log is written.
	signal.Ignore(syscall.SIGPIPE)

	return served.Open(command.Context(), pipelines.Config{Modules: a.modules, Lake: a.lake(), Threads: 1}, f.Options)
}
