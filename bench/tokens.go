package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

const tokensSpec = `name: bench
steps:
  - {uses: read_chats, with: {path: %q}}
  - {uses: sft, with: {name: tokens, format: tokens, tokenizer: %q, verified: "true"}}
`

// export is what it took Rowmill and transformers to turn one file of conversations into tokens.
type export struct {
	bytes, tokens int64
	rowmill       cost

	// transformers holds its times by the number of its processes.
	transformers map[int][]time.Duration
}

func (b *bench) measureTokens() error {
	library, err := corpus.NewLibrary()
	if err != nil {
		return err
	}

	author, err := corpus.NewAuthor(library, b.seed)
	if err != nil {
		return err
	}

	if err := b.measureChats(author); err != nil {
		return err
	}

	return b.measureLongChat(author)
}

// measureChats compares the two sides on conversations of 3 to 20 turns.
func (b *bench) measureChats(a *corpus.Author) error {
	const name = "chats"

	cores := runtime.GOMAXPROCS(0)
	e, err := b.prepare(a, name, b.chatMegabytes*1e6, a.Usual)

	for round := 0; round < b.rounds && err == nil; round++ {
		if err = b.withRowmill(e, name); err == nil {
			err = b.withTransformers(e, name, 1)
		}

		if err == nil {
			err = b.withTransformers(e, name, cores)
		}
	}

	if err != nil {
		return err
	}

	fmt.Printf("%d MB of conversations, %.1f million tokens, on %d cores; medians of %d rounds\n\n",
		e.bytes/1e6, float64(e.tokens)/1e6, cores, b.rounds)

	ours := median(e.rowmill.wall)

	return report(e.bytes, []ratio{
		{"transformers in one process / the tokens export", median(e.transformers[1]), ours, 15, false},
		{"transformers in a process for each core / the same", median(e.transformers[cores]), ours, 15, false},
	})
}

// measureLongChat shows how the cost of one trajectory grows. That of one turn is what any run costs.
func (b *bench) measureLongChat(a *corpus.Author) error {
	const resultSize = 10 // gives a little over a million tokens in 1,000 turns

	out := newTable("TURNS OF ONE TRAJECTORY\tTOKENS\tSECONDS\tPEAK MIB")
	took := map[int]float64{}

	for _, turns := range []int{1, 250, 1000} {
		name := "turns-" + strconv.Itoa(turns)
		e, err := b.prepare(a, name, 1, func() corpus.Chat { return a.Chat(turns, resultSize) })

		for round := 0; round < b.rounds && err == nil; round++ {
			err = b.withRowmill(e, name)
		}

		if err == nil {
			err = b.withTransformers(e, name, 1)
		}

		if err != nil {
			return err
		}

		took[turns] = median(e.rowmill.wall).Seconds()
		fmt.Fprintf(out, "%d\t%d\t%.2f\t%d\n", turns, e.tokens, took[turns], slices.Max(e.rowmill.memory)>>20)
	}

	if err := out.Flush(); err != nil {
		return err
	}

	fmt.Printf("1000 turns take %.1f× the time of 250 (linear is up to 4×, quadratic up to 16×)\n\n", took[1000]/took[250])

	return nil
}

// prepare writes NAME.jsonl, of at least that size, and NAME.yaml.
func (b *bench) prepare(a *corpus.Author, name string, size int64, next func() corpus.Chat) (*export, error) {
	written, err := a.Write(filepath.Join(b.folder, name+".jsonl"), size, next)
	if err != nil {
		return nil, err
	}

	spec := fmt.Appendf(nil, tokensSpec, name+".jsonl", b.tokenizer)
	e := &export{bytes: written, transformers: map[int][]time.Duration{}}

	return e, os.WriteFile(filepath.Join(b.folder, name+".yaml"), spec, 0o666)
}

// withRowmill times the whole command, and leaves its lake for withTransformers.
func (b *bench) withRowmill(e *export, name string) error {
	// While transformers ran, which has its input in memory, these may have left the system's cache of files.
	for _, path := range []string{
		b.rowmill, filepath.Join(b.folder, name+".jsonl"), filepath.Join(b.tokenizer, "tokenizer.json"),
	} {
		if err := readThrough(path); err != nil {
			return err
		}
	}

	return e.rowmill.run(b.folder, exec.Command(b.rowmill, "run", name+".yaml", "--lake", outFolder))
}

func readThrough(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	_, err = io.Copy(io.Discard, file)

	return err
}

// withTransformers times transformers, and fails unless its ids are those of the latest export.
func (b *bench) withTransformers(e *export, name string, processes int) error {
	const pulled = outFolder + "/pulled"

	script, err := filepath.Abs("bench/with_transformers.py")
	if err != nil {
		return err
	}

	if err := os.RemoveAll(filepath.Join(b.folder, pulled)); err != nil {
		return err
	}

	if _, err := output(b.folder, b.rowmill, "dataset", "pull", "tokens", pulled, "--lake", outFolder); err != nil {
		return err
	}

	printed, err := output(b.folder, b.python, script, "--tokenizer", b.tokenizer,
		"--chats", name+".jsonl", "--export", pulled, "--processes", strconv.Itoa(processes))
	if err != nil {
		return err
	}

	var result struct {
		Seconds float64
		Tokens  int64
	}

	err = json.Unmarshal(printed, &result)
	e.tokens = result.Tokens
	e.transformers[processes] = append(e.transformers[processes], time.Duration(result.Seconds*float64(time.Second)))

	return err
}
