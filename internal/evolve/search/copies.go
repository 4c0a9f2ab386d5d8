package search

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/words"
)

const (
	// passage is how many words in a row are a quotation.
	passage = 8

	// telling is how many characters an answer needs before it is unlikely to be in a text by chance.
	telling = 4
)

// copyGuard finds texts that would pass the tasks by holding their answers. It goes by words, without regard to case
// and punctuation, and holds against a child nothing that the seed has too.
type copyGuard struct {
	tasks    []Task
	splitter *words.Splitter
	seed     []uint64

	// owners has, for each passage of the tasks, the one task that has it, or else [shared].
	owners map[uint64]int

	// own has the answers that only one task has. It is empty where answers are labels, which a prompt may well list.
	own []string
}

const shared = -1

func newCopyGuard(tasks []Task, start Texts) *copyGuard {
	g := &copyGuard{tasks: tasks, splitter: words.NewPortableSplitter(), owners: map[uint64]int{}}
	seed, holders := strings.Join(slices.Sorted(maps.Values(start)), "\n"), map[string]int{}
	g.seed = g.words(seed)

	for at, task := range tasks {
		for _, text := range append([]string{task.Input, task.Rubric}, task.Answers...) {
			g.claim(text, at)
		}

		for _, answer := range slices.Compact(slices.Sorted(slices.Values(task.Answers))) {
			holders[answer]++
		}
	}

	g.claim(seed, shared)

	for answer, count := range holders {
		if count == 1 && 2*len(holders) > len(tasks) && utf8.RuneCountInString(answer) >= telling {
			g.own = append(g.own, answer)
		}
	}

	return g
}

// claim notes whose the passages of a text are.
func (g *copyGuard) claim(text string, owner int) {
	for _, gram := range g.splitter.GramSet(nil, text, passage) {
		if before, known := g.owners[gram]; known && before != owner {
			g.owners[gram] = shared
		} else {
			g.owners[gram] = owner
		}
	}
}

// check says what a text has copied, if anything.
func (g *copyGuard) check(text string) (why string) {
	all := g.words(text)
	adds := func(part string) bool {
		run := g.words(part)

		return holds(all, run) && !holds(g.seed, run)
	}

	for _, gram := range g.splitter.GramSet(nil, text, passage) {
		if owner, known := g.owners[gram]; known && owner != shared {
			return fmt.Sprintf("it quotes the item %s", g.tasks[owner].ID)
		}
	}

	for _, task := range g.tasks {
		if adds(task.Input) && slices.ContainsFunc(task.Answers, func(a string) bool { return holds(all, g.words(a)) }) {
			return fmt.Sprintf("it holds the input and the answer of the item %s", task.ID)
		}
	}

	if found := slices.DeleteFunc(slices.Clone(g.own), func(a string) bool { return !adds(a) }); len(found) > 1 {
		return fmt.Sprintf("it holds %d answers that each belong to one item", len(found))
	}

	return ""
}

func (g *copyGuard) words(text string) (all []uint64) {
	g.splitter.Words(text, func(hashes []uint64) { all = append(all, hashes...) })

	return all
}

// holds reports whether some words are in a text, one after another.
func holds(text, run []uint64) bool {
	for at := 0; len(run) > 0 && at+len(run) <= len(text); at++ {
		if slices.Equal(text[at:at+len(run)], run) {
			return true
		}
	}

	return false
}
