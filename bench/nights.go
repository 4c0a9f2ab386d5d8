package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/bench/internal/timed"
	"github.com/rowmill/rowmill/pipelines"
)

const (
	nightsFile, nightsLake, trialLake = "nights.yaml", "nights", "trial"

	corpusFile = "corpus.jsonl"

	nightsSpec = `name: nights
steps:
  - {uses: read, with: {path: ` + corpusFile + `}}
  - {uses: dedup_minhash, with: {text: text, seen: unique}}
  - {uses: dataset, with: {name: unique, mode: append}}
`
)

// nights is a kind of rows that arrive every night.
type nights struct {
	title string
	rows  int

	// text returns the same text for the same number.
	text func(number int) string
}

// measureNights shows what one night of dedup with `seen` costs, by the number of nights before it.
func (b *bench) measureNights() error {
	l := newLanguage(rand.New(rand.NewPCG(b.seed, 0)))

	words := func(number, count int) string {
		var text strings.Builder

		l.random = rand.New(rand.NewPCG(b.seed, uint64(number)))
		l.zipf = rand.NewZipf(l.random, 1.05, 2, uint64(len(l.words)-1))
		l.sentence(&text, count)

		return text.String()
	}

	template := words(-1, 240)

	fmt.Print("| Each night | Nights before | CPU seconds | MB read | Peak MiB |\n|---|--:|--:|--:|--:|\n")

	for _, n := range []nights{
		{"3,000 texts of 300 words", 3000, func(number int) string { return words(number, 300) }},
		{"20,000 texts of 40 words", 20_000, func(number int) string { return words(number, 40) }},
		{"3,000 texts of one template", 3000, func(number int) string { return template + " " + words(number, 60) }},
	} {
		if err := b.runNights(n, []int{1, 30, 100}); err != nil {
			return err
		}
	}

	return nil
}

func (b *bench) runNights(n nights, measured []int) error {
	lake := filepath.Join(b.folder, nightsLake)
	err := errors.Join(os.RemoveAll(lake), os.WriteFile(filepath.Join(b.folder, nightsFile), []byte(nightsSpec), 0o666))

	for night := 0; night <= slices.Max(measured) && err == nil; night++ {
		c := n.corpus(b.seed, night)

		if err = c.write(filepath.Join(b.folder, corpusFile)); err == nil && slices.Contains(measured, night) {
			err = b.measureNight(n.title, c, night)
		}

		if err == nil {
			err = errors.Join(b.runNight(new(cost), c, night, nightsLake), os.RemoveAll(filepath.Join(lake, "work", "shared")))
		}
	}

	return err
}

// corpus returns a night's rows. After the first night, one in ten is a row of any earlier night with a word added.
func (n nights) corpus(seed uint64, night int) *madeUp {
	random, c := rand.New(rand.NewPCG(^seed, uint64(night))), &madeUp{}

	for row := range n.rows {
		if night == 0 || row%10 != 0 {
			c.texts = append(c.texts, n.text(night*n.rows+row))
		} else {
			c.texts, c.near = append(c.texts, n.text(random.IntN(night*n.rows)|1)+" edited"), c.near+1
		}
	}

	return c
}

// measureNight runs a night several times, each in a copy of the lake.
func (b *bench) measureNight(title string, c *madeUp, night int) error {
	var (
		took cost
		read []int64
	)

	for range b.rounds {
		if err := linkFolder(filepath.Join(b.folder, nightsLake), filepath.Join(b.folder, trialLake)); err != nil {
			return err
		}

		before := bytesRead()

		if err := b.runNight(&took, c, night, trialLake); err != nil {
			return err
		}

		read = append(read, bytesRead()-before)
	}

	fmt.Printf("| %s | %d | %.2f | %d | %d |\n",
		title, night, timed.Median(took.cpu).Seconds(), timed.Median(read)/1e6, timed.Median(took.memory)>>20)

	return nil
}

// runNight also checks that the planted copies were dropped, and nothing else.
func (b *bench) runNight(took *cost, planted *madeUp, night int, lake string) error {
	var (
		printed bytes.Buffer
		record  pipelines.Record
	)

	from := time.Date(2026, time.January, 1+night, 0, 0, 0, 0, time.UTC)
	window := from.Format(time.DateOnly) + ".." + from.AddDate(0, 0, 1).Format(time.DateOnly)

	command := exec.Command(b.rowmill, "run", nightsFile, "--json", "--lake", lake, "--window", window)
	command.Stdout = &printed

	if err := took.run(b.folder, command); err != nil {
		return err
	}

	if err := json.Unmarshal(printed.Bytes(), &record); err != nil {
		return err
	}

	if record.DroppedCount != planted.near {
		return fmt.Errorf("night %d dropped %d rows, of %d copies", night, record.DroppedCount, planted.near)
	}

	return nil
}

// linkFolder makes a folder a copy of another, by hard links, as a lake's files never change.
func linkFolder(from, to string) error {
	if err := os.RemoveAll(to); err != nil {
		return err
	}

	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch target := to + strings.TrimPrefix(path, from); {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, 0o777)
		default:
			return os.Link(path, target)
		}
	})
}

// bytesRead counts what this program and its finished commands have read, from the system's cache too. Only Linux
// says that; elsewhere it is 0.
func bytesRead() (total int64) {
	counts, _ := os.ReadFile("/proc/self/io")
	_, _ = fmt.Sscanf(string(counts), "rchar: %d", &total)

	return total
}
