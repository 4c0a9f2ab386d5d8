package toolloop

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
)

// Trail is what a model did before it answered. It leaves out the results, which the calls would give again.
type Trail struct {
	// Turns counts the model's replies, the one that answers too.
	Turns int         `json:"turns"`
	Calls []TrailCall `json:"calls"`
}

// TrailCall is a call as the model wrote it.
type TrailCall struct {
	Turn      int    `json:"turn"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Failed    bool   `json:"failed"`
}

// TrailType returns the type of a column of trails. Its builder takes them as JSON.
func TrailType() arrow.DataType {
	whole, text := arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String

	call := arrow.StructOf(columns.Field("turn", whole), columns.Field("tool", text), columns.Field("arguments", text),
		columns.Field("failed", arrow.FixedWidthTypes.Boolean))

	return arrow.StructOf(columns.Field("turns", whole), columns.Field("calls", arrow.ListOf(call)))
}
