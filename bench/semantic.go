package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/rowmill/rowmill/bench/internal/timed"
)

const (
	// fewVectors is about the least that FAISS trains on without a complaint.
	fewVectors = 10_000

	semanticSpecFile = "semantic.yaml"

	semanticSpec = `name: bench
params: {exact: false}
steps:
  - {uses: read, with: {path: vectors.parquet, id_column: id}}
  - {uses: dedup_semantic, with: {exact: "${exact}"}}
  - {uses: dataset, with: {name: unique}}
`
)

// contender is one way to drop the duplicates among the vectors.
type contender struct {
	name string

	// dedup runs the timed command, and returns its drops as CSV.
	dedup func(c *cost) ([]byte, error)

	cost
	Found, Missed, Wrong int
}

func (c *contender) recall() float64 { return float64(c.Found) / float64(c.Found+c.Missed) }

// measureSemantic compares whole commands on one Parquet file. FAISS's flat index, which also gives the pairs that all
// are judged by, is too slow for more than one round.
func (b *bench) measureSemantic() error {
	ours, exact, flat := b.rowmillContender(false), b.rowmillContender(true), b.faissContender(0)

	err := errors.Join(
		os.WriteFile(filepath.Join(b.folder, semanticSpecFile), []byte(semanticSpec), 0o666),
		runIn(b.folder, b.peer("generate", "--rows", strconv.Itoa(b.vectors), "--seed", fmt.Sprint(b.seed))))
	if err != nil {
		return err
	}

	if err := b.play(flat, ours); err != nil {
		return err
	}

	ivf, err := b.matchRecall(ours)

	for round := 0; round < b.rounds && err == nil; round++ {
		err = b.play(ours, ivf, exact)
	}

	if err != nil {
		return err
	}

	fmt.Printf("%d vectors of 384 floats at a cosine of 0.95, on %d cores; medians of %d rounds\n\n",
		b.vectors, runtime.GOMAXPROCS(0), b.rounds)

	out := newTable("SEMANTIC DEDUP\tWALL SECONDS\tCPU SECONDS\tPEAK MIB\tDROPPED\tRECALL\tFALSE DROPS")

	for _, c := range []*contender{ours, ivf, exact, flat} {
		fmt.Fprintf(out, "%s\t%.2f\t%.2f\t%d\t%d\t%.2f%%\t%d\n", c.name, timed.Median(c.wall).Seconds(),
			timed.Median(c.cpu).Seconds(), timed.Median(c.memory)>>20, c.Found+c.Wrong, 100*c.recall(), c.Wrong)
	}

	fast, portable := measureScores(b.seed, b.rounds)
	fmt.Fprintf(out, "\nvector kernel: %.1f ns for a pair with AVX2, and %.1f ns portable: %.1f×\n\n",
		fast, portable, portable/fast)

	if ours.Wrong+exact.Wrong+exact.Missed > 0 || ours.recall() < 0.95 {
		err = errors.New("dedup_semantic has not kept its guarantees")
	}

	return errors.Join(out.Flush(), err)
}

// matchRecall returns the IVF index with the fewest probes that comes within half a point of another's recall.
func (b *bench) matchRecall(other *contender) (*contender, error) {
	for probes := 1; ; probes += 1 + probes/4 {
		ivf := b.faissContender(probes)
		if err := b.play(ivf); err != nil || ivf.recall() >= other.recall()-0.005 || probes > b.vectors {
			ivf.cost, other.cost = cost{}, cost{}

			return ivf, err
		}
	}
}

// play runs each contender once, and judges its drops.
func (b *bench) play(contenders ...*contender) error {
	for _, c := range contenders {
		drops, err := c.dedup(&c.cost)
		if err != nil {
			return err
		}

		var verdict bytes.Buffer

		judge := b.peer("judge")
		judge.Stdin, judge.Stdout = bytes.NewReader(drops), &verdict

		if err := runIn(b.folder, judge); err != nil {
			return err
		}

		if err := json.Unmarshal(verdict.Bytes(), c); err != nil {
			return err
		}
	}

	return nil
}

func (b *bench) rowmillContender(exact bool) *contender {
	name := "Rowmill"
	if exact {
		name += ", exact"
	}

	return &contender{name: name, dedup: func(c *cost) ([]byte, error) {
		command := exec.Command(b.rowmill, "run", semanticSpecFile, "--lake", outFolder, "--set", fmt.Sprint("exact=", exact))
		if err := c.run(b.folder, command); err != nil {
			return nil, err
		}

		return output(b.folder, b.rowmill, "sql", "--lake", outFolder, "--format", "csv",
			"SELECT row_id, related_id FROM meta.drops")
	}}
}

// faissContender has a flat index if there are no probes.
func (b *bench) faissContender(probes int) *contender {
	name := fmt.Sprintf("FAISS, IVF with nprobe %d", probes)
	if probes == 0 {
		name = "FAISS, flat (one round)"
	}

	return &contender{name: name, dedup: func(c *cost) ([]byte, error) {
		var drops bytes.Buffer

		command := b.peer("dedup", "--probes", strconv.Itoa(probes))
		command.Stdout = &drops
		err := c.run(b.folder, command)

		return drops.Bytes(), err
	}}
}

func (b *bench) peer(args ...string) *exec.Cmd {
	// check has made other paths absolute, so the working directory is known.
	script, _ := filepath.Abs("bench/with_faiss.py")

	return exec.Command(b.python, append([]string{script}, args...)...)
}
