package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
)

// madeUp is generated documents, of which near are copies of earlier ones with a word added.
type madeUp struct {
	texts []string
	near  int64
}

// language is made-up words, which are drawn by Zipf's law. One in two hundred has an accent.
type language struct {
	random *rand.Rand
	zipf   *rand.Zipf
	words  []string
}

func newLanguage(random *rand.Rand) *language {
	l := &language{random: random, words: make([]string, 50_000)}
	for rank := range l.words {
		l.words[rank] = spell(random, rank)
	}

	l.zipf = rand.NewZipf(random, 1.05, 2, uint64(len(l.words)-1))

	return l
}

// spell makes up a word. The commonest are the shortest.
func spell(random *rand.Rand, rank int) string {
	const consonants, vowels = "tnshrdlcmwfgypbvk", "eaoiu"

	letters := make([]byte, 2+random.IntN(min(3+rank/20, 9)))
	for i := range letters {
		from := []string{consonants, vowels}[i%2]
		letters[i] = from[random.IntN(len(from))]
	}

	if rank%200 == 199 {
		return string(letters) + "é"
	}

	return string(letters)
}

func (l *language) sentence(text *strings.Builder, length int) {
	for i := range length {
		word := l.words[l.zipf.Uint64()]

		switch draw := l.random.IntN(100); {
		case i == 0:
			word = strings.ToUpper(word[:1]) + word[1:]
		case draw < 1:
			word = `"` + word + `"`
		case draw < 8:
			word += ","
		}

		if text.WriteString(word); i < length-1 {
			text.WriteString(" ")
		}
	}

	text.WriteString(".")
}

// write saves the documents as JSONL.
func (c *madeUp) write(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)

	for i := 0; i < len(c.texts) && err == nil; i++ {
		err = encoder.Encode(map[string]any{"id": i, "text": c.texts[i]})
	}

	return errors.Join(err, out.Flush(), file.Sync(), file.Close())
}
