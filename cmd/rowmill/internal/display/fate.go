package display

import (
	"fmt"
	"io"

	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/visible"
	"github.com/rowmill/rowmill/pipelines"
)

// Fate prints what became of a row.
func Fate(w io.Writer, run *pipelines.Record, fate *history.Fate) {
	fmt.Fprintf(w, "In run %s of %s (%s):\n", run.RunID, visible.Text(run.Pipeline), run.Status)
	oneFate(w, fate)
}

func oneFate(w io.Writer, fate *history.Fate) {
	fmt.Fprintf(w, "\n%s\n", visible.Text(fate.RowID))

	for _, output := range fate.Reached {
		fmt.Fprintf(w, "  reached %s\n", ref(output))
	}

	for _, drop := range fate.Drops {
		fmt.Fprintf(w, "  %s\n", visible.Text(ending(drop)))
	}

	if fate.Erased {
		fmt.Fprintln(w, "  is erased")
	}

	for _, into := range fate.Into {
		oneFate(w, into)
	}
}

func ending(drop lake.Drop) string {
	switch {
	case drop.Reason == lake.Merged && drop.RelatedID == "":
		return fmt.Sprintf("was read by %s, whose rows have other ids", drop.Step)
	case drop.Reason == lake.Merged:
		return fmt.Sprintf("was merged by %s into %s", drop.Step, drop.RelatedID)
	}

	text := fmt.Sprintf("was dropped by %s: %s", drop.Step, drop.Reason)

	if drop.RelatedID != "" {
		text += ", related to " + drop.RelatedID
	}

	if drop.Score != nil {
		text += fmt.Sprintf(" with a score of %.3g", *drop.Score)
	}

	if drop.Detail != "" {
		text += " (" + drop.Detail + ")"
	}

	return text
}
