// Bench measures Rowmill's speed as ratios, whose two sides take turns in one run, on generated input.
// docs/performance.md has the method and the current figures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// bench is the settings of one run.
type bench struct {
	rowmill, python, tokenizer, folder string

	only                    string
	seed                    uint64
	rounds, runs, questions int
	vectors, cases          int
}

var parts = []string{"recall", "gateway", "tokens", "semantic", "ppo", "cartpole", "lake", "nights"}

func main() {
	var b bench

	flag.StringVar(&b.rowmill, "rowmill", "bin/rowmill", "the binary to measure")
	flag.StringVar(&b.python, "python", ".tools/python/bin/python", "a Python with the peers that make bench installs")
	flag.StringVar(&b.tokenizer, "tokenizer", "", "the folder of a model whose template never rewrites history")
	flag.StringVar(&b.folder, "keep", "", "a folder to write the input and the specs to, and to leave them in")
	flag.StringVar(&b.only, "only", "", "run only one part: "+strings.Join(parts, ", ")+". The last is otherwise left out")
	flag.IntVar(&b.runs, "runs", 10_000, "the runs that the older of two lakes has had")
	flag.IntVar(&b.questions, "questions", 100_000, "the rows that a model is asked about")
	flag.IntVar(&b.vectors, "vectors", 100_000, "the vectors to dedup")
	flag.IntVar(&b.cases, "cases", 100_000, "the cases of the larger of two recall servers; the other has a tenth")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the input")
	flag.IntVar(&b.rounds, "rounds", 5, "how often each side runs; the median counts")
	flag.Parse()

	if err := b.measure(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) measure() error {
	err := b.check()
	if err != nil {
		return err
	}

	if b.folder == "" {
		if b.folder, err = os.MkdirTemp("", "rowmill-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.folder)
	} else if err = os.MkdirAll(b.folder, 0o777); err != nil {
		return err
	}

	if b.only == "nights" {
		return b.measureNights()
	}

	// These four come first, while this program is too small to show in the peak memory of its commands.
	if b.wants("recall") {
		err = b.measureRecall(context.Background())
	}

	if b.wants("gateway") && err == nil {
		err = b.measureGateway()
	}

	if b.wants("tokens") && err == nil {
		err = b.measureTokens()
	}

	if b.wants("semantic") && err == nil {
		err = b.measureSemantic()
	}

	if b.wants("ppo") && err == nil {
		err = b.measurePPO()
	}

	if b.wants("cartpole") && err == nil {
		err = b.measureCartPole()
	}

	if b.wants("lake") && err == nil {
		err = b.measureLake(context.Background())
	}

	return err
}

func (b *bench) wants(part string) bool { return b.only == "" || b.only == part }

// check refuses settings that make no sense. It makes paths absolute, as commands run in another folder.
func (b *bench) check() (err error) {
	switch {
	case !slices.ContainsFunc(parts, b.wants):
		return fmt.Errorf("-only takes one of %s, not %q", strings.Join(parts, ", "), b.only)
	case b.wants("tokens") && b.tokenizer == "":
		return errors.New("-tokenizer is missing; make bench fetches one")
	case min(b.rounds, b.questions) < 1:
		return errors.New("-questions and -rounds must be at least 1")
	case b.vectors < fewVectors:
		return fmt.Errorf("-vectors must be at least %d", fewVectors)
	case b.cases < fewCases:
		return fmt.Errorf("-cases must be at least %d", fewCases)
	case b.runs < fewRuns:
		return fmt.Errorf("-runs must be at least %d", fewRuns)
	}

	for _, path := range []*string{&b.rowmill, &b.python, &b.tokenizer} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}

	return nil
}
