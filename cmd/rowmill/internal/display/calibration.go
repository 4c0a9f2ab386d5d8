package display

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/internal/calibration"
	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/stats"
	"github.com/rowmill/rowmill/internal/visible"
)

// Calibration prints what a calibration cost and found.
func Calibration(w io.Writer, outcome calibration.Outcome) {
	spendTable(w, outcome.Run.Steps)

	a := outcome.Attempt
	if a.Passed {
		fmt.Fprintf(w, "%s is online until %s.\n", a.Ref(), moment(a.Expires))
	} else {
		fmt.Fprintf(w, "%s has failed, so its results are not comparable.\n", a.Ref())
	}

	attempt(w, a)
}

func attempt(w io.Writer, a *standing.Attempt) {
	section(w, "Samples", "ll", [][]string{
		{"good", a.Samples.Good}, {"bad", a.Samples.Bad}, {"incomplete", a.Samples.Incomplete},
	})

	labels := map[string]string{
		calibration.ByPeople: "labelled by people", calibration.ByModel: "model-labelled",
		calibration.ByProgram: "labelled by a program",
	}

	title := fmt.Sprintf("Agreement on %s of %s, %s, with 95%% intervals",
		count(a.Count(), "row"), a.Reference.Dataset, labels[a.Reference.LabelledBy])

	section(w, title, "lrl", [][]string{
		agreement("kappa", a.Kappa), agreement("sensitivity", a.Sensitivity), agreement("specificity", a.Specificity),
	})

	verdicts := append(evaluator.Verdicts(), calibration.NoAnswer)
	rows := [][]string{slices.Concat([]string{"LABEL"}, verdicts)}

	for _, label := range evaluator.Verdicts() {
		if row := []string{label}; a.Counts[label] != nil {
			for _, verdict := range verdicts {
				row = append(row, strconv.Itoa(a.Counts[label][verdict]))
			}

			rows = append(rows, row)
		}
	}

	section(w, "Verdicts, of which only the label is right", "lrrrrr", rows)
	fmt.Fprintf(w, "\nEach row's verdict and label are in %s.\n", a.Verdicts)
}

func agreement(name string, figure stats.Interval) []string {
	return []string{name, fmt.Sprintf("%.3f", figure.Estimate), fmt.Sprintf("%.3f to %.3f", figure.Low, figure.High)}
}

// Evaluators lists the versions of evaluators that have been tried.
func Evaluators(w io.Writer, versions []*calibration.Version) {
	if len(versions) == 0 {
		fmt.Fprintln(w, "No evaluator has been calibrated in this lake.")

		return
	}

	rows := [][]string{{"EVALUATOR", "VERSION", "MODEL", "KAPPA", "ROWS", "CALIBRATED", "STATUS"}}

	for _, v := range versions {
		a := v.Latest()
		rows = append(rows, []string{
			v.Name, strconv.Itoa(v.Version), v.Model, fmt.Sprintf("%.3f", a.Kappa.Estimate), strconv.Itoa(a.Count()),
			a.At.UTC().Format(time.DateOnly), judgeStatus(v),
		})
	}

	table(w, "", "lrlrrll", rows)
}

func judgeStatus(v *calibration.Version) string {
	switch expires := moment(v.Latest().Expires); v.Status {
	case calibration.Online:
		return "online until " + expires
	case calibration.Expired:
		return "not comparable: expired " + expires
	default:
		return "not comparable: failed"
	}
}

// Evaluator prints how a version of an evaluator stands, its last calibration and its history.
func Evaluator(w io.Writer, v *calibration.Version) {
	fmt.Fprintf(w, "%s is %s.\nIt asks %s, and its hash is %s.\n",
		v.Ref(), judgeStatus(v), visible.Text(v.Model), v.SHA256)
	attempt(w, v.Latest())

	var rows [][]string

	for _, a := range v.History {
		outcome := "passed"
		if !a.Passed {
			outcome = "failed: " + a.Why()
		}

		rows = append(rows, []string{
			moment(a.At), a.By, a.Reference.Dataset, fmt.Sprintf("kappa %.3f", a.Kappa.Estimate), outcome,
		})
	}

	if section(w, "History", "lllll", rows); v.Results != nil {
		correctedRate(w, v.Results)
	}
}

func correctedRate(w io.Writer, r *calibration.Results) {
	corrected := "Without a calibration that holds, that cannot be corrected"
	if r.Corrected.Finite() {
		corrected = fmt.Sprintf("Corrected for its errors, about %.1f%% are good", 100*r.Corrected)
	}

	fmt.Fprintf(w, "\nIn %s it passed %d of %s, or %.1f%%. %s.\n",
		r.Dataset, r.Passed, count(r.Judged, "row"), 100*float64(r.Passed)/float64(r.Judged), corrected)
}
