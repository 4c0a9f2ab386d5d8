package enrich

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/program"
	"github.com/rowmill/rowmill/internal/toolloop"
	"github.com/rowmill/rowmill/specs"
)

const (
	usualTimeout     = 30 * time.Second
	usualConcurrency = 4
)

type commandOptions struct {
	Name        string `spec:"name,required" pattern:"[A-Za-z][A-Za-z0-9_-]{0,63}" doc:"What the model calls it."`
	Description string `spec:"description,required" doc:"What it does, for the model."`

	Command []string   `spec:"command,required" doc:"The program and its arguments, as a list. No shell reads them."`
	Schema  specs.JSON `spec:"schema" doc:"The JSON Schema of the model's arguments, which go to standard input."`
	Env     []string   `spec:"env" pattern:"[A-Za-z_][A-Za-z0-9_]*" doc:"The names of further variables to pass on."`

	Timeout     specs.Duration `spec:"timeout" doc:"How long one call may run. By default, 30s."`
	Concurrency *int           `spec:"concurrency" min:"1" doc:"The most calls that run at once. By default, 4."`
}

func commandTools(p dag.Planner, commands []commandOptions) (tools []*toolloop.Tool) {
	for i, o := range commands {
		option := fmt.Sprintf("commands.%d.", i)

		o.findProgram(p, option+"command")

		for _, err := range program.Unset(o.Env) {
			p.Errorf(option+"env", "%v", err)
		}

		tool, err := toolloop.Command{
			Name: o.Name, Description: o.Description, Argv: o.Command, Schema: o.Schema.Text, Env: o.Env,
			Timeout: cmp.Or(time.Duration(o.Timeout), usualTimeout), Concurrency: *cmp.Or(o.Concurrency, new(usualConcurrency)),
		}.Tool()
		if err != nil {
			p.Errorf(option+"schema", "cannot use the schema: %v", err)

			continue
		}

		tools = append(tools, tool)
	}

	return tools
}

// findProgram makes the step depend on the program, and on each of its arguments that is a file, such as a script.
func (o *commandOptions) findProgram(p dag.Planner, option string) {
	found, err := program.Find(o.Command[0])
	if err != nil {
		p.Errorf(option, "%v", err)
	} else if !p.Checking() {
		for _, path := range slices.Concat([]string{found}, o.Command[1:]) {
			p.DependsOn(fingerprint(path))
		}
	}
}

// fingerprint hashes a file, and is empty for anything else. One that cannot be read is the command's to complain of.
func fingerprint(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}

	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()

	hash := xxh3.New()
	_, _ = io.Copy(hash, file)

	return fmt.Sprintf("%x", hash.Sum128().Bytes())
}
