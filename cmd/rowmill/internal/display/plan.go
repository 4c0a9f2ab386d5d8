package display

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/visible"
	"github.com/rowmill/rowmill/pipelines"
)

const lineWidth = 100

// Plan prints each step with what it does to the columns, and then the stages.
func Plan(w io.Writer, plan *pipelines.Plan) {
	fmt.Fprintf(w, "%s v%d is valid. Its hash is %s.\n\nSteps\n",
		visible.Text(plan.Pipeline), plan.Version, plan.SpecSHA256)

	columns := map[string][]pipelines.Column{}
	for _, step := range plan.Steps {
		columns[step.ID] = step.Columns
	}

	for _, step := range plan.Steps {
		fmt.Fprintln(w, "  "+heading(step))

		if len(step.From) == 0 {
			list(w, "columns", step.Columns)

			continue
		}

		before := columns[step.From[0]]
		if added := without(step.Columns, before); len(without(before, step.Columns)) == 0 {
			list(w, "adds", added)
		} else {
			list(w, "columns", step.Columns)
		}
	}

	fmt.Fprintln(w, "\nStages")

	for i, title := range plan.Stages {
		fmt.Fprintf(w, "  %2d  %s\n", i+1, title)
	}

	estimates(w, plan.Estimates)
	difference(w, plan.Online)
}

func heading(step pipelines.PlannedStep) string {
	text := step.ID
	if step.Uses != step.ID {
		text += " (" + step.Uses + ")"
	}

	if len(step.From) > 0 {
		text += ", from " + strings.Join(step.From, " and ")
	}

	if step.Dataset != "" {
		text += ", publishes " + step.Dataset
	}

	return text
}

func without(columns, others []pipelines.Column) []pipelines.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c pipelines.Column) bool { return slices.Contains(others, c) })
}

// brief returns a column's name and type. A long nested type is cut to its kind.
func brief(column pipelines.Column) string {
	const longestType = 24

	if kind, _, nested := strings.Cut(column.Type, "<"); nested && len(column.Type) > longestType {
		column.Type = kind
	}

	return column.Name + " " + column.Type
}

// list prints columns after a label, wrapped.
func list(w io.Writer, label string, columns []pipelines.Column) {
	if len(columns) == 0 {
		return
	}

	line := "      " + label + ":"

	for i, column := range columns {
		item := " " + visible.Text(brief(column))
		if i < len(columns)-1 {
			item += ","
		}

		if i > 0 && len(line)+len(item) > lineWidth {
			fmt.Fprintln(w, line)
			line = "       "
		}

		line += item
	}

	fmt.Fprintln(w, line)
}
