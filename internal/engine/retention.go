package engine

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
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
