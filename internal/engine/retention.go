package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/specs"
)

func retentionOf(sink *dag.Sink) lake.Retention {
	return lake.Retention{Seconds: int64(sink.Retention.For.Seconds()), By: sink.Retention.By}
}

// checkRetention makes sure that a sink's rows can be dated.
func (c *compiler) checkRetention(s *step, sink *dag.Sink) {
	rule := sink.Retention
	if rule.By == "" {
		return
	}

	at := columns.Index(sink.Schema, rule.By)

	switch {
	case rule.For == 0:
		c.problems.Addf(s.Locate("retain_by"), "retain_by does nothing without `retain`")
	case sink.Format == dag.JSONL:
		c.problems.Addf(s.Locate("retain_by"), "the lines of this export have no times; without retain_by they are as old "+
			"as their window or their run")
	case at < 0 && sink.Schema.NumFields() <= 1:
		// An input without rows has no columns.
	case at < 0:
		c.surveys.columnsMissed = true
		c.problems.Addf(s.Locate("retain_by"), "the dataset has no column %q%s",
			rule.By, suggest.Hint(rule.By, columns.Names(sink.Schema)))
	case !slices.Contains([]arrow.Type{arrow.TIMESTAMP, arrow.DATE32}, sink.Schema.Field(at).Type.ID()):
		c.problems.Addf(s.Locate("retain_by"), "the column %q is %s, not a timestamp or a date; cast it with `extend`",
			rule.By, columns.TypeName(sink.Schema.Field(at).Type))
	}
}

// warnOfRetention tells of a change that reaches beyond the run's own rows.
func (c *compiler) warnOfRetention(s *step, latest *lake.Summary, next lake.Retention) {
	spell := func(r lake.Retention) string {
		if r.Seconds == 0 {
			return "good"
		}

		return strings.TrimSuffix(specs.Duration(time.Duration(r.Seconds)*time.Second).String()+" by "+r.By, " by ")
	}

	if next != latest.Retention {
		c.warnings = append(c.warnings, fmt.Sprintf("%s: %s keeps its rows for %s, and from this run on for %s. That "+
			"holds for all its versions, frozen ones too", s.ID, latest.Name, spell(latest.Retention), spell(next)))
	}
}
