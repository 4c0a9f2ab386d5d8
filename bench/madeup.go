package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
)

// madeUp is made-up documents, of which about one in ten is a copy of an earlier one.
type madeUp struct {
	texts []string
	bytes int64

	// exact counts the unchanged copies, and near those with one word added.
	exact, near int64
}

// newCorpus draws words by Zipf's law, into sentences and paragraphs. One document in twenty is in Han characters,
// and one Latin word in two hundred has an accent.
func newCorpus(seed uint64, size int64) *madeUp {
	random := rand.New(rand.NewPCG(seed, 0))
	latin, han := newLanguage(random, false), newLanguage(random, true)

	var (
		c        madeUp
		uncopied []string
	)

	for c.bytes < size {
		var text string

		switch draw := random.IntN(100); {
		case draw < 10 && len(uncopied) > 0:
			at, last := random.IntN(len(uncopied)), len(uncopied)-1
			text, uncopied[at], uncopied = uncopied[at], uncopied[last], uncopied[:last]

			if draw < 5 {
				c.exact++
			} else {
				c.near++
				text = strings.Replace(text, "\n", " edited\n", 1)
			}
		case draw < 15:
			text = han.document()
			uncopied = append(uncopied, text)
		default:
			text = latin.document()
			uncopied = append(uncopied, text)
		}

		c.texts, c.bytes = append(c.texts, text), c.bytes+int64(len(text))
	}

	return &c
}

type language struct {
	random           *rand.Rand
	zipf             *rand.Zipf
	words            []string
	gap, comma, stop string
}

func newLanguage(random *rand.Rand, han bool) *language {
	l := &language{random: random, words: make([]string, 50_000), gap: " ", comma: ",", stop: "."}
	if han {
		l.words, l.gap, l.comma, l.stop = l.words[:4000], "", "，", "。"
	}

	for rank := range l.words {
		if han {
			l.words[rank] = string(rune(0x4E00 + random.IntN(20_000)))
		} else {
			l.words[rank] = spell(random, rank)
		}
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

// document returns 100 to 800 words or so.
func (l *language) document() string {
	var text strings.Builder

	for left := 100 + l.random.IntN(700); left > 0; {
		length := 5 + l.random.IntN(20)
		l.sentence(&text, length)

		if left -= length; left <= 0 || l.random.IntN(4) == 0 {
			text.WriteString("\n")
		} else {
			text.WriteString(l.gap)
		}
	}

	return text.String()
}

func (l *language) sentence(text *strings.Builder, length int) {
	for i := range length {
		word := l.words[l.zipf.Uint64()]

		switch draw := l.random.IntN(100); {
		case i == 0 && l.gap != "":
			word = strings.ToUpper(word[:1]) + word[1:]
		case draw < 1:
			word = `"` + word + `"`
		case draw < 8:
			word += l.comma
		}

		if text.WriteString(word); i < length-1 {
			text.WriteString(l.gap)
		}
	}

	text.WriteString(l.stop)
}

// write saves the corpus as JSONL.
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
