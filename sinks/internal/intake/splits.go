package intake

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
)

// splits names the split of each row of a batch.
type splits struct {
	in dag.Batch

	// values is nil if the rows have no split column.
	values *array.String
}

func readSplits(ctx context.Context, column dag.Expr, in dag.Batch) (splits, error) {
	if column == nil {
		return splits{}, nil
	}

	values, err := column.Eval(ctx, in.Rows())
	if err != nil {
		return splits{}, err
	}

	return splits{in: in, values: values.(*array.String)}, nil
}

// at returns a name that Hugging Face's load_dataset accepts. Separators are respelled. Any other character would
// have to be lost, which could mix a test set into another, so such a row is dropped.
func (s splits) at(row int) (string, *dag.Drop) {
	if s.values == nil || s.values.IsNull(row) {
		return dag.Train, nil
	}

	value := strings.TrimSpace(s.values.Value(row))
	name := strings.Map(separatorToUnderscore, value)

	switch {
	case name == "" || name == "tune":
		return dag.Train, nil
	case strings.ContainsFunc(name, foreign) || len(name) > longestSplit:
		return "", &dag.Drop{
			Reason: "bad_split", Fault: true,
			Detail: "a split's name is at most 64 ASCII letters, digits, underscores, hyphens, dots and spaces",
		}
	case strings.EqualFold(name, "all"):
		s.in.Warn("the split `all` is exported as `all_rows`, since load_dataset keeps that name for itself")

		return "all_rows", nil
	case name != value:
		s.in.Warn("hyphens, dots and spaces in the `split` column are exported as underscores, for load_dataset")
	}

	return name, nil
}

func adviseOnSplits(export dag.Export) {
	if export.Exported() > 0 && export.Written(dag.Train) == 0 {
		export.Warn("no row of this run went to the split `train`, which is the one that trainers are pointed to. It " +
			"takes the rows whose `split` is `train` or `tune`, in small letters, or null; map other values with `extend`")
	}
}

// longestSplit keeps a shard's name within what file systems allow.
const longestSplit = 64

func separatorToUnderscore(r rune) rune {
	if r == '-' || r == '.' || r == ' ' {
		return '_'
	}

	return r
}

func foreign(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}
