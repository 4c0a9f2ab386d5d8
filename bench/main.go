// Bench measures Rowmill's speed as ratios, all in one run and on one generated corpus. docs/performance.md has the
// method and the current figures.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"
)

func main() {
	var (
		rowmill   = flag.String("rowmill", "bin/rowmill", "the binary to measure")
		megabytes = flag.Int64("mb", 400, "the size of the corpus")
		seed      = flag.Uint64("seed", 1, "the seed of the corpus")
		rounds    = flag.Int("rounds", 5, "how often each side runs; the median counts")
		keep      = flag.String("keep", "", "a folder to write the corpus and the spec to, and to leave them in")
		onlyCopy  = flag.Bool("copy", false, "be the DuckDB process that the job is compared with")
	)

	flag.Parse()

	var err error

	if *onlyCopy {
		err = copyWithDuckDB()
	} else {
		err = measure(newCorpus(*seed, max(1, *megabytes)*1e6), *rowmill, *keep, max(1, *rounds))
	}

	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(c *corpus, rowmill, folder string, rounds int) error {
	rowmill, err := filepath.Abs(rowmill)
	if err != nil {
		return err
	}

	if folder == "" {
		if folder, err = os.MkdirTemp("", "rowmill-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(folder)
	}

	fmt.Printf("%d documents, %d MB of text, with %d exact and %d near copies; medians of %d rounds\n\n",
		len(c.texts), c.bytes/1e6, c.exact, c.near, rounds)

	fast, portable, err := measureKernel(c, rounds)
	if err != nil {
		return err
	}

	job, err := measureJob(c, rowmill, folder, rounds)
	if err != nil {
		return err
	}

	return report(c.bytes, []ratio{
		{"MinHash kernel: portable time / AVX2 time", portable, fast, 4, false},
		{"dedup job: wall time on one thread / on two", median(job.oneThread.wall), median(job.twoThreads.wall), 1.7, false},
		{"dedup job's CPU time / DuckDB's for a plain copy", median(job.twoThreads.cpu), median(job.duckDB.cpu), 4, true},
	})
}

type ratio struct {
	name         string
	above, below time.Duration
	target       float64
	atMost       bool
}

func report(bytes int64, ratios []ratio) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "RATIO\tSECONDS\tMB/S\tRESULT\tTARGET")

	for _, r := range ratios {
		above, below := r.above.Seconds(), r.below.Seconds()

		bound, verdict := "≥", "met"
		if r.atMost {
			bound = "≤"
		}

		if r.atMost == (above/below > r.target) {
			verdict = "MISSED"
		}

		fmt.Fprintf(out, "%s\t%.2f / %.2f\t%.0f / %.0f\t%.2f×\t%s %g×, %s\n",
			r.name, above, below, float64(bytes)/1e6/above, float64(bytes)/1e6/below, above/below, bound, r.target, verdict)
	}

	return out.Flush()
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
