package main

import (
	"fmt"
	"strconv"
	"strings"
)

// verdictTable has a row of Markdown for each claim.
func verdictTable(outcomes []Outcome) string {
	var table strings.Builder

	table.WriteString("| Work | Beside | Result | Target |\n|---|---|--:|---|\n")

	previous := ""

	for _, o := range outcomes {
		for _, v := range o.Verdicts {
			work, goal := v.Work, v.goal()
			if work == previous {
				work = ""
			}

			if !v.met() {
				goal += "; **missed**"
			}

			previous = v.Work
			table.WriteString(row(work, v.Beside, "**"+v.figure()+"**", goal))
		}
	}

	return table.String()
}

// sideTable has a row of Markdown for each side.
func sideTable(outcomes []Outcome) string {
	var table strings.Builder

	table.WriteString("| Input | Side | Seconds | CPU seconds | Peak MiB | Files, MB | Recall | False drops |\n" +
		"|---|---|--:|--:|--:|--:|--:|--:|\n")

	for _, o := range outcomes {
		input := o.Input

		for _, s := range o.Sides {
			var files, recall, falseDrops string

			if s.FileBytes > 0 {
				files = fmt.Sprintf("%.1f", float64(s.FileBytes)/1e6)
			}

			if s.Score != nil {
				recall, falseDrops = fmt.Sprintf("%.2f%%", 100*s.Score.Recall()), strconv.FormatInt(s.Score.FalseDrops, 10)
			}

			table.WriteString(row(input, s.Name, fmt.Sprintf("%.2f", s.Seconds), fmt.Sprintf("%.2f", s.CPUSeconds),
				strconv.FormatInt(s.PeakBytes>>20, 10), files, recall, falseDrops))

			input = ""
		}
	}

	return table.String()
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
