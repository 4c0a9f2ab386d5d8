package main

import (
	"fmt"
	"os"
	"text/tabwriter"
	"time"
)

type ratio struct {
	above, below time.Duration
	target       float64
	atMost       bool
}

// verdict returns the cells of the result and the target.
func (r ratio) verdict() string {
	result, bound, verdict := r.above.Seconds()/r.below.Seconds(), "≥", "met"
	if r.atMost {
		bound = "≤"
	}

	if r.atMost == (result > r.target) {
		verdict = "MISSED"
	}

	return fmt.Sprintf("%.2f×\t%s %g×, %s", result, bound, r.target, verdict)
}

func newTable(header string) *tabwriter.Writer {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, header)

	return out
}
