package hub

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// standardTokens are the names that every tokenizer has. A model may add its own, such as image_token.
var standardTokens = []string{
	"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token",
}

// specialTokens follows transformers: special_tokens_map.json counts only beside settings of the older kind, which do
// not list the added tokens, and then it wins for the standard names.
func (r *reader) specialTokens(ctx context.Context, settings, architecture config) map[string]string {
	const mapFile = "special_tokens_map.json"

	tokens := classTokens(settings, architecture)
	r.standard(tokens, tokenizerConfig, settings)

	var older config
	if _, current := settings["added_tokens_decoder"]; !current {
		older = r.config(ctx, mapFile)
	}

	r.standard(tokens, mapFile, older)
	maps.Copy(tokens, ownTokens(settings, older))
	maps.Copy(tokens, extraTokens(settings))
	maps.Copy(tokens, extraTokens(older))

	return tokens
}

// standard sets the standard tokens that a file has. Null takes one away.
func (r *reader) standard(tokens map[string]string, file string, settings config) {
	for _, name := range standardTokens {
		value, given := settings[name]

		switch text, ok := tokenText(value); {
		case ok:
			tokens[name] = text
		case value != nil:
			r.fail(fmt.Errorf(`%s: %q must be text, or an object with "content"`, file, name))
		case given:
			delete(tokens, name)
		}
	}
}

// ownTokens passes over settings that only end like a token's name, such as add_bos_token. Where both files have a
// name, the settings win only with plain text.
func ownTokens(settings, older config) map[string]string {
	merged, tokens := config{}, map[string]string{}
	maps.Copy(merged, settings)

	for name, value := range older {
		if _, plain := settings[name].(string); !plain {
			merged[name] = value
		}
	}

	for name, value := range merged {
		if text, ok := tokenText(value); ok && strings.HasSuffix(name, "_token") && !slices.Contains(standardTokens, name) {
			tokens[name] = text
		}
	}

	return tokens
}

// extraTokens returns those of extra_special_tokens if they have names. A list of them gives a template nothing.
func extraTokens(settings config) map[string]string {
	tokens := map[string]string{}
	named, _ := settings["extra_special_tokens"].(map[string]any)

	for name, value := range named {
		if text, ok := tokenText(value); ok {
			tokens[name] = text
		}
	}

	return tokens
}

func tokenText(value any) (text string, ok bool) {
	if object, isObject := value.(map[string]any); isObject {
		value = object["content"]
	}

	text, ok = value.(string)

	return text, ok
}

// classTokens returns the tokens that a tokenizer's Python class supplies where the files are silent, as GPT-2's are.
func classTokens(settings, architecture config) map[string]string {
	const endOfText = "<|endoftext|>"

	class, _ := settings["tokenizer_class"].(string)
	if class == "" {
		class, _ = architecture["model_type"].(string)
	}

	switch family, _, _ := strings.Cut(strings.ToLower(class), "tokenizer"); family {
	case "gpt2":
		return map[string]string{"bos_token": endOfText, "eos_token": endOfText, "unk_token": endOfText}
	case "qwen2", "qwen3":
		return map[string]string{"eos_token": endOfText, "unk_token": endOfText, "pad_token": endOfText}
	case "llama":
		return map[string]string{"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
	case "gemma":
		return map[string]string{
			"bos_token": "<bos>", "eos_token": "<eos>", "unk_token": "<unk>", "pad_token": "<pad>", "mask_token": "<mask>",
		}
	default:
		return map[string]string{}
	}
}
