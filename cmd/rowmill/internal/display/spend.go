package display

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowmill/rowmill/pipelines"
)

// spendTable prints what each step has asked of its models, if any has one.
func spendTable(w io.Writer, steps []pipelines.Step) {
	rows := [][]string{{"STEP", "MODEL", "CALLS", "CACHED", "TOKENS IN", "TOKENS OUT", "COST", ""}}

	for _, step := range steps {
		for _, spend := range step.Models {
			var notes []string

			if spend.Retries > 0 {
				notes = append(notes, humanize.Comma(spend.Retries)+" of the calls were retries")
			}

			if spend.EstimatedCalls > 0 {
				notes = append(notes, "tokens guessed for "+count(spend.EstimatedCalls, "call"))
			}

			rows = append(rows, slices.Concat([]string{step.ID}, spendCells(spend), []string{strings.Join(notes, "; ")}))
		}
	}

	if len(rows) > 1 {
		table(w, "", "llrrrrrl", rows)
		fmt.Fprintln(w)
	}
}

func spendCells(s pipelines.Spend) []string {
	return []string{
		s.Role + " (" + s.Model + ")", humanize.Comma(s.Calls), humanize.Comma(s.Cached), humanize.Comma(s.InputTokens),
		humanize.Comma(s.OutputTokens), cost(s.Cost),
	}
}

// cost shows cents, and more digits of an amount that would have none.
func cost(amount *float64) string {
	switch {
	case amount == nil:
		return "-"
	case *amount > 0 && *amount < 0.1:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(*amount, 'g', 2, 64), 64)

		return strconv.FormatFloat(rounded, 'f', -1, 64)
	default:
		return humanize.FormatFloat("#,###.##", *amount)
	}
}

// estimates prints what each step would ask of its models, if any has one.
func estimates(w io.Writer, all []pipelines.Estimate) {
	if len(all) == 0 {
		return
	}

	rows := [][]string{{"STEP", "ROWS", "MODEL", "CALLS", "CACHED", "TOKENS IN", "TOKENS OUT", "COST", ""}}

	for _, e := range all {
		row := slices.Concat([]string{e.Step, humanize.Comma(e.Rows)}, spendCells(e.Spend), []string{doubts(e)})
		if e.Unknown != "" {
			row = []string{e.Step, "?", row[2], "?", "?", "?", "?", "?", e.Unknown}
		}

		rows = append(rows, row)
	}

	fmt.Fprintln(w, "\nEstimate")
	table(w, "  ", "lrlrrrrrl", rows)
}

func doubts(e pipelines.Estimate) string {
	var notes []string

	if e.Scaled {
		notes = append(notes, "from a sample")
	}

	if e.AtMost {
		notes = append(notes, "if all rows get this far")
	}

	if e.MostCalls > 1 {
		notes = append(notes, fmt.Sprintf("for the first of up to %d calls", e.MostCalls))
	}

	return strings.Join(notes, "; ")
}

// spending says in one line what the steps have spent so far, or nothing if they have not begun to.
func spending(spends []pipelines.Spend) string {
	var parts []string

	for _, s := range spends {
		if s.Calls+s.Cached+s.Failures == 0 {
			continue
		}

		part := fmt.Sprintf("%s (%s): %s, %s cached, %s", s.Step, s.Role, count(s.Calls, "call"), humanize.Comma(s.Cached),
			count(s.InputTokens+s.OutputTokens, "token"))
		if s.Retries > 0 {
			part += ", " + humanize.Comma(s.Retries) + " retried"
		}

		if s.Failures > 0 {
			part += ", " + humanize.Comma(s.Failures) + " failed"
		}

		if s.Cost != nil {
			part += ", cost " + cost(s.Cost)
		}

		parts = append(parts, part)
	}

	return Lines(strings.Join(parts, "; "))
}
