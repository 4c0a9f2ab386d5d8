package display

import (
	"io"

	"github.com/rowmill/rowmill/internal/doctor"
)

// Checkup prints the checks of the lake and of each role.
func Checkup(w io.Writer, report doctor.Report) {
	var rows [][]string

	for _, check := range report.Checks {
		subject := "lake"
		if check.Role != "" {
			subject = "model " + check.Role
		}

		rows = append(rows, []string{string(check.Verdict), subject, check.Name, check.Message})
	}

	table(w, "", "llll", rows)
}
