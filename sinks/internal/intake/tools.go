package intake

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/textfile"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// standIns are the definitions of the option `tools`, for logs that have none.
type standIns struct {
	json     string
	redacted bool
}

func loadTools(p dag.Planner, path string) standIns {
	if path == "" {
		return standIns{}
	}

	text, err := textfile.Read(path)
	if err != nil {
		p.Errorf("tools", "%v", err)

		return standIns{}
	}

	tools, err := message.ReadTools(string(text))
	if err != nil {
		place := path
		if line := jsontext.BrokenLine(text); line > 0 {
			place = fmt.Sprintf("%s:%d", path, line)
		}

		p.Errorf("tools", "cannot use %s: %v", place, err)
	}

	p.DependsOn(fmt.Sprintf("%x", sha256.Sum256(text)))

	return withoutSecrets(p, path, tools)
}

// withoutSecrets returns definitions as a reader of logs would leave them by default.
func withoutSecrets(p dag.Planner, path string, tools []trajectory.Definition) standIns {
	redactor := redact.BuiltIn()

	given := trajectory.ToolsJSON(tools)

	kept := trajectory.ToolsJSON(privacy.New(redactor, trajectory.FullContent).Tools(tools))
	if kept != given {
		p.Warn(fmt.Sprintf("%s holds credentials, which are exported as placeholders; remove them from the file", path))
	}

	return standIns{json: kept, redacted: redact.Marked(kept)}
}

// define gives them to a trajectory without its own. Its recorded ids would spell out what was redacted of them, and
// so go with it.
func (s standIns) define(t *trajectory.Trajectory) {
	if t.Tools != "" {
		return
	}

	if t.Tools = s.json; s.redacted {
		for i := range t.Messages {
			t.Messages[i].Recorded = trajectory.Recorded{}
		}
	}
}

// undefinedCalls measures, for each sample that has any, its trained calls to tools without a definition.
const undefinedCalls = "undefined_calls"

// Calls counts the calls in one batch. Its zero value is ready.
type Calls struct {
	// defined has the names in tools. Most samples have the same as the one before.
	tools   string
	defined map[string]bool
}

// Count notes the trained calls of exported samples whose tools have no definition, for [Advise] to warn of.
func (c *Calls) Count(out dag.Shards, samples ...trajectory.Sample) {
	for _, sample := range samples {
		if n := c.undefinedIn(sample); n > 0 {
			out.Measure(undefinedCalls, n)
		}
	}
}

func (c *Calls) undefinedIn(sample trajectory.Sample) (n int64) {
	if sample.Tools != c.tools {
		c.tools, c.defined = sample.Tools, nil
	}

	for _, m := range sample.Messages {
		if !m.Trained || len(m.Calls) == 0 {
			continue
		}

		if c.defined == nil {
			c.defined = toolNames(c.tools)
		}

		for _, call := range m.Calls {
			if !c.defined[call.Name] {
				n++
			}
		}
	}

	return n
}

func toolNames(tools string) map[string]bool {
	names := map[string]bool{}

	// A tool that the provider runs has a name at the top, or only a type.
	for _, tool := range gjson.Parse(tools).Array() {
		names[cmp.Or(tool.Get("function.name").Str, tool.Get("name").Str, tool.Get("type").Str)] = true
	}

	return names
}

func adviseOnTools(export dag.Export) {
	if calls := export.Measured(undefinedCalls); calls.Count > 0 {
		export.Warn(fmt.Sprintf("trained calls name tools that have no definition (calls: %d, samples: %d), so the "+
			"model would learn to call tools that it was not shown. If the log has no definitions, give them in a "+
			"JSON file with the option `tools`", calls.Sum, calls.Count))
	}
}
