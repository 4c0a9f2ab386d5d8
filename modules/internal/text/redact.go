// Package text holds the modules that work on the text in rows: redact and text_stats.
package text

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/secrets"
)

// Redact returns the module that removes credentials from any rows.
func Redact() dag.Module {
	return dag.Module{
		Name:    "redact",
		Summary: "Replaces credentials in all text with placeholders.",
		Doc: "Searches every text at any depth of lists, structs and maps, by pattern and by the name of its column, " +
			"field or map key. A secret becomes a placeholder such as `[REDACTED:github_token]`, JSON stays valid, and " +
			"no row is dropped. `read_traces` and `read_chats` do the same by themselves. " +
			"[Redaction](redaction.md) lists what is found.\n\n" +
			"`_id` is left alone, and so are the ids, roles and statuses that hold a trajectory or a span together. " +
			"Numbers are not text: a column of them stays, whatever its name. Recorded token ids spell " +
			"text out, so a row that changes loses [its own](trajectories.md#recorded-tokens).\n\n" +
			"Work files from above this step are deleted when the run ends. A sink above it publishes its rows as " +
			"they are.",
		Example: "keys: [account_number]\npatterns: ['ACME-[0-9]{8}']\npii: [email, phone]",
		Options: func() dag.Options { return &redactOptions{} },
	}
}

type redactOptions struct {
	secrets.Options
}

func (o *redactOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	p.HoldsSecrets()

	s := &scrubber{redactor: o.Redactor(p, ""), special: specialFields(p.Schema())}

	return &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		rows := in.Rows()
		scrubbed := make([]arrow.Array, rows.NumCols())

		for i, column := range rows.Columns() {
			name := rows.ColumnName(i)
			at := place{path: name, to: column.Len(), label: sameLabel(s.redactor.Label(redact.Label{}, name))}

			scrubbed[i] = column
			if data := s.scrub(column.Data(), at); data != column.Data() {
				scrubbed[i] = array.MakeFromData(data)
			}
		}

		return withholdTokens(rows, array.NewRecordBatch(rows.Schema(), scrubbed, rows.NumRows()))
	}}, nil
}

// treatment is an exception from the rule that all text is redacted by name and by pattern.
type treatment int

const (
	// untouched is for what links rows or their parts. Placeholders there would make different ids equal.
	untouched treatment = iota + 1

	// unnamed is for a field that its own name must not remove, as under `keys: [name]`: JSON, and names of tools.
	unnamed
)

// specialFields returns the exceptions for rows of a schema, by the path of column and field names.
func specialFields(schema *arrow.Schema) map[string]treatment {
	special := map[string]treatment{dag.ID: untouched}

	set := func(t treatment, paths ...string) {
		for _, path := range paths {
			special[path] = t
		}
	}

	if trajectory.Is(schema) {
		set(untouched, "trajectory_id", "trace_ids", "outcome", "outcome_source", "content_level",
			"messages.role", "messages.tool_call_id", "messages.tool_calls.id",
			"tool_calls.id", "tool_calls.status", "steps.kind", "steps.status", "steps.span_id")
		set(unnamed, "tools", "messages.tools", "messages.tool_calls.name", "messages.tool_calls.arguments",
			"tool_calls.name", "tool_calls.arguments", "steps.name")
	}

	if span.Check(schema) == nil {
		set(untouched, "trace_id", "span_id", "parent_span_id", "kind", "status", "content_level")
		set(unnamed, "name", "events.name")
	}

	return special
}
