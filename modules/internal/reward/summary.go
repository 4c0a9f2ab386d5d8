package reward

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

const (
	// enoughRuns is how many successes, and how many failures, must have been compared for the counts to mean much.
	enoughRuns = 30

	mostNamed = 3
)

// summaryGate tells the user what the standings add up to. It never stops a run.
func summaryGate() *dag.Gate {
	findings := columns.Extend(standings.Schema(), columns.Field(dag.ID, arrow.BinaryTypes.String))

	return &dag.Gate{
		Reads:    columns.Names(findings),
		Findings: findings,
		Observe: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
			return columns.Assemble(findings, in.Rows(), nil), nil
		},
		Judge: func(ctx context.Context, all dag.Rows, warn func(string)) error {
			var s summary
			if err := all.Scan(ctx, s.add); err != nil {
				return err
			}

			warn(s.String())

			return nil
		},
	}
}

type summary struct {
	// Of all runs, so many are trials, and of those so many successes and failures have a rival.
	runs, trials, successes, failures int64

	// A pair is a failure and one of its rivals.
	pairs, wrong, ties int64

	// named has the ids of the first overrated runs.
	overrated int64
	named     []string
}

func (s *summary) add(rows arrow.RecordBatch) error {
	read, ids := standings.Reader(rows), columns.Named(rows, dag.ID).(*array.String)

	for row := range ids.Len() {
		var found standing

		read(row, &found)

		if s.runs++; found.succeeded != nil {
			s.trials++
		}

		switch {
		case found.rivals == 0:
		case *found.succeeded:
			s.successes++
		default:
			s.failures++
			s.pairs, s.wrong, s.ties = s.pairs+found.rivals, s.wrong+found.wrong, s.ties+found.ties
		}

		if found.verdict == overrated {
			if s.overrated++; s.overrated <= mostNamed {
				s.named = append(s.named, strings.Clone(ids.Value(row)))
			}
		}
	}

	return nil
}

func (s *summary) String() string {
	switch {
	case s.trials == 0:
		return fmt.Sprintf("the reward is unchecked: no run of %d has both a reward and a success or failure by the word "+
			"of a business system, a verifier or a human; an `outcomes` step can supply those", s.runs)
	case s.pairs == 0:
		return fmt.Sprintf("the reward is unchecked: no task has both a verified success and a verified failure (verified "+
			"runs: %d of %d); `group: true` compares runs of different tasks", s.trials, s.runs)
	}

	text := fmt.Sprintf("in pairs of a verified success and a verified failure, the reward prefers the success in %d of "+
		"%d, neither in %d, and the failure in %d", s.pairs-s.wrong-s.ties, s.pairs, s.ties, s.wrong)

	if s.overrated > 0 {
		text += fmt.Sprintf(". Failed runs that outscore a success: %d of %d, such as %s",
			s.overrated, s.failures, strings.Join(s.named, ", "))
	}

	if min(s.successes, s.failures) < enoughRuns {
		text += fmt.Sprintf(". That is too few to vouch for the reward (successes compared: %d, failures: %d; it takes %d "+
			"of each)", s.successes, s.failures, enoughRuns)
	}

	return text
}
