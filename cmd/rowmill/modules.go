package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/cmd/rowmill/internal/reference"
	"github.com/rowmill/rowmill/internal/suggest"
)

func (a *app) modulesCommand() *cobra.Command {
	var schema, markdown bool

	command := &cobra.Command{
		Use:     "modules [NAME]",
		Short:   "List the modules, or show one's options",
		Example: "  rowmill modules dedup_minhash\n  rowmill modules --schema > spec.schema.json",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case (schema || markdown) && len(args) > 0 || markdown && (schema || a.json):
				return exitf(exitMisused, "--schema and --markdown each cover all modules, in a format of their own")
			case schema:
				return a.write(reference.Schema(a.modules))
			case markdown:
				return a.write(reference.Markdown(a.modules), nil)
			case len(args) > 0:
				return a.showModule(args[0])
			default:
				return a.listModules()
			}
		},
	}

	command.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of specs, for editors")
	command.Flags().BoolVar(&markdown, "markdown", false, "print the whole reference as Markdown")

	return command
}

func (a *app) write(text []byte, err error) error {
	if err == nil {
		_, err = a.stdout.Write(text)
	}

	return err
}

func (a *app) showModule(name string) error {
	module, known := a.modules.Lookup(name)
	if !known {
		return exitf(exitMisused, "no module %q%s", name, suggest.Hint(name, a.modules.Names()))
	}

	return a.show(reference.Describe(module), func(w io.Writer) { reference.Page(w, module) })
}

func (a *app) listModules() error {
	var entries []reference.Entry
	for _, module := range a.modules.Modules() {
		entries = append(entries, reference.Describe(module))
	}

	return a.show(entries, func(w io.Writer) { reference.List(w, a.modules) })
}
