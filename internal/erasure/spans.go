package erasure

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// A span's _id is its place in a file, which is lost when logs are compressed, merged or exported again. The id of its
// trace is random, and so means the same in any file and to any pipeline.

const tracesColumn = "trace_ids"

var traceID = regexp.MustCompile(`^[0-9a-f]{32}$`)

func isRandom(trace string) bool { return traceID.MatchString(trace) && strings.Trim(trace, "0") != "" }

// addSpans keeps the ids of the spans, or of the traces of the trajectories, at some positions of a shard.
func (j *job) addSpans(ctx context.Context, g *graves, s *shard, positions []int64) error {
	var (
		names []string
		add   func(rows arrow.RecordBatch, at int)
	)

	switch {
	case s.has(lake.SpanColumn) && s.has(lake.TraceColumn):
		names = []string{lake.SpanColumn, lake.TraceColumn}
		add = func(rows arrow.RecordBatch, at int) { g.addSpan(rows, names, at) }
	case s.has(tracesColumn) && s.has(parentColumn):
		names, add = []string{parentColumn, tracesColumn}, g.addTraces
	default:
		return nil
	}

	return j.read(ctx, s, names, func(first int64, rows arrow.RecordBatch) error {
		for ; len(positions) > 0 && positions[0] < first+rows.NumRows(); positions = positions[1:] {
			add(rows, int(positions[0]-first))
		}

		return nil
	})
}

func (g *graves) addSpan(rows arrow.RecordBatch, key []string, at int) {
	if isRandom(textAt(columns.Named(rows, lake.TraceColumn), at)) {
		its := g.group(fmt.Sprint("spans ", key), lake.Tombstones{Spans: true, Key: key})
		its.tokens[[2]lake.Token{g.salt.Values(rows, key, at)}] = true
	}
}

// addTraces passes over a sub-agent, whose trace also has the spans of its parent.
func (g *graves) addTraces(rows arrow.RecordBatch, at int) {
	lists, ok := columns.Named(rows, tracesColumn).(*array.List)
	if !ok || lists.IsNull(at) || textAt(columns.Named(rows, parentColumn), at) != "" {
		return
	}

	ids := lists.ListValues()
	schema := arrow.NewSchema([]arrow.Field{columns.Field(lake.TraceColumn, ids.DataType())}, nil)
	traces := array.NewRecordBatch(schema, []arrow.Array{ids}, int64(ids.Len()))

	for from, to := lists.ValueOffsets(at); from < to; from++ {
		g.addSpan(traces, []string{lake.TraceColumn}, int(from))
	}
}
