package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/corpus"
	"github.com/rowmill/rowmill/bench/internal/timed"
)

const tokensSpec = `name: bench
steps:
  - {uses: read_chats, with: {path: %q}}
  - {uses: sft, with: {name: tokens, format: tokens, tokenizer: %q, verified: "true"}}
`

// measureTokens shows how the cost of exporting one trajectory grows. That of one turn is what any run costs.
func (b *bench) measureTokens() error {
	library, err := corpus.NewLibrary()
	if err != nil {
		return err
	}

	author, err := corpus.NewAuthor(library, b.seed)
	if err != nil {
		return err
	}

	out := newTable("TURNS OF ONE TRAJECTORY\tTOKENS\tSECONDS\tPEAK MIB")
	took := map[int]float64{}

	for _, turns := range []int{1, 250, 1000} {
		spent, tokens, err := b.exportChat(author, turns)
		if err != nil {
			return err
		}

		took[turns] = timed.Median(spent.wall).Seconds()
		fmt.Fprintf(out, "%d\t%d\t%.2f\t%d\n", turns, tokens, took[turns], slices.Max(spent.memory)>>20)
	}

	if err := out.Flush(); err != nil {
		return err
	}

	fmt.Printf("1000 turns take %.1f× the time of 250 (linear is up to 4×, quadratic up to 16×)\n\n", took[1000]/took[250])

	return nil
}

// exportChat times the whole command on one conversation, and counts the tokens that it wrote.
func (b *bench) exportChat(author *corpus.Author, turns int) (spent cost, tokens int, err error) {
	const resultSize = 10 // gives a little over a million tokens in 1,000 turns

	name := "turns-" + strconv.Itoa(turns)
	path, spec := filepath.Join(b.folder, name), fmt.Appendf(nil, tokensSpec, name+".jsonl", b.tokenizer)

	_, err = author.Write(path+".jsonl", 1, func() corpus.Chat { return author.Chat(turns, resultSize) })
	err = errors.Join(err, os.WriteFile(path+".yaml", spec, 0o666))

	for round := 0; round < b.rounds && err == nil; round++ {
		err = spent.run(b.folder, exec.Command(b.rowmill, "run", name+".yaml", "--lake", outFolder))
	}

	if err != nil {
		return spent, 0, err
	}

	printed, err := output(b.folder, b.rowmill, "sql", "--lake", outFolder, "--format", "csv",
		"SELECT sum(len(input_ids)) AS tokens FROM tokens")
	if err == nil {
		tokens, err = strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(string(printed), "tokens")))
	}

	return spent, tokens, err
}
