package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/specs"
)

var textSchema = arrow.NewSchema([]arrow.Field{columns.Field("text", arrow.BinaryTypes.String)}, nil)

// chains is a sink with Keys: for each value of n%1001 it writes the ids of the rows. It drops the multiples of 4
// first, and all of the group 3.
func chains() dag.Module {
	return shaped("chains", &dag.Sink{
		Dataset: "chains", Format: dag.JSONL, Schema: textSchema,
		Keys: func(_ context.Context, in dag.Batch) ([][]byte, error) {
			keys := make([][]byte, in.Len())

			for row := range keys {
				if keys[row] = fmt.Append(nil, nOf(in.Rows(), row)%1001); nOf(in.Rows(), row)%4 == 0 {
					in.Drop(row, dag.Drop{Reason: "fourth"})
				}
			}

			return keys, nil
		},
		WriteGroups: func(_ context.Context, in dag.GroupedBatch, out dag.Shards) (err error) {
			for start, end := range in.Groups() {
				var chain []byte

				for row := start; row < end; row++ {
					if nOf(in.Rows(), row)%1001 == 3 {
						in.Drop(row, dag.Drop{Reason: "third"})
					} else {
						chain = append(chain, in.ID(row)...)
					}
				}

				if chain != nil && err == nil {
					err = out.WriteLine(dag.Train, fmt.Appendf(nil, `{"text":%q}`, chain))
				}
			}

			return err
		},
	})
}

func TestASinkWithKeysWritesWholeGroupsInOrderAndPassesItsInputOn(t *testing.T) {
	const rows = 24_000

	var (
		want  []row
		input []string
		at    = map[int]int{}
	)

	for n := range rows {
		if input = append(input, fmt.Sprint("r", n)); n%4 == 0 || n%1001 == 3 {
			continue
		}

		if _, begun := at[n%1001]; !begun {
			at[n%1001], want = len(want), append(want, row{})
		}

		want[at[n%1001]].Text += fmt.Sprint("r", n)
	}

	for _, c := range []struct {
		splits, threads int
		memory          int64
	}{{1, 1, 1 << 30}, {40, 4, 1 << 30}, {6, 1, 256 << 10}} {
		mill := newMill(t, &numbers{splits: c.splits, perSplit: rows / c.splits}, chains())
		run := mill.Run(`
			- uses: numbers
			- uses: chains
			- {uses: dataset, with: {name: after}}`, milltest.Threads(c.threads), milltest.Memory(c.memory))

		check(t, "groups", milltest.RowsAs[row](mill, "chains"), want)
		check(t, "counts", counts(run, "chains"), [5]int64{rows, 6018, 0, 0, 17982})
		check(t, "reasons", run.DropReasons, map[string]int64{"fourth": 6000, "third": 18})
		check(t, "what flowed on", ids(mill, "after"), strings.Join(input, " "))
	}
}

func TestASinkWithKeysLeavesNoRowsBehindAboveAStepThatHoldsSecrets(t *testing.T) {
	secretive := module("secretive", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		p.HoldsSecrets()

		return &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) { return in.Rows(), nil }}
	})

	mill := newMill(t, &numbers{splits: 2, perSplit: 20}, chains(), secretive)
	run := mill.Run("- uses: numbers\n- uses: chains\n- uses: secretive")
	check(t, "rows", run.Outputs[0].Rows, 29)

	for path, content := range files(t, mill, "") {
		if strings.Contains(string(content), textOf(1)) {
			t.Errorf("%s has a row", path)
		}
	}
}
