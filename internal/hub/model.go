package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
)

const (
	tokenizerConfig = "tokenizer_config.json"
	templateFile    = "chat_template.jinja"
	defaultTemplate = "default"
)

var errNoTokenizer = errors.New("it has no " + tokenizerFile + "; if it has only a SentencePiece or tiktoken file, " +
	"convert that with AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER) in Python, and name the folder")

// reader reads a model's files until the first error, and from then on finds none.
type reader struct {
	from source
	err  error
}

// readModel asks for a file only if those before it leave something open.
func readModel(ctx context.Context, from source) (*Model, error) {
	r := &reader{from: from}
	model := &Model{}

	content, found := r.read(ctx, tokenizerFile)
	if !found {
		r.fail(errNoTokenizer)
		return nil, r.err
	}

	model.Tokenizer, r.err = decodeText(tokenizerFile, content)

	settings, architecture := r.config(ctx, tokenizerConfig), r.config(ctx, "config.json")

	model.Templates = r.templates(ctx, settings)
	model.SpecialTokens = r.specialTokens(ctx, settings, architecture)
	model.StopIDs = r.stopIDs(ctx, architecture)

	if r.err != nil {
		return nil, r.err
	}

	return model, nil
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) read(ctx context.Context, name string) (content []byte, found bool) {
	if r.err != nil {
		return nil, false
	}

	content, err := r.from.read(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		r.fail(err)
	}

	return content, err == nil
}

func (r *reader) config(ctx context.Context, name string) (settings config) {
	if content, found := r.read(ctx, name); found {
		settings, r.err = decodeConfig(name, content)
	}

	return settings
}

// templates takes the first kind that the model has: files of their own, those in the tokenizer's settings, or
// chat_template.json. Only the processors of transformers read that last one, so it yields to what a tokenizer reads.
func (r *reader) templates(ctx context.Context, settings config) map[string]string {
	const processorFile = "chat_template.json"

	if templates := r.templateFiles(ctx); len(templates) > 0 {
		return templates
	}

	if templates := r.templatesIn(tokenizerConfig, settings); len(templates) > 0 {
		return templates
	}

	return r.templatesIn(processorFile, r.config(ctx, processorFile))
}

func (r *reader) templateFiles(ctx context.Context) map[string]string {
	templates := map[string]string{}

	add := func(name, path string) {
		if content, found := r.read(ctx, path); found {
			templates[name], r.err = DecodeTemplate(path, content)
		}
	}

	add(defaultTemplate, templateFile)

	if r.err != nil {
		return nil
	}

	files, err := r.from.templates(ctx)
	r.fail(err)

	for _, file := range files {
		add(strings.TrimSuffix(file, templateSuffix), templateFolder+"/"+file)
	}

	return templates
}

func (r *reader) templatesIn(file string, settings config) map[string]string {
	named := map[string]any{}

	switch given := settings["chat_template"].(type) {
	case nil:
	case map[string]any:
		named = given
	case []any:
		for _, item := range given {
			entry, _ := item.(map[string]any)
			name, _ := entry["name"].(string)
			named[name] = entry["template"]
		}
	default:
		named[defaultTemplate] = given
	}

	templates := map[string]string{}

	for name, value := range named {
		text, ok := value.(string)
		if !ok || name == "" {
			r.fail(fmt.Errorf(`%s: "chat_template" must be text, or a list of {"name", "template"}`, file))
		}

		templates[name] = text
	}

	return templates
}

func (r *reader) stopIDs(ctx context.Context, architecture config) []int32 {
	const generationFile = "generation_config.json"

	if ids := r.idsIn(generationFile, r.config(ctx, generationFile)); ids != nil {
		return ids
	}

	if ids := r.idsIn("config.json", architecture); ids != nil {
		return ids
	}

	// A model that also takes images keeps the settings of its language apart.
	language, _ := architecture["text_config"].(map[string]any)

	return r.idsIn("config.json", language)
}

func (r *reader) idsIn(file string, settings config) (ids []int32) {
	values, isList := settings["eos_token_id"].([]any)
	if !isList {
		values = []any{settings["eos_token_id"]}
	}

	for _, value := range values {
		switch id, ok := value.(float64); {
		case value == nil, ok && id < 0: // both are written for "none"
		case ok && id <= math.MaxInt32 && id == math.Trunc(id):
			ids = append(ids, int32(id))
		default:
			r.fail(fmt.Errorf(`%s: "eos_token_id" must be a token's id, or a list of them`, file))
		}
	}

	return ids
}
