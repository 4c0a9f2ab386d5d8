package tokenize

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/hub"
	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/tokenizer"
)

// defaultDate stands in for today, so that an export is the same on any day.
const defaultDate = "2026-01-01"

// planning is one call of Plan.
type planning struct {
	*Options

	planner  dag.Planner
	mistaken bool

	files  *hub.Model
	config chat.Config
}

func (p *planning) errorf(option, format string, args ...any) {
	p.planner.Errorf(option, format, args...)
	p.mistaken = true
}

// Plan loads the tokenizer and the template. It returns neither tokens nor an error after a mistake in the spec.
// Without a tokenizer, only recorded ids can be exported.
func (o *Options) Plan(ctx context.Context, planner dag.Planner) (*Tokens, error) {
	p := &planning{Options: o, planner: planner, config: chat.Config{
		MaxTokens: o.MaxTokens, OnRewrite: chat.OnRewrite(o.OnRewrite), Recorded: chat.RecordedUse(o.Recorded),
	}}

	if o.Tokenizer == "" {
		p.doWithoutTokenizer()
	} else if err := p.load(ctx); err != nil {
		return nil, err
	}

	if p.mistaken {
		return nil, nil
	}

	model, err := chat.NewModel(p.config)
	if err != nil {
		planner.Errorf(p.templateOption(), "%v", err)

		return nil, nil
	}

	tokens := &Tokens{options: *o, model: model}
	if p.files != nil {
		tokens.description = p.describe(model)
	}

	return tokens, nil
}

func (p *planning) doWithoutTokenizer() {
	if option := p.givenForTokenizer(); option != "" {
		p.errorf(option, "%s needs `tokenizer`", option)
	}

	if p.config.Recorded == chat.Ignore {
		p.errorf("recorded_tokens", "without `tokenizer`, recorded ids are all there is to export")
	}
}

func (p *planning) load(ctx context.Context) (err error) {
	if p.config.Date, err = time.Parse(time.DateOnly, cmp.Or(p.Date, defaultDate)); err != nil {
		p.errorf("date", "date must be a day, written like %s", defaultDate)
	}

	p.files, err = hub.Load(ctx, p.Tokenizer, hub.Options{ReadOnly: p.planner.Checking()})
	if hub.Passing(err) || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}

	if err != nil {
		p.errorf("tokenizer", "%v", err)

		return nil
	}

	for _, warning := range p.files.Warnings {
		p.planner.Warn(warning)
	}

	p.chooseTemplates()
	p.setVariables()

	if p.config.Tokenizer, err = tokenizer.Parse(p.files.Tokenizer); err != nil {
		p.errorf("tokenizer", "tokenizer %q: %v", p.Tokenizer, err)

		return nil
	}

	p.config.Unguarded = p.idsOf("allow_tokens", p.AllowTokens)
	p.config.Stops = slices.Concat(p.files.StopIDs, p.idsOf("stop_tokens", p.StopTokens))

	for _, token := range p.config.Tokenizer.Added() {
		if token.Text == p.files.SpecialTokens["eos_token"] {
			p.config.Stops = append(p.config.Stops, token.ID)
		}
	}

	return nil
}

// templateOption names the option that the template comes from.
func (p *planning) templateOption() string {
	if p.Template != "" {
		return "template"
	}

	return "tokenizer"
}

// chooseTemplates picks as transformers does: a model's template named tool_use is for conversations with tools.
func (p *planning) chooseTemplates() {
	if p.Template != "" {
		content, err := os.ReadFile(p.Template)
		if p.config.Template.Name = p.Template; err == nil {
			p.config.Template.Text, err = hub.DecodeTemplate(p.Template, content)
		}

		if err != nil {
			p.errorf("template", "%v", err)
		}

		return
	}

	p.config.Template = chat.Source{Name: "the chat template of " + p.Tokenizer, Text: p.files.Templates["default"]}
	p.config.ToolTemplate = chat.Source{Name: "the tool template of " + p.Tokenizer, Text: p.files.Templates["tool_use"]}

	if p.config.Template.Text == "" {
		p.errorf("tokenizer", "%s has no default chat template; name a Jinja file with `template`", p.Tokenizer)
	}
}

