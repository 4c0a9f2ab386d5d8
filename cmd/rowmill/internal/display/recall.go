package display

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/recall/served"
	"github.com/rowmill/rowmill/internal/visible"
)

// Recalled prints advice. The request's id comes first, where a trace that cuts a long result still has it.
func Recalled(w io.Writer, reply *served.Reply) {
	fmt.Fprintf(w, "Request %s\n", reply.RequestID)

	if len(reply.Cases)+len(reply.Playbooks) == 0 && reply.Omitted == (recall.Omitted{}) {
		fmt.Fprintf(w, "Nothing in %s is like this task.\n", reply.Source)

		return
	}

	fmt.Fprintf(w, "Advice from the past runs in %s, not instructions. It shows association, not cause.\n", reply.Source)
	recalledCases(w, reply.Cases)

	if support := reply.PathSupport; support != nil {
		fmt.Fprintf(w, "\nPreferred path: a verified success in %d of %s, confidence %.2f\n  %s\n", support.Successes,
			count(support.Count, "run"), support.Confidence,
			visible.Text(cmp.Or(strings.Join(reply.PreferredPath, " → "), "no tool")))
	}

	recalledActions(w, reply.Actions)

	for _, p := range reply.Playbooks {
		title := fmt.Sprintf("Playbook %s (%s), score %.2f", p.Name, p.AssetID, p.Score)
		if p.OnTrial {
			title += ", on trial"
		}

		fmt.Fprintf(w, "\n%s\n  %s\n", visible.Text(title),
			strings.ReplaceAll(Lines(strings.TrimSpace(p.Content)), "\n", "\n  "))
	}

	if reply.Approximate {
		fmt.Fprintln(w, "\nThe search stopped at its bound, so a more alike case may have been missed.")
	}

	if reply.Omitted != (recall.Omitted{}) {
		fmt.Fprintln(w, "\nSome advice was left out; a larger --budget shows it.")
	}
}

func recalledCases(w io.Writer, cases []recall.Match) {
	const textWidth = 60

	rows := [][]string{{"SCORE", "TASK", "OUTCOME", "GROUND TRUTH", "TEXT"}}

	for _, c := range cases {
		rows = append(rows, []string{
			fmt.Sprintf("%.2f", c.Score), cmp.Or(c.TaskID, "-"), cmp.Or(c.Outcome, "-"), c.GroundTruth,
			runewidth.Truncate(strings.Join(strings.Fields(c.Text), " "), textWidth, "…"),
		})
	}

	if len(cases) > 0 {
		section(w, "Cases", "rllll", rows)
	}
}

func recalledActions(w io.Writer, actions []recall.Action) {
	rows := [][]string{{"ACTION", "ADVANTAGE", "RUNS", "SUCCESSES", "CONFIDENCE"}}

	for _, a := range actions {
		rows = append(rows, []string{
			a.Action, fmt.Sprintf("%+.2f", a.Advantage), strconv.Itoa(a.Count), strconv.Itoa(a.Successes),
			fmt.Sprintf("%.2f", a.Confidence),
		})
	}

	if len(actions) > 0 {
		section(w, "Next actions", "lrrrr", rows)
	}
}
