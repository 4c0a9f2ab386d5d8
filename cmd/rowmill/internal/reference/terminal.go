package reference

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// List writes each module's name and summary, one to a line.
func List(w io.Writer, registry *dag.Registry) {
	table := newTable(w)
	defer table.Flush()

	for _, module := range registry.Modules() {
		fmt.Fprintf(table, "%s\t%s\n", module.Name, module.Summary)
	}
}

// Page writes what a module does, its options and an example.
func Page(w io.Writer, module dag.Module) {
	entry := Describe(module)

	fmt.Fprintf(w, "%s: %s\n", entry.Name, entry.Summary)

	if entry.Doc != "" {
		fmt.Fprintf(w, "\n%s\n", entry.Doc)
	}

	if len(entry.Options) > 0 {
		fmt.Fprint(w, "\nOptions:\n")
		writeOptions(w, flatten(entry.Options, ""))
	}

	fmt.Fprintf(w, "\nExample:\n%s", indent(entry.Example, "  "))
}

func writeOptions(w io.Writer, options []specs.Option) {
	table := newTable(w)
	defer table.Flush()

	for _, option := range options {
		facts := []string{accepted(option, func(text string) string { return text })}

		if option.Required {
			facts = append(facts, "required")
		} else if option.Default != nil {
			facts = append(facts, "default "+literal(option.Default))
		}

		fmt.Fprintf(table, "  %s\t%s\n", option.Name, strings.Join(facts, "; "))

		if option.Doc != "" {
			fmt.Fprintf(table, "\t%s\n", option.Doc)
		}
	}
}

func newTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
}
