package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
)

// tokenizerAlone has each tokenizer encode the same texts, which are in memory by then.
func tokenizerAlone(a *arena) (*match, error) {
	const work = "the tokenizer alone"

	if a.tokenizer == "" {
		return nil, errNoTokenizer
	}

	size, err := a.writeTexts("texts.json")
	if err != nil {
		return nil, err
	}

	file, check := filepath.Join(a.tokenizer, "tokenizer.json"), sameDigests()
	program, err := a.build("encode")

	peer := func(name, pins, library string) *side {
		command, installErr := a.python(pins, "with_tokenizer.py", library, file, "texts.json")
		err = errors.Join(err, installErr)

		return &side{name: name, command: command, selfTimed: true, check: check}
	}

	ours := &side{name: "Rowmill", command: []string{program, file, "texts.json"}, selfTimed: true, check: check}
	newest := peer("tokenizers 1.0", "tokenizers", "tokenizers")
	older := peer("tokenizers 0.23", "transformers", "tokenizers")
	gigatoken := peer("gigatoken", "tokenizers", "gigatoken")

	return &match{
		input: megabytes(size) + " of English, code and Chinese",
		sides: []*side{ours, newest, older, gigatoken},
		claims: []claim{
			faster(work, "`tokenizers` 1.0", 10, wallTime, ours, newest),
			faster(work, "`tokenizers` 0.23, which `transformers` needs", 0, wallTime, ours, older),
			faster(work, "gigatoken", 0, wallTime, ours, gigatoken),
		},
	}, err
}

// writeTexts writes a JSON list, and returns the size of its texts. It can be scaled down but not up, as none repeats.
func (a *arena) writeTexts(name string) (size int64, err error) {
	shelf, err := a.shelf()
	if err != nil {
		return 0, err
	}

	texts := shelf.Texts(a.seed)
	texts = texts[:min(len(texts), int(a.size(int64(len(texts)))))]

	for _, text := range texts {
		size += int64(len(text))
	}

	list, err := json.Marshal(texts)

	return size, errors.Join(err, a.write(name, string(list)))
}

// sameDigests returns a check that fails unless each side prints the same digest of its ids as the first.
func sameDigests() func([]byte) (findings, error) {
	var first string

	return func(printed []byte) (findings, error) {
		var own struct{ Digest string }

		err := json.Unmarshal(lastLine(printed), &own)
		if first == "" {
			first = own.Digest
		}

		if err == nil && (own.Digest != first || first == "") {
			err = fmt.Errorf("the digest of its ids is %q, and that of the first side %q", own.Digest, first)
		}

		return findings{}, err
	}
}
