package main

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/display"
	"github.com/rowmill/rowmill/internal/doctor"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/specs"
)

func (a *app) doctorCommand() *cobra.Command {
	set := params{}

	command := &cobra.Command{
		Use:   "doctor [SPEC]",
		Short: "Try the lake and a spec's models, and explain what is wrong",
		Long: "Try the lake, and each of a spec's models with a tiny request. Reads no input, and leaves nothing behind. " +
			"Exits with 4 if a check fails.",
		Example: "  rowmill doctor labels.yaml",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			roles, err := readRoles(args, set)
			if err != nil {
				return a.showMistakes(err)
			}

			report, err := doctor.Examine(command.Context(), a.lake(), roles)
			if err != nil {
				return err
			}

			err = a.show(report, func(w io.Writer) { display.Checkup(w, report) })
			if err == nil && !report.OK {
				return exitf(exitRefused, "a check failed")
			}

			return err
		},
	}

	command.Flags().Var(set, "set", "replace a param's default; may be repeated")

	return command
}

// readRoles returns the roles of the spec that the arguments name, if they name one.
func readRoles(args []string, set params) (roles []doctor.Role, err error) {
	if len(args) == 0 {
		if len(set) > 0 {
			return nil, exitf(exitMisused, "--set needs a spec")
		}

		return nil, nil
	}

	text, err := os.ReadFile(args[0])
	if err != nil {
		return nil, specs.Problems{{Pos: specs.Pos{File: args[0]}, Message: errors.Unwrap(err).Error()}}
	}

	spec, problems := specs.Parse(args[0], text, specs.Values{Params: set})
	if err := problems.Err(); err != nil {
		return nil, err
	}

	for _, name := range slices.Sorted(maps.Keys(spec.Models)) {
		roles = append(roles, doctor.Role{
			Config: engine.GatewayConfig(name, spec.Models[name]),
			Chats:  isAsked(spec, name, "llm", "agent"),
			Embeds: isAsked(spec, name, "embed"),
		})
	}

	return roles, nil
}

// isAsked reports whether a step that uses one of the modules names the role.
func isAsked(spec *specs.Spec, role string, modules ...string) bool {
	return slices.ContainsFunc(spec.Steps, func(step *specs.Step) bool {
		var options struct {
			Model string `spec:"model"`
		}

		// The other options are unknown here, and their mistakes are for `check` to find.
		_, _ = step.Decode(&options)

		return options.Model == role && slices.Contains(modules, step.Uses)
	})
}
