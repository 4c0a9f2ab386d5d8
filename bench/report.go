package main

import (
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

type ratio struct {
	name         string
	above, below time.Duration
	target       float64
	atMost       bool
}

func report(bytes int64, ratios []ratio) error {
	out := newTable("RATIO\tSECONDS\tMB/S\tRESULT\tTARGET")

	for _, r := range ratios {
		above, below := r.above.Seconds(), r.below.Seconds()

		bound, verdict := "≥", "met"
		if r.atMost {
			bound = "≤"
		}

		if r.atMost == (above/below > r.target) {
			verdict = "MISSED"
		}

		fmt.Fprintf(out, "%s\t%.2f / %.2f\t%.1f / %.1f\t%.2f×\t%s %g×, %s\n",
			r.name, above, below, float64(bytes)/1e6/above, float64(bytes)/1e6/below, above/below, bound, r.target, verdict)
	}

	fmt.Fprintln(out)

	return out.Flush()
}

func newTable(header string) *tabwriter.Writer {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, header)

	return out
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
