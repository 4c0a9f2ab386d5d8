package cluster

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
)

// The ends of the added columns' names.
const (
	similaritySuffix = "_similarity"
	rankSuffix       = "_rank"
	nameSuffix       = "_name"
)

// outputSchema returns the input's columns with the added ones. These may replace only those of an earlier clustering,
// whose names go even if there are no new ones.
func (o *options) outputSchema(p dag.Planner) *arrow.Schema {
	in, name := p.Schema(), o.Output+nameSuffix

	numbers := []arrow.Field{
		columns.Field(o.Output, arrow.PrimitiveTypes.Int64),
		columns.Field(o.Output+similaritySuffix, arrow.PrimitiveTypes.Float64),
		columns.Field(o.Output+rankSuffix, arrow.PrimitiveTypes.Int64),
	}
	names := []arrow.Field{columns.Field(name, arrow.BinaryTypes.String), label.Field(name)}

	kept := in.Fields()

	if !slices.ContainsFunc(numbers, func(f arrow.Field) bool { return !slices.ContainsFunc(kept, f.Equal) }) {
		p.Warn("it replaces the earlier clustering in " + o.Output + ", and any names; set `output` to keep both")

		kept = slices.DeleteFunc(kept, func(f arrow.Field) bool {
			return among(numbers, f) || among(names, f) && label.Is(in, name)
		})
	}

	for _, field := range kept {
		if among(numbers, field) || among(names, field) {
			p.Errorf("output", "the rows have a column %q, whose name `output` takes; use another `output`, or remove the "+
				"column with `project`", field.Name)
		}
	}

	if o.Model == "" {
		names = nil
	}

	return columns.Extend(arrow.NewSchema(kept, nil), slices.Concat(numbers, names)...)
}

// among ignores case, as SQL does.
func among(fields []arrow.Field, field arrow.Field) bool {
	return slices.ContainsFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, field.Name) })
}
