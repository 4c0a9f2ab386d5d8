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
	"time"

	_ "github.com/duckdb/duckdb-go/v2" // the peer

	"github.com/rowmill/rowmill/pipelines"
)

const (
	corpusFile = "corpus.jsonl"
	specFile   = "dedup.yaml"
	outFolder  = "out"

	spec = `name: bench
steps:
  - {uses: read, with: {path: ` + corpusFile + `}}
  - {uses: dedup_exact, with: {text: text}}
  - {uses: dedup_minhash, with: {text: text}}
  - {uses: dataset, with: {name: unique}}
`
)

// cost is what the rounds of one command took.
type cost struct{ wall, cpu []time.Duration }

// jobCosts compares whole commands, each from an empty lake.
type jobCosts struct{ oneThread, twoThreads, duckDB cost }

func measureJob(c *corpus, rowmill, folder string, rounds int) (*jobCosts, error) {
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
func (c *cost) dedup(planted *corpus, rowmill, folder, threads string) error {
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

// run times a command that writes to a new, empty outFolder.
func (c *cost) run(folder string, command *exec.Cmd) error {
	out := filepath.Join(folder, outFolder)
	if err := os.Mkdir(out, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(out)

	var complaints bytes.Buffer

	command.Dir, command.Stderr = folder, &complaints
	began := time.Now()

	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}

	c.wall = append(c.wall, time.Since(began))
	c.cpu = append(c.cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())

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
