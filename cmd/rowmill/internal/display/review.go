package display

import (
	"fmt"
	"io"

	"github.com/rowmill/rowmill/internal/review"
)

// Exported prints what a sheet of reviews holds.
func Exported(w io.Writer, e *review.Exported) {
	fmt.Fprintf(w, "Exported %d of the %s waiting in %s.\n", e.Exported, count(e.Waiting, "row"), e.Dataset)
}

// Imported prints what became of the lines of a sheet of reviews.
func Imported(w io.Writer, im *review.Imported) {
	if im.Added == 0 {
		fmt.Fprintln(w, "No decision is new, so nothing has changed.")
	} else {
		fmt.Fprintf(w, "Added %s to %s. Run the spec again for them to count.\n", count(im.Added, "decision"), im.Reviews)
	}

	for _, part := range []struct {
		lines int
		are   string
	}{{im.Overruling, "in place of an earlier one"}, {im.Known, "known already"}, {im.Blank, "without a verdict"}} {
		if part.lines > 0 {
			fmt.Fprintf(w, "  %d %s\n", part.lines, part.are)
		}
	}
}
