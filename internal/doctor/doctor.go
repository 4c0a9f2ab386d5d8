// Package doctor tries the lake and the roles of a spec, and says what is wrong with them and what to do.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// Verdict is how a check came out.
type Verdict string

// A Warning is about something that works, but not as well as it could.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
)

// Check is one thing that was tried.
type Check struct {
	// Role is empty for a check of the lake.
	Role string `json:"role,omitempty"`

	Name    string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
}

func (c Check) failed() bool { return c.Verdict == Failed }

// Report has the checks of the lake, and then those of each role.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Examine tries a lake and some roles, all at once. Its only error is that of the context.
func Examine(ctx context.Context, lakeURL string, roles []Role) (Report, error) {
	found := make([]notes, 1+len(roles))

	var all sync.WaitGroup

	all.Go(func() { found[0].examineLake(ctx, lakeURL) })

	for i, role := range roles {
		found[1+i].role = role.Config.Role

		all.Go(func() { found[1+i].examineRole(ctx, role) })
	}

	all.Wait()

	var report Report
	for _, n := range found {
		report.Checks = append(report.Checks, n.checks...)
	}

	report.OK = !slices.ContainsFunc(report.Checks, Check.failed)

	return report, context.Cause(ctx)
}

// notes collects the checks of the lake or of one role.
type notes struct {
	role   string
	checks []Check
}

func (n *notes) addf(name string, verdict Verdict, format string, args ...any) {
	n.checks = append(n.checks, Check{Role: n.role, Name: name, Verdict: verdict, Message: fmt.Sprintf(format, args...)})
}
