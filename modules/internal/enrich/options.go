package enrich

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/textfile"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

const defaultOutput = "answer"

// questionOptions are those of every module that asks one question about each row.
type questionOptions struct {
	Model string `spec:"model,required" doc:"A role in the spec's models."`

	Prompt     string `spec:"prompt" doc:"A Jinja template over the row's columns."`
	PromptFile string `spec:"prompt_file" doc:"A file that holds the prompt instead."`
	System     string `spec:"system" doc:"The system prompt, which is plain text and the same for every row."`

	Schema     specs.JSON `spec:"schema" doc:"The JSON Schema of an answer. Without one, the answer is text."`
	SchemaFile string     `spec:"schema_file" doc:"A JSON file that holds the schema instead."`
	Output     string     `spec:"output" doc:"The column for the answer."`

	Temperature     *float64   `spec:"temperature" min:"0" doc:"By default the gateway's."`
	Seed            *int64     `spec:"seed" doc:"For a gateway that takes one. Another seed asks anew."`
	MaxOutputTokens *int       `spec:"max_output_tokens" min:"1" doc:"The most tokens in a reply, with its reasoning."`
	RequestArgs     specs.JSON `spec:"request_args" doc:"Further fields for each request, such as top_p."`
}

// plan returns the question, or nil after a mistake. More is whatever else defines it, for its hash.
func (o *questionOptions) plan(p dag.Planner, more ...string) *question {
	q := &question{model: p.Model("model", o.Model), output: o.Output, shared: o.settings(p)}

	var (
		source string
		ok     bool
	)

	q.template, source = o.template(p)
	q.schema, q.shared.Schema, ok = o.schema(p)

	if q.template == nil || !ok {
		return nil
	}

	system := o.system(p, q.template)
	if system != "" {
		q.shared.Messages = []llm.Message{{Role: llm.System, Content: system}}
	}

	answers := arrow.DataType(arrow.BinaryTypes.String)
	if q.schema != nil {
		answers = q.schema.Type()
	}

	q.result = withOutput(p, o.Output, answers)
	q.hash = label.Hash(append([]string{source, system, q.shared.Schema}, more...)...)
	p.DependsOn(q.hash)

	return q
}

// withOutput returns the input's columns with one that a model writes, and its mark.
func withOutput(p dag.Planner, output string, t arrow.DataType) *arrow.Schema {
	if err := label.Check(p.Schema(), output); err != nil {
		p.Errorf("output", "%v", err)

		return p.Schema()
	}

	if p.Schema().HasField(output) {
		p.Warn("it replaces the model-labelled column " + output + "; set `output` to keep both")
	}

	return columns.Extend(p.Schema(), columns.Field(output, t), label.Field(output))
}

// marked names an output and its mark.
func marked(output string) []string {
	return []string{output, label.By(output)}
}

func (o *questionOptions) settings(p dag.Planner) llm.Chat {
	if o.RequestArgs.Given() {
		if err := gateway.CheckArgs(o.RequestArgs.Text); err != nil {
			p.Errorf("request_args", "%v", err)
		}
	}

	chat := llm.Chat{Temperature: o.Temperature, Seed: o.Seed, Args: o.RequestArgs.Text}
	if o.MaxOutputTokens != nil {
		chat.MaxTokens = *o.MaxOutputTokens
	}

	return chat
}

// given is the text of an option that may stand in a file instead.
type given struct {
	// option is where its mistakes go, and name is what they call it.
	option, name string

	text string
}

// inlineOrFile returns the text of an option or of its file, or false after a mistake.
func inlineOrFile(p dag.Planner, option, inline, path string) (given, bool) {
	if path == "" {
		return given{option: option, name: option, text: inline}, true
	}

	file := option + "_file"
	if inline != "" {
		p.Errorf(file, "give `%s` or `%s`, not both", option, file)

		return given{}, false
	}

	content, err := textfile.Read(path)
	if err == nil && strings.TrimSpace(string(content)) == "" {
		err = fmt.Errorf("%s is empty", path)
	}

	if err != nil {
		p.Errorf(file, "%v", err)

		return given{}, false
	}

	return given{option: file, name: path, text: string(content)}, true
}

// template returns the prompt, or nil after a mistake. Its source is without what makes no difference to it.
func (o *questionOptions) template(p dag.Planner) (_ *prompt.Template, source string) {
	found, ok := inlineOrFile(p, "prompt", o.Prompt, o.PromptFile)
	if !ok {
		return nil, ""
	}

	if strings.TrimSpace(found.text) == "" {
		p.Errorf("prompt", "`prompt` or `prompt_file` must say what to ask")

		return nil, ""
	}

	template, err := prompt.Parse(found.name, found.text, p.Schema())
	if err != nil {
		for mistake := range strings.SplitSeq(err.Error(), "\n") {
			p.Errorf(found.option, "%s", mistake)
		}

		return nil, ""
	}

	return template, strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(found.text), "\n")
}

var templateTag = regexp.MustCompile(`\{\{\s*\w[^{}"]*\}\}|\{%`)

func (o *questionOptions) system(p dag.Planner, template *prompt.Template) string {
	if templateTag.MatchString(o.System) {
		p.Warn("`system` is no template, and is sent as it is; put columns into `prompt`")
	}

	if template.Fences() {
		return strings.TrimSpace(strings.TrimSpace(o.System) + "\n\n" + prompt.FenceNotice)
	}

	return strings.TrimSpace(o.System)
}

// schema returns that of the answers and its JSON, which are nil and empty for text, or false after a mistake.
func (o *questionOptions) schema(p dag.Planner) (_ *typed.Schema, text string, ok bool) {
	found, ok := inlineOrFile(p, "schema", o.Schema.Text, o.SchemaFile)
	if found.text == "" {
		return nil, "", ok
	}

	schema, err := typed.Compile(found.text)
	if line := jsontext.BrokenLine([]byte(found.text)); line > 0 {
		p.Errorf(found.option, "cannot use %s:%d: it is not JSON", found.name, line)
	} else if err != nil {
		p.Errorf(found.option, "cannot use %s: %v", found.name, err)
	}

	return schema, jsontext.Compact(found.text), err == nil
}
