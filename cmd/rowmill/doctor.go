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
	"github.com/rowmill/rowmill/llm"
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
		role := doctor.Role{Config: engine.GatewayConfig(name, spec.Models[name])}
		for _, step := range spec.Steps {
			addUse(&role, step)
		}

		roles = append(roles, role)
	}

	return roles, nil
}

// requestOptions are the options of a step that go into each of its requests, under the same name in every module.
type requestOptions struct {
	Model string `spec:"model"`

	Temperature     *float64   `spec:"temperature"`
	Seed            *int64     `spec:"seed"`
	MaxOutputTokens int        `spec:"max_output_tokens"`
	RequestArgs     specs.JSON `spec:"request_args"`
	Dimensions      int        `spec:"dimensions"`
}

// addUse notes what a step asks of a role, if it names that one.
func addUse(role *doctor.Role, step *specs.Step) {
	var o requestOptions

	// The other options are unknown here, and their mistakes are for `check` to find.
	if _, _ = step.Decode(&o); o.Model != role.Config.Role {
		return
	}

	switch step.Uses {
	case "embed":
		role.Embeds = true
	case "llm", "agent":
		role.Chats = true
	case "cluster":
		// Its seed is not the model's.
		role.Chats = true

		return
	default:
		return
	}

	if o != (requestOptions{Model: o.Model}) {
		chat := llm.Chat{Temperature: o.Temperature, Seed: o.Seed, MaxTokens: o.MaxOutputTokens, Args: o.RequestArgs.Text}
		role.Settings = append(role.Settings, doctor.Settings{Step: step.ID, Chat: chat, Dimensions: o.Dimensions})
	}
}
