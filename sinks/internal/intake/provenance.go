package intake

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	releaseColumn  = "agent_release"
	versionsColumn = "versions"
)

// ProvenanceFields returns the columns that say where a sample came from: trajectory_id, agent_release and versions,
// and withdrawn_skills if the rows have that.
func (i *Intake) ProvenanceFields() []arrow.Field {
	schema := trajectory.Schema()

	var fields []arrow.Field
	for _, name := range []string{trajectory.IDColumn, releaseColumn, versionsColumn} {
		fields = append(fields, schema.Field(columns.Index(schema, name)))
	}

	if i.edited {
		fields = append(fields, withdrawals.Schema().Fields()...)
	}

	return fields
}

// AppendProvenance adds one row to the builders of [Intake.ProvenanceFields], which stand first.
func (r Row) AppendProvenance(builders []array.Builder) {
	appendText(builders[0], r.ID)
	appendText(builders[1], r.AgentRelease)

	versions, field := builders[2].(*array.StructBuilder), 0
	versions.Append(true)

	for _, version := range r.Versions.All() {
		appendText(versions.FieldBuilder(field), *version)
		field++
	}

	if r.edited {
		names := builders[3].(*array.ListBuilder)
		names.Append(true)
		names.ValueBuilder().(*array.StringBuilder).AppendValues(r.withdrawn, nil)
	}
}

// WriteProvenance writes [Intake.ProvenanceFields] into a JSON object that the caller has opened.
func (r Row) WriteProvenance(e *jx.Encoder) {
	writeText(e, trajectory.IDColumn, r.ID)
	writeText(e, releaseColumn, r.AgentRelease)

	e.FieldStart(versionsColumn)
	e.ObjStart()

	for name, version := range r.Versions.All() {
		writeText(e, name, *version)
	}

	e.ObjEnd()

	if r.edited {
		e.FieldStart(trajectory.WithdrawnColumn)
		e.ArrStart()

		for _, name := range r.withdrawn {
			e.Str(name)
		}

		e.ArrEnd()
	}
}

func appendText(builder array.Builder, text string) {
	if text == "" {
		builder.AppendNull()
	} else {
		builder.(*array.StringBuilder).Append(text)
	}
}

func writeText(e *jx.Encoder, name, text string) {
	if e.FieldStart(name); text == "" {
		e.Null()
	} else {
		e.Str(text)
	}
}
