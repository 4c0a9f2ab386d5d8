package display

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/rowmill/rowmill/internal/visible"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// Pipelines lists versions of pipelines.
func Pipelines(w io.Writer, versions []pipelines.Version) {
	if len(versions) == 0 {
		fmt.Fprintln(w, "No pipeline has been run or promoted in this lake.")

		return
	}

	rows := [][]string{{"PIPELINE", "VERSION", "STATUS", "SPEC", "BY", "SINCE", "LAST RUN"}}

	for _, v := range versions {
		by, since, lastRun := "-", "-", "-"
		if n := len(v.History); n > 0 {
			by, since = v.History[n-1].By, moment(v.History[n-1].At)
		}

		if v.LastRunID != "" {
			lastRun = moment(v.LastRunAt)
		}

		rows = append(rows, []string{
			v.Pipeline, strconv.Itoa(v.Version), string(v.Status), shortHash(v.SpecSHA256), by, since, lastRun,
		})
	}

	table(w, "", "lrlllll", rows)
}

// Pipeline prints a version's status, params and history.
func Pipeline(w io.Writer, v pipelines.Version) {
	fmt.Fprintf(w, "%s is %s. Its hash is %s.\n", visible.Text(v.Ref()), v.Status, v.SpecSHA256)

	var history [][]string
	for _, p := range v.History {
		history = append(history, []string{moment(p.At), string(p.Status), p.By, p.Note})
	}

	paramsSet(w, v.Params)
	section(w, "History", "llll", history)
	fmt.Fprintln(w)
}

func paramsSet(w io.Writer, params map[string]string) {
	section(w, "Params set", "ll", byName(params, func(value string) []string { return []string{value} }))
}

// Spec prints a version's text: byte for byte, unless that is to a terminal.
func Spec(w io.Writer, v pipelines.Version) error {
	text := v.Text
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		text = []byte(Lines(strings.ReplaceAll(v.PlainText(), "\r\n", "\n")))
	}

	_, err := w.Write(text)

	return err
}

// Promoted prints what a promotion did.
func Promoted(w io.Writer, p *pipelines.Promoted) {
	switch {
	case p.Unchanged:
		fmt.Fprintf(w, "%s is %s already.\n", p.Ref(), p.Status)
	case p.TookOffline != 0:
		fmt.Fprintf(w, "%s is %s now, and %s@%d is offline.\n", p.Ref(), p.Status, p.Pipeline, p.TookOffline)
	default:
		fmt.Fprintf(w, "%s is %s now.\n", p.Ref(), p.Status)
	}

	paramsSet(w, p.Params)
}

// difference prints what has changed against the online version, if there is one.
func difference(w io.Writer, d *pipelines.Difference) {
	if d == nil {
		return
	}

	if len(d.Changes) == 0 {
		fmt.Fprintf(w, "\nNothing has changed against version %d, which is online.\n", d.Version)

		return
	}

	var rows [][]string

	for _, change := range d.Changes {
		rows = append(rows, []string{string(change.Kind), change.Place(), values(change)})
	}

	section(w, fmt.Sprintf("Changes against version %d, which is online", d.Version), "lll", rows)
}

func values(change specs.Change) string {
	var shown []string

	for _, value := range []*string{change.Old, change.New} {
		if value != nil {
			shown = append(shown, cmp.Or(strings.TrimSuffix(*value, "\n"), `""`))
		}
	}

	return strings.Join(shown, " → ")
}
