package reference

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

const introduction = `<!-- Generated from the modules' own declarations. Edit those, not this page. -->

# Modules

A step names its module under ` + "`uses`" + ` and gives the module's options under ` + "`with`" + `.
[Specs](specs.md) explains steps and the types of options. A name with a dot is an option inside another.

| Module | What it does |
|---|---|
`

// Markdown returns the manual's page on modules.
func Markdown(registry *dag.Registry) []byte {
	page := bytes.NewBufferString(introduction)

	for _, module := range registry.Modules() {
		fmt.Fprintf(page, "| [`%s`](#%[1]s) | %s |\n", module.Name, cell(module.Summary))
	}

	for _, module := range registry.Modules() {
		writeSection(page, Describe(module))
	}

	return page.Bytes()
}

func writeSection(page *bytes.Buffer, entry Entry) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n", entry.Name, entry.Summary)

	if entry.Doc != "" {
		fmt.Fprintf(page, "\n%s\n", entry.Doc)
	}

	if len(entry.Options) > 0 {
		page.WriteString("\n| Option | Takes | Default | Meaning |\n|---|---|---|---|\n")
	}

	for _, option := range flatten(entry.Options, "") {
		fmt.Fprintf(page, "| %s | %s | %s | %s |\n",
			code(option.Name), cell(accepted(option, code)), cell(defaultCell(option)), cell(prose(option.Doc)))
	}

	fmt.Fprintf(page, "\n```yaml\n%s```\n", entry.Example)
}

func defaultCell(option specs.Option) string {
	switch {
	case option.Required:
		return "required"
	case option.Default != nil:
		return code(literal(option.Default))
	default:
		return ""
	}
}

func code(text string) string {
	return "`" + text + "`"
}

// prose keeps plain text, such as "<name>" or "*.jsonl", from being read as markup.
func prose(text string) string {
	return strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`).Replace(text)
}

// cell keeps Markdown inside its cell of a table.
func cell(markdown string) string {
	return strings.NewReplacer("|", `\|`, "\n", " ").Replace(markdown)
}
