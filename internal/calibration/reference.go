package calibration

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/review"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/unfit"
)

// The names of the three samples.
const (
	good       = "good"
	bad        = "bad"
	incomplete = "incomplete"
)

// reference is the rows that a judge is tried on.
type reference struct {
	standing.Reference

	// rows has those with a label, and the samples, by their ids.
	rows map[string]known

	// withheld names the columns that tell of the labels.
	withheld []string
}

// known is what is known of a row. Either part may be empty.
type known struct{ Label, Sample string }

// labeller gives the rows of a dataset their labels.
type labeller struct {
	reads []string

	// of returns a label for each row, which is empty if it has none.
	of func(context.Context, shards.Batch) ([]string, error)
}

func loadReference(ctx context.Context, past *history.History, e *evaluator.Evaluator, r Request) (*reference, error) {
	version, err := past.Catalog.Find(ctx, r.Dataset)
	if err != nil {
		return nil, err
	}

	schema, err := review.SchemaOf(version)
	if err != nil {
		return nil, err
	}

	db := duck.New(duck.Config{})
	defer db.Close()

	var (
		labels labeller
		ref    = &reference{rows: map[string]known{}, Reference: standing.Reference{
			Dataset: version.Ref(), SHA256: version.ContentSHA256, LabelledBy: r.LabelledBy,
		}}
	)

	if r.DecisionsOf != "" {
		labels, err = ref.byDecisions(ctx, past, version, r)
	} else {
		labels, err = ref.byExpression(ctx, db, schema, r.Label)
	}

	if err != nil {
		return nil, err
	}

	if ref.withheld, err = withhold(e, labels.reads); err != nil {
		return nil, err
	}

	if err := ref.read(ctx, past.Lake, version, labels, r.Samples); err != nil {
		return nil, err
	}

	return ref, ref.checkClasses(e)
}

func (ref *reference) byExpression(
	ctx context.Context, db *duck.DB, schema *arrow.Schema, sql string,
) (labeller, error) {
	expr, err := db.Bind(ctx, schema, sql, duck.Text)
	if mistake, is := errors.AsType[*duck.Mistake](err); is {
		return labeller{}, unfit.Errorf("--label: %w", mistake)
	} else if err != nil {
		return labeller{}, err
	}

	ref.Columns = expr.Columns()

	for _, name := range ref.Columns {
		if label.Is(schema, name) && ref.LabelledBy != ByModel {
			return labeller{}, unfit.Errorf("the column %q is model-labelled, so say --labelled-by %s", name, ByModel)
		}
	}

	return labeller{reads: ref.Columns, of: func(ctx context.Context, batch shards.Batch) ([]string, error) {
		values, err := expr.Eval(ctx, batch.Rows)
		labels := make([]string, batch.Len())

		for row := 0; row < len(labels) && err == nil; row++ {
			if !columns.IsNull(values, row) {
				labels[row], err = parseLabel(batch.ID(row), values.(*array.String).Value(row))
			}
		}

		return labels, err
	}}, nil
}

// parseLabel takes a verdict, a truth value, or the number 1 or 0.
func parseLabel(id, value string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(value))
	number, err := strconv.ParseFloat(text, 64)

	switch {
	case text == "true" || err == nil && number == 1:
		return evaluator.Pass, nil
	case text == "false" || err == nil && number == 0:
		return evaluator.Fail, nil
	case text == "" || slices.Contains(evaluator.Verdicts(), text):
		return strings.Clone(text), nil
	default:
		return "", unfit.Errorf("--label gives %.40q for the row %q; it must give a verdict, true or false, 1 or 0, or null",
			value, id)
	}
}

func (ref *reference) byDecisions(
	ctx context.Context, past *history.History, version *lake.Version, r Request,
) (labeller, error) {
	if _, err := review.CheckEvaluated(version); err != nil {
		return labeller{}, err
	}

	reviews, err := past.Catalog.Describe(ctx, r.Reviews)
	if err != nil {
		return labeller{}, err
	}

	ref.Reviews, ref.ReviewsSHA256 = reviews.Ref(), reviews.ContentSHA256
	ledger, err := review.Load(ctx, past.Lake, past.Catalog, r.Reviews)

	of := func(_ context.Context, batch shards.Batch) ([]string, error) {
		evaluated, labels := evaluator.Reader(batch.Rows), make([]string, batch.Len())

		for row := range labels {
			for _, on := range review.Subjects(batch.ID(row), evaluated(row).Results) {
				if decision, decided := ledger.Latest(on); decided && on.Evaluator == r.DecisionsOf {
					labels[row] = decision.Verdict
				}
			}
		}

		return labels, nil
	}

	return labeller{reads: []string{evaluator.EvaluationsColumn}, of: of}, err
}

// read finds the labels and the samples.
func (ref *reference) read(
	ctx context.Context, from *lake.Lake, version *lake.Version, labels labeller, ids standing.Samples,
) error {
	samples := map[string]string{ids.Good: good, ids.Bad: bad, ids.Incomplete: incomplete}
	if len(samples) < 3 {
		return unfit.Errorf("--good, --bad and --incomplete must be three different rows")
	}

	selection, seen := shards.All(version), map[string]bool{}
	selection.Columns = slices.Compact(slices.Sorted(slices.Values(append([]string{shards.IDColumn}, labels.reads...))))

	err := selection.Scan(ctx, from, func(batch shards.Batch) error {
		found, err := labels.of(ctx, batch)

		for row := 0; row < len(found) && err == nil; row++ {
			id := strings.Clone(batch.ID(row))

			if its := (known{found[row], samples[id]}); its != (known{}) {
				ref.rows[id] = its
			}

			if _, used := ref.rows[id]; used && seen[id] {
				err = unfit.Errorf("%s has two rows with the id %q, and so no label is that of one row", ref.Dataset, id)
			}

			seen[id] = true
		}

		return err
	})
	if err != nil {
		return err
	}

	return errors.Join(ref.checkSample(good, ids.Good, evaluator.Pass), ref.checkSample(bad, ids.Bad, evaluator.Fail),
		ref.checkSample(incomplete, ids.Incomplete, ""))
}

// checkSample takes an empty label for any: how a run ended may be known, although its record does not show it.
func (ref *reference) checkSample(name, id, label string) error {
	switch its, found := ref.rows[id]; {
	case !found:
		return unfit.Errorf("--%s: %s has no row with the %s %q", name, ref.Dataset, shards.IDColumn, id)
	case label != "" && its.Label != "" && its.Label != label:
		return unfit.Errorf("--%s: the row %q is labelled %s", name, id, its.Label)
	default:
		return nil
	}
}

// checkClasses refuses a reference on which a judge that always says the same, or that has luck, would do well.
func (ref *reference) checkClasses(e *evaluator.Evaluator) error {
	labelled := map[string]int{}

	for _, its := range ref.rows {
		if its.Sample == "" {
			labelled[its.Label]++
		}
	}

	goods, bads := labelled[evaluator.Pass], labelled[evaluator.Fail]+labelled[evaluator.Partial]
	if least := e.Calibration.MinRows; min(goods, bads) < least {
		return lake.Refusef("beside the samples, %s has %d labelled good and %d labelled bad, and %s needs %d of each "+
			"(calibration.min_rows); label more rows", ref.Dataset, goods, bads, e.Name, least)
	}

	return nil
}
