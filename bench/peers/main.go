// Peers measures Rowmill beside the other tools for its job, on generated input, and holds the ratios to their targets.
// It runs in the root of the repository. docs/performance.md has the method and the current figures.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// contests are in the order of the table.
func contests() []contest {
	return []contest{
		// Documents.
		{"minhash", signing},
		{"dedup", dedupJob},
		{"dedup-small", smallDedupJob},
		{"decontaminate", decontamination},

		// Traces.
		{"traces", traceJob},
		{"main-job", mainJob},

		// Redaction and tables.
		{"redaction", redaction},
		{"query", textQuery},
		{"query-short", shortQuery},

		// Tokens.
		{"tokens-shared", sharingChats},
		{"tokens", otherChats},
		{"tokenizer", tokenizerAlone},

		// Growth of the dedup job.
		{"growth-documents", documentGrowth},
		{"growth-short-rows", shortRowGrowth},
		{"growth-tiny-files", tinyFileGrowth},
		{"growth-template", templateGrowth},

		// Growth of the trace job.
		{"growth-traces", traceGrowth},
		{"growth-task", taskGrowth},
	}
}

const usualRounds = 3

// settings are those of one run.
type settings struct {
	rowmill, uv, environments, source, tokenizer string

	only, keep string
	rounds     int
	scale      float64
	seed       uint64

	// arguments are what follows the flags, which must be nothing.
	arguments []string
}

func main() {
	s := settings{source: "bench/peers"}

	flag.StringVar(&s.rowmill, "rowmill", "bin/rowmill", "the binary to measure")
	flag.StringVar(&s.uv, "uv", ".tools/python/bin/uv", "the program that installs the peers")
	flag.StringVar(&s.environments, "environments", ".tools/peers", "the folder to install the peers in")
	flag.StringVar(&s.tokenizer, "tokenizer", "", "the folder of a model whose template never rewrites history")
	flag.StringVar(&s.only, "only", "", "the contests to play, with commas between: "+strings.Join(names(), ", "))
	flag.StringVar(&s.keep, "keep", "", "a folder to write the input to, and to leave it in")
	flag.IntVar(&s.rounds, "rounds", usualRounds, "how often each side runs; the median counts")
	flag.Float64Var(&s.scale, "scale", 1, "what the size of each input is multiplied by")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of the input")

	publish := flag.Bool("publish", false, "play nothing, and write the latest full outcomes to "+pagePath)
	flag.Parse()

	s.arguments = flag.Args()

	run := s.playAll
	if *publish {
		run = s.publish
	}

	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func names() (names []string) {
	for _, c := range contests() {
		names = append(names, c.name)
	}

	return names
}

func (s *settings) playAll() error {
	picked, err := s.check()
	if err != nil {
		return err
	}

	var outcomes []Outcome

	// One contest that fails need not cost the others' results.
	for _, c := range picked {
		outcome, failure := s.play(c)
		if failure == nil {
			outcomes, failure = append(outcomes, outcome), s.save(outcome)
		}

		if failure != nil {
			progress("%s failed", c.name)

			err = errors.Join(err, fmt.Errorf("%s: %w", c.name, failure))
		}
	}

	fmt.Print(sideTable(outcomes), "\n", verdictTable(outcomes))

	return err
}

// play gives a contest a folder of its own.
func (s *settings) play(c contest) (_ Outcome, err error) {
	a := &arena{settings: s, folder: filepath.Join(s.keep, c.name)}

	if s.keep != "" {
		err = os.MkdirAll(a.folder, 0o777)
	} else if a.folder, err = os.MkdirTemp("", "rowmill-peers-"); err == nil {
		defer os.RemoveAll(a.folder)
	}

	if err != nil {
		return Outcome{}, err
	}

	return a.play(c)
}

// check refuses settings that make no sense, and returns the contests to play. It makes paths absolute, as commands
// run in another folder.
func (s *settings) check() (picked []contest, err error) {
	if len(s.arguments) > 0 {
		return nil, fmt.Errorf("%q is not a flag; name contests with -only", s.arguments[0])
	}

	if s.rounds < 1 || !(s.scale > 0) {
		return nil, errors.New("-rounds and -scale must be above 0")
	}

	for _, path := range []*string{&s.rowmill, &s.uv, &s.environments, &s.source, &s.tokenizer, &s.keep} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return nil, err
			}
		}
	}

	if _, err := os.Stat(s.source); err != nil {
		return nil, fmt.Errorf("run this in the root of the repository: %w", err)
	}

	if _, err := os.Stat(s.rowmill); err != nil {
		return nil, fmt.Errorf("run `make build` first, or name a binary with -rowmill: %w", err)
	}

	if s.only == "" {
		return contests(), nil
	}

	wanted := strings.Split(s.only, ",")
	for _, name := range wanted {
		if !slices.Contains(names(), name) {
			return nil, fmt.Errorf("-only takes some of %s, not %q", strings.Join(names(), ", "), name)
		}
	}

	return slices.DeleteFunc(contests(), func(c contest) bool { return !slices.Contains(wanted, c.name) }), nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
