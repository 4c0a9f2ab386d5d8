package hub_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/rowmill/rowmill/internal/hub"
)

// texts are files by path, or templates or tokens by name.
type texts = map[string]string

const vocabulary = `{"model": {}}`

func write(t *testing.T, root string, files texts) {
	t.Helper()

	for name, content := range files {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(content), 0o666))
	}
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

// folderOf returns a folder with a tokenizer and those files.
func folderOf(t *testing.T, files texts) string {
	t.Helper()

	root := t.TempDir()
	write(t, root, texts{"tokenizer.json": vocabulary})
	write(t, root, files)

	return root
}

func load(t *testing.T, ref string) *hub.Model {
	t.Helper()

	model, err := hub.Load(t.Context(), ref, hub.Hasty(hub.Options{}))
	must(t, err)

	return model
}

func wantRefused(t *testing.T, ref, want string) {
	t.Helper()

	_, err := hub.Load(t.Context(), ref, hub.Hasty(hub.Options{}))
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
		t.Errorf("%s: got %v, want %q and no token", ref, err, want)
	}
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()

	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestWhichTemplatesCount(t *testing.T) {
	const (
		settings  = `{"chat_template": "in settings"}`
		processor = `{"chat_template": "for processors"}`
		named     = `{"chat_template": [{"name": "default", "template": "a"}, {"name": "rag", "template": "b"}]}`
	)

	for _, c := range []struct{ files, want texts }{
		{texts{}, texts{}},
		{texts{"tokenizer_config.json": named}, texts{"default": "a", "rag": "b"}},
		{texts{"tokenizer_config.json": settings, "chat_template.json": processor}, texts{"default": "in settings"}},
		{
			texts{"tokenizer_config.json": `{"chat_template": null}`, "chat_template.json": processor},
			texts{"default": "for processors"},
		},
		{texts{"tokenizer_config.json": named, "chat_template.jinja": "own"}, texts{"default": "own"}},
		{texts{"tokenizer_config.json": settings, "additional_chat_templates/rag.jinja": "r"}, texts{"rag": "r"}},
		{
			texts{
				"chat_template.jinja": "own", "additional_chat_templates/tool_use.jinja": "t",
				"additional_chat_templates/._tool_use.jinja": "\x00", "additional_chat_templates/notes.txt": "n",
			},
			texts{"default": "own", "tool_use": "t"},
		},
	} {
		wantEqual(t, load(t, folderOf(t, c.files)).Templates, c.want)
	}
}

func TestSpecialTokens(t *testing.T) {
	const older = `{"eos_token": {"content": "<map>"}, "pad_token": null, "image_token": "<lost>", "own_token": "<own>"}`

	for _, c := range []struct {
		settings string
		want     texts
	}{
		{
			`{"bos_token": {"__type": "AddedToken", "content": "<b>"}, "eos_token": "<e>", "pad_token": "<p>",
			  "image_token": "<i>", "add_bos_token": true, "additional_special_tokens": ["<x>"]}`,
			texts{"bos_token": "<b>", "eos_token": "<map>", "image_token": "<i>", "own_token": "<own>"},
		},
		{
			`{"added_tokens_decoder": {}, "eos_token": "<e>", "extra_special_tokens": {"boi": "<boi>"}}`,
			texts{"eos_token": "<e>", "boi": "<boi>"},
		},
		{
			`{"added_tokens_decoder": {}, "tokenizer_class": "LlamaTokenizerFast", "unk_token": null, "eos_token": "<e>"}`,
			texts{"bos_token": "<s>", "eos_token": "<e>"},
		},
	} {
		root := folderOf(t, texts{"tokenizer_config.json": c.settings, "special_tokens_map.json": older})
		wantEqual(t, load(t, root).SpecialTokens, c.want)
	}

	wantEqual(t, load(t, folderOf(t, texts{"config.json": `{"model_type": "gpt2"}`})).SpecialTokens["eos_token"],
		"<|endoftext|>")
}

func TestStopIDs(t *testing.T) {
	for _, c := range []struct {
		generation, architecture string
		want                     []int32
	}{
		{`{"eos_token_id": [7, 0]}`, `{"eos_token_id": 2}`, []int32{7, 0}},
		{`{"eos_token_id": null}`, `{"eos_token_id": 2, "limit": [-Infinity, NaN], "name": "NaN"}`, []int32{2}},
		{`{}`, `{"text_config": {"eos_token_id": [5]}}`, []int32{5}},
		{`{}`, `{"eos_token_id": -1}`, nil},
	} {
		root := folderOf(t, texts{"generation_config.json": c.generation, "config.json": c.architecture})
		wantEqual(t, load(t, root).StopIDs, c.want)
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	clean := texts{
		"tokenizer.json": vocabulary, "chat_template.jinja": "é\n\nb\n", "tokenizer_config.json": "{\n\"eos_token\": \"▁\"}",
	}

	for _, mark := range []interface{ String(string) (string, error) }{
		unicode.UTF8BOM.NewEncoder(), unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder(),
	} {
		saved := texts{}
		for name, content := range clean {
			saved[name], _ = mark.String(strings.ReplaceAll(content, "\n", "\r\n"))
		}

		root := folderOf(t, saved)

		wantEqual(t, load(t, root), &hub.Model{
			Tokenizer: []byte(vocabulary),
			Templates: texts{"default": "é\n\nb\n"}, SpecialTokens: texts{"eos_token": "▁"},
		})
	}
}

func TestNamingAFile(t *testing.T) {
	root := folderOf(t, texts{"chat_template.jinja": "own", "other.json": "{}"})
	t.Setenv("HOME", root)

	wantEqual(t, load(t, "~/tokenizer.json").Templates, texts{"default": "own"})
	wantEqual(t, load(t, "~/other.json"), &hub.Model{Tokenizer: []byte("{}")})
}

func TestFaultyFolders(t *testing.T) {
	for want, files := range map[string]texts{
		"tokenizer_config.json:3: invalid character":  {"tokenizer_config.json": "{\n\"a\": 1,\n}"},
		"tokenizer_config.json:1: unexpected end":     {"tokenizer_config.json": ""},
		"config.json must hold a JSON object":         {"config.json": "[]"},
		`"chat_template" must be text, or a list`:     {"tokenizer_config.json": `{"chat_template": ["a"]}`},
		`special_tokens_map.json: "eos_token" must`:   {"special_tokens_map.json": `{"eos_token": 2}`},
		`generation_config.json: "eos_token_id" must`: {"generation_config.json": `{"eos_token_id": "</s>"}`},
		"chat_template.jinja is not text":             {"chat_template.jinja": "caf\xe9"},
		"run 'git lfs pull'":                          {"tokenizer.json": "version https://git-lfs.github.com/spec/v1\n"},
	} {
		wantRefused(t, folderOf(t, files), want)
	}

	wantRefused(t, t.TempDir(), "it has no tokenizer.json; if it has only a SentencePiece")

	root := folderOf(t, nil)
	must(t, os.Symlink("../../blobs/gone", filepath.Join(root, "chat_template.jinja")))
	wantRefused(t, root, "chat_template.jinja is a link to a file that is missing")
}

func FuzzSettings(f *testing.F) {
	f.Add(`{"chat_template": [{"name": "a", "template": "b"}], "eos_token": {"content": "c"}, "eos_token_id": [NaN, 1]}`)

	f.Fuzz(func(t *testing.T, text string) {
		root := folderOf(t, texts{"tokenizer_config.json": text, "config.json": text})

		_, err := hub.Load(t.Context(), root, hub.Options{})
		if err != nil && !strings.Contains(err.Error(), "config.json") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
