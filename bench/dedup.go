package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	_ "github.com/duckdb/duckdb-go/v2" // the peer

	"github.com/rowmill/rowmill/pipelines"
)

const (
	corpusFile = "corpus.jsonl"
	specFile   = "dedup.yaml"

	spec = `name: bench
steps:
  - {uses: read, with: {path: ` + corpusFile + `}}
  - {uses: dedup_exact, with: {text: text}}
  - {uses: dedup_minhash, with: {text: text}}
  - {uses: dataset, with: {name: unique}}
`
)

func (b *bench) measureDedup() error {
	c := newCorpus(b.seed, b.megabytes*1e6)

	fmt.Printf("%d documents, %d MB of text, with %d exact and %d near copies; medians of %d rounds\n\n",
		len(c.texts), c.bytes/1e6, c.exact, c.near, b.rounds)

	fast, portable, err := measureKernel(c, b.rounds)
	if err != nil {
		return err
	}

	job, err := measureJob(c, b.rowmill, b.folder, b.rounds)
	if err != nil {
		return err
	}

	return report(c.bytes, []ratio{
		{"MinHash kernel: portable time / AVX2 time", portable, fast, 4, false},
		{"dedup job: wall time on one thread / on two", median(job.oneThread.wall), median(job.twoThreads.wall), 1.7, false},
		{"dedup job's CPU time / DuckDB's for a plain copy", median(job.twoThreads.cpu), median(job.duckDB.cpu), 4, true},
	})
}

// jobCosts compares whole commands, each from an empty lake.
type jobCosts struct{ oneThread, twoThreads, duckDB cost }

func measureJob(c *madeUp, rowmill, folder string, rounds int) (*jobCosts, error) {
	self, err := os.Executable()

	err = errors.Join(err, c.write(filepath.Join(folder, corpusFile)),
		os.WriteFile(filepath.Join(folder, specFile), []byte(spec), 0o666))

	var costs jobCosts

	for round := 0; round < rounds && err == nil; round++ {
		err = errors.Join(
			costs.oneThread.dedup(c, rowmill, folder, "1"),
			costs.twoThreads.dedup(c, rowmill, folder, "2"),
			costs.duckDB.run(folder, exec.Command(self, "-copy")))
	}

	return &costs, err
}

// dedup runs the job, and checks that it found the planted copies and nothing else.
func (c *cost) dedup(planted *madeUp, rowmill, folder, threads string) error {
	var (
		printed bytes.Buffer
		record  pipelines.Record
	)

	command := exec.Command(rowmill, "run", specFile, "--json", "--lake", outFolder, "--threads", threads)
	command.Stdout = &printed

	if err := c.run(folder, command); err != nil {
		return err
	}

	if err := json.Unmarshal(printed.Bytes(), &record); err != nil {
		return err
	}

	exact, near := record.DropReasons["exact_duplicate"], record.DropReasons["near_duplicate"]
	if exact != planted.exact || near != planted.near {
		return fmt.Errorf("dropped %d exact and %d near copies, of %d and %d", exact, near, planted.exact, planted.near)
	}

	return nil
}

// copyWithDuckDB is the yardstick: it only turns the corpus into Parquet.
func copyWithDuckDB() error {
	db, err := sql.Open("duckdb", "?threads=2")
	if err != nil {
		return err
	}

	_, err = db.Exec(`COPY (FROM read_json('` + corpusFile + `')) TO '` + outFolder + `/copy.parquet' (COMPRESSION zstd)`)

	return errors.Join(err, db.Close())
}
