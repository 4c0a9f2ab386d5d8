package main

import (
	"math"
	"strings"
	"unicode"
)

// plainBM25 is the baseline: the textbook's formula, with k1 = 1.2 and b = 0.75, on every text in turn.
type plainBM25 struct {
	texts   []plainText
	holders map[string]int
	words   int
}

type plainText struct {
	task   string
	counts map[string]int
	length int
}

func split(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func (p *plainBM25) add(task, text string) {
	t := plainText{task: task, counts: map[string]int{}}

	for _, word := range split(text) {
		if t.counts[word]++; t.counts[word] == 1 {
			p.holders[word]++
		}

		t.length++
	}

	p.texts, p.words = append(p.texts, t), p.words+t.length
}

// best returns the task of the text with the highest score.
func (p *plainBM25) best(query string) (task string) {
	most, all := 0.0, float64(len(p.texts))

	for _, t := range p.texts {
		score, norm := 0.0, 0.25+0.75*float64(t.length)*all/float64(p.words)

		for _, word := range split(query) {
			n, holders := float64(t.counts[word]), float64(p.holders[word])
			score += math.Log(1+(all-holders+0.5)/(holders+0.5)) * n * 2.2 / (n + 1.2*norm)
		}

		if score > most {
			most, task = score, t.task
		}
	}

	return task
}