// setVariables gives the template the model's special tokens, and over them the spec's arguments.
func (p *planning) setVariables() {
	values := map[string]jinja.Value{}
	for name, token := range p.files.SpecialTokens {
		values[name] = jinja.String(token, 0)
	}

	for key, value := range gjson.Parse(p.TemplateArgs.Text).ForEach {
		name, err := key.Str, chat.CheckVariable(key.Str)
		if err == nil {
			values[name], err = jinja.ParseJSON(value.Raw, 0)
		}

		if err != nil {
			p.errorf("template_args."+name, "%v", err)
		} else if !strings.Contains(p.config.Template.Text+p.config.ToolTemplate.Text, name) {
			p.planner.Warn(fmt.Sprintf("the template does not mention %q, so that entry of `template_args` does nothing", name))
		}
	}

	for _, name := range slices.Sorted(maps.Keys(values)) {
		p.config.Variables = append(p.config.Variables, jinja.Entry{Key: name, Value: values[name]})
	}
}

// idsOf finds the added tokens that an option lists.
func (p *planning) idsOf(option string, wanted []string) (ids []int32) {
	var texts []string

	added := p.config.Tokenizer.Added()
	for _, token := range added {
		texts = append(texts, token.Text)
	}

	for i, text := range wanted {
		if at := slices.Index(texts, text); at >= 0 {
			ids = append(ids, added[at].ID)
		} else {
			p.errorf(fmt.Sprintf("%s.%d", option, i), "the tokenizer has no added token %q%s", text, suggest.Hint(text, texts))
		}
	}

	return ids
}

// describe records all that the ids depend on, for the engine's stored work and for the dataset.
func (p *planning) describe(model *chat.Model) description {
	template, toolTemplate := p.config.Template.Text, p.config.ToolTemplate.Text

	d := description{
		about: map[string]string{
			"tokenizer_sha256": fmt.Sprintf("%x", sha256.Sum256(p.files.Tokenizer)),
			"template_sha256":  fmt.Sprintf("%x", sha256.Sum256([]byte(template))),
		},
		facts: map[string]string{"tokenizer": p.shortName(), "stop_tokens": strings.Join(model.Stops(), " ")},
		attachments: map[string][]byte{
			about.Tokenizer:                   p.files.Tokenizer,
			"tokenizer/tokenizer_config.json": tokenizerConfig(p.files.SpecialTokens),
			"tokenizer/chat_template.jinja":   []byte(template),
		},
	}

	if toolTemplate != "" {
		d.about["tool_template_sha256"] = fmt.Sprintf("%x", sha256.Sum256([]byte(toolTemplate)))
		d.attachments["tokenizer/additional_chat_templates/tool_use.jinja"] = []byte(toolTemplate)
	}

	d.facts["tokenizer_revision"], d.about["template_args"] = p.files.Revision, p.TemplateArgs.Text

	if model.Mentions("strftime_now") {
		if d.about["date"] = cmp.Or(p.Date, defaultDate); p.Date == "" {
			p.planner.Warn("the template may write today's date, which is taken to be " + defaultDate + "; `date` sets another")
		}
	}

	unset := func(_, value string) bool { return value == "" }
	maps.DeleteFunc(d.about, unset)
	maps.DeleteFunc(d.facts, unset)
	p.planner.DependsOn(fmt.Sprint(d.about, p.files.SpecialTokens, p.files.StopIDs))

	return d
}

// shortName leaves out where a model's folder lies, as a dataset's card travels.
func (p *planning) shortName() string {
	if p.files.Revision != "" {
		return p.Tokenizer
	}

	return filepath.Base(p.Tokenizer)
}

// tokenizerConfig returns the file that makes transformers take tokenizer.json as it is.
func tokenizerConfig(specialTokens map[string]string) []byte {
	config := map[string]string{"tokenizer_class": "PreTrainedTokenizerFast"}
	maps.Copy(config, specialTokens)

	text, _ := json.MarshalIndent(config, "", "  ") // it holds nothing but text

	return append(text, '\n')
}
