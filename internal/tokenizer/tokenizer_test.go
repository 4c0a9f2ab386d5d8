package tokenizer_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rowmill/rowmill/internal/tokenizer"
)

// tiny has added tokens whose ids in the file are not those that the library gives them.
const tiny = `{
	"truncation": {"max_length": 1}, "post_processor": {"type": "Anything"}, "normalizer": null,
	"added_tokens": [
		{"id": 9, "content": "<é>", "special": true,
			"normalized": false, "single_word": false, "lstrip": false, "rstrip": false},
		{"id": 7, "content": "b", "special": false,
			"normalized": true, "single_word": false, "lstrip": false, "rstrip": false}
	],
	"model": {"type": "BPE", "dropout": 0.0, "vocab": {"a": 0, "b": 1, "aa": 2}, "merges": ["#version: 0.2", "a a"]}
}`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tiny)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(tiny)

	for name, text := range map[string]string{
		"clean": tiny, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(tiny, "\n", "\r\n"), "UTF-16LE": little, "UTF-16BE": big,
		"pairs":          strings.Replace(tiny, `"#version: 0.2", "a a"`, `["a", "\u0061"]`, 1),
		"lone surrogate": strings.Replace(tiny, "Anything", `\ud800`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			file := []byte(text)

			parsed, err := tokenizer.Parse(file)
			if err != nil || string(file) != text {
				t.Fatalf("got %v, and the text is now %s", err, file)
			}

			clear(file)

			if got := parsed.Added(); !slices.Equal(got, []tokenizer.Added{{1, "b", false}, {3, "<é>", true}}) {
				t.Errorf("the added tokens are %v", got)
			}

			got := encode(t, parsed.NewEncoder(nil), marked("aaa<é>?b"))
			if !slices.Equal(got.IDs, []int32{2, 0, 3, 1}) || got.Lost != 1 {
				t.Errorf("got %+v", got)
			}

			if text, err := parsed.Decode([]byte(">"), got.IDs); string(text) != ">aaa<é>b" || err != nil {
				t.Errorf("that decodes to %q, %v", text, err)
			}
		})
	}
}

func TestAnUnknownIDIsAnError(t *testing.T) {
	parsed, err := tokenizer.Parse([]byte(tiny))
	if err != nil {
		t.Fatal(err)
	}

	for _, id := range []int32{-1, 4} {
		if _, err := parsed.Decode(nil, []int32{0, id}); err == nil {
			t.Errorf("%d was decoded", id)
		}
	}
}

func TestWhatIsNotImplementedIsNamed(t *testing.T) {
	change := func(old, with string) []byte { return bytes.Replace([]byte(tiny), []byte(old), []byte(with), 1) }
	split := func(pattern, behavior string) []byte {
		step := `{"type": "Split", "invert": false, "pattern": ` + pattern + `, "behavior": "` + behavior + `"}`

		return fixture{preTokenizer: step}.text()
	}

	for want, text := range map[string][]byte{
		`the JSON ends in the middle of a value`:               []byte(tiny[:99]),
		`it must hold a JSON object`:                           []byte(`[]`),
		`model is missing`:                                     []byte(`{}`),
		`model: "WordPiece" is not supported`:                  change(`"BPE"`, `"WordPiece"`),
		`model: "Unigram" is not supported`:                    change(`"type": "BPE"`, `"unk_id": 0`),
		`model: dropout is not supported`:                      change(`0.0`, `0.1`),
		`model: end_of_word_suffix is not supported`:           change(`"dropout": 0.0`, `"end_of_word_suffix": "</w>"`),
		`model: the setting "novel" is not supported`:          change(`"dropout"`, `"novel"`),
		`model: fuse_unk must be`:                              change(`"dropout"`, `"fuse_unk"`),
		`model: the unk_token "?" is not in vocab`:             change(`"dropout": 0.0`, `"unk_token": "?"`),
		`model: vocab: "a" and "b" both have the id 0`:         change(`"b": 1`, `"b": 0`),
		`model: vocab: "a" is there twice`:                     change(`"b": 1`, `"a": 1`),
		`model: vocab: the id of "b" must be`:                  change(`"b": 1`, `"b": 4000000000`),
		`model: merge 1 must be two tokens`:                    change(`"a a"`, `"a a a"`),
		`model: merge 1 needs "a", "b" and "ab" in vocab`:      change(`"a a"`, `"a b"`),
		`added_tokens[0]: special is missing`:                  change(`"special": true,`, ``),
		`added_tokens: "<é>" would get the id 3`:               change(`"aa": 2`, `"aa": 3`),
		`normalizer: "Precompiled" is not supported`:           fixture{normalizer: `{"type": "Precompiled"}`}.text(),
		`pre_tokenizer: "Whitespace" is not supported`:         fixture{preTokenizer: `{"type": "Whitespace"}`}.text(),
		`pre_tokenizer: the behavior "Odd" is not supported`:   split(`{"String": " "}`, "Odd"),
		`pre_tokenizer.pattern: an empty String`:               split(`{"String": ""}`, "Removed"),
		`pre_tokenizer.pattern: the pattern "\\R": the escape`: split(`{"Regex": "\\R"}`, "Removed"),
		`pre_tokenizer: the prepend_scheme "first" after a`:    fixture{normalizer: nfc, preTokenizer: metaspaceFirst}.text(),
		`normalizer: Replace with a Regex is not supported`: fixture{
			normalizer: strings.Replace(replaceSpace, "String", "Regex", 1),
		}.text(),
		`pre_tokenizer.pretokenizers[1]: "Digits" after ByteLevel`: fixture{
			preTokenizer: `{"type": "Sequence", "pretokenizers": [` + byteLevel + `, {"type": "Digits"}]}`,
		}.text(),
		`the same as another token once it is normalized`: fixture{
			normalizer: nfkc, added: []string{"fi|normalized", "ﬁ|normalized"},
		}.text(),
	} {
		if _, err := tokenizer.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(tiny), "aa <é> b")

	for _, component := range []string{`"normalizer": ` + legacy, `"pre_tokenizer": ` + metaspaceAlways} {
		f.Add([]byte(strings.Replace(tiny, `"normalizer": null`, component, 1)), " a\u0301b ")
	}

	f.Fuzz(func(t *testing.T, file []byte, text string) {
		parsed, err := tokenizer.Parse(file)
		if err != nil {
			return
		}

		encoding := encode(t, parsed.NewEncoder(nil), tokenizer.Input{Text: []byte(strings.ToValidUTF8(text, "?"))})
		if _, err := parsed.Decode(nil, encoding.IDs); err != nil {
			t.Error(err)
		}
	})
}
