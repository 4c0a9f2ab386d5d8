package synthetic

import (
	_ "embed"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed chat_template.jinja
var chatTemplate string

const (
	padToken  = "<|endoftext|>"
	stopToken = "<|im_end|>"

	// markers are the added tokens. Only those with bars are special, as in many real tokenizers.
	markers = padToken + " <|im_start|> " + stopToken +
		" <think> </think> <tool_call> </tool_call> <tool_response> </tool_response>"

	corpusTasks = 400
	mostMerges  = 1000
)

// piece cuts the corpus nearly as a byte-level tokenizer cuts its input, so that no merge is learned across a cut.
var piece = regexp.MustCompile(`'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^\s\pL\pN]+|\s+`)

// Tokenizer returns the files of a model's folder, by name: a small byte-level BPE that was learned from the sample's
// conversations, and a chat template. It can encode any text.
func Tokenizer() map[string][]byte {
	vocabulary, merges := learnMerges(corpus(), mostMerges)

	return map[string][]byte{
		"tokenizer.json":      []byte(text(tokenizerFile(vocabulary, merges))),
		"chat_template.jinja": []byte(chatTemplate),
		"tokenizer_config.json": []byte(text(object{
			"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": stopToken, "pad_token": padToken,
			"clean_up_tokenization_spaces": false,
		})),
	}
}

// WriteTokenizer writes the files of [Tokenizer] to a folder, which it makes if need be.
func WriteTokenizer(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}

	for name, content := range Tokenizer() {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o666); err != nil {
			return err
		}
	}

	return nil
}

// corpus counts the pieces of what the template would write for the sample's tasks.
func corpus() map[string]int {
	s := &sample{random: rand.New(rand.NewPCG(2026, 3))}
	spaced := strings.NewReplacer(`":`, `": `, `,"`, `, "`) // as templates write JSON
	texts := map[string]int{"tools\n" + spaced.Replace(text(tools())) + ` "function" "arguments"`: corpusTasks}

	for range corpusTasks {
		for _, m := range s.newTask().conversation() {
			texts[m.role+"\n"+m.text+spaced.Replace(m.arguments)]++
		}
	}

	counts := map[string]int{}

	for whole, count := range texts {
		for _, p := range piece.FindAllString(whole, -1) {
			counts[p] += count
		}
	}

	return counts
}

func tokenizerFile(vocabulary []string, merges []pair) object {
	ids := object{}
	for id, token := range vocabulary {
		ids[printable(token)] = id
	}

	joins := make([][2]string, len(merges))
	for i, p := range merges {
		joins[i] = [2]string{printable(vocabulary[p[0]]), printable(vocabulary[p[1]])}
	}

	var added []object

	for i, marker := range strings.Fields(markers) {
		added = append(added, object{
			"id": len(vocabulary) + i, "content": marker, "special": strings.HasPrefix(marker, "<|"),
			"single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
		})
	}

	byteLevel := object{"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": true}

	return object{
		"version": "1.0", "added_tokens": added, "pre_tokenizer": byteLevel, "decoder": byteLevel,
		"model": object{"type": "BPE", "vocab": ids, "merges": joins},
	}
}
