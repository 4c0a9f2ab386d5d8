package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/unfit"
)

const (
	inputColumn  = "input"
	outputColumn = "output"
	riskColumn   = "risk"
)

// Queue is the rows that wait for one human evaluator.
type Queue struct {
	// Version is the one that they are in, and Criteria the evaluator's prompt.
	Version  *lake.Version
	Criteria string

	// Columns names what is shown of each row.
	Columns []string

	// Cases come riskiest first, and then in the dataset's order.
	Cases []Case

	// Waiting counts them, and those beyond a limit.
	Waiting int
}

// Case is a row that waits. It lacks other evaluators' verdicts, so that a decision can serve to calibrate them.
type Case struct {
	Subject

	Risk string

	// Values has a text for each of the queue's Columns.
	Values []string
}

// Waiting returns the rows of a dataset that a human evaluator has drawn, and on which the reviews have no decision.
// Unless limit is 0, it returns only so many.
func Waiting(
	ctx context.Context, past *history.History, ref string, e *evaluator.Evaluator, reviews string, limit int,
) (*Queue, error) {
	if e.Kind != evaluator.Human {
		return nil, unfit.Errorf("%s is of the kind %s; only a human evaluator has a queue", e.File, e.Kind)
	}

	version, err := past.Catalog.Find(ctx, ref)
	if err != nil {
		return nil, err
	}

	db := duck.New(duck.Config{})
	defer db.Close()

	c := &collector{e: e, queue: &Queue{Version: version, Criteria: e.Prompt}, seen: map[Subject]bool{}}
	if err := c.bind(ctx, db, version); err != nil {
		return nil, err
	}

	if c.ledger, err = Load(ctx, past.Lake, past.Catalog, reviews); err != nil {
		return nil, err
	}

	selection := shards.All(version)
	selection.Columns = c.reads()

	return c.queue, selection.Scan(ctx, past.Lake, func(batch shards.Batch) error {
		defer c.queue.order(limit)

		return c.add(ctx, batch)
	})
}

func (q *Queue) order(limit int) {
	slices.SortStableFunc(q.Cases, func(a, b Case) int { return cmp.Compare(urgency(a.Risk), urgency(b.Risk)) })

	if limit > 0 && len(q.Cases) > limit {
		q.Cases = slices.Delete(q.Cases, limit, len(q.Cases))
	}
}

// urgency puts a risk that is not known right after the high one, as it may be that.
func urgency(risk string) int {
	return cmp.Or(map[string]int{trajectory.HighRisk: 1, trajectory.MediumRisk: 3, trajectory.LowRisk: 4}[risk], 2)
}

// collector fills a queue.
type collector struct {
	e      *evaluator.Evaluator
	ledger *Ledger
	queue  *Queue
	seen   map[Subject]bool

	// risk is nil if the rows have none.
	risk       *duck.Expr
	trajectory bool
}

// bind picks what the evaluator's hash of a row covers: the run, and the columns beside it.
func (c *collector) bind(ctx context.Context, db *duck.DB, version *lake.Version) error {
	schema, err := CheckEvaluated(version)
	if err != nil {
		return err
	}

	if c.trajectory = trajectory.Is(schema); !c.trajectory && !schema.HasField(outputColumn) {
		return unfit.Errorf("%s has neither messages nor output, so there is nothing to review; keep them", version.Ref())
	}

	shown := []string{items.Rubric, items.ExpectedOutput}
	if c.e.Columns != nil {
		shown = nil
	}

	for _, column := range c.e.Columns {
		if shown = append(shown, column.Name); !schema.HasField(column.Name) {
			return unfit.Errorf("%s: %s has no column %q to show", column.At, version.Ref(), column.Name)
		}
	}

	for _, name := range append(shown, inputColumn, outputColumn, trajectory.MessagesColumn, trajectory.GapsColumn) {
		if schema.HasField(name) && !slices.Contains(c.queue.Columns, name) {
			c.queue.Columns = append(c.queue.Columns, name)
		}
	}

	if c.e.Risk.Given() || schema.HasField(riskColumn) {
		if c.risk, err = db.Bind(ctx, schema, cmp.Or(c.e.Risk.SQL, riskColumn), duck.Text); err != nil {
			return unfit.Errorf("%s: %w", c.e.Locate("risk"), err)
		}
	}

	return nil
}

func (c *collector) reads() []string {
	reads := append([]string{shards.IDColumn, evaluator.EvaluationsColumn}, c.queue.Columns...)
	if c.risk != nil {
		reads = append(reads, c.risk.Columns()...)
	}

	return slices.Compact(slices.Sorted(slices.Values(reads)))
}

func (c *collector) add(ctx context.Context, batch shards.Batch) (err error) {
	var risks arrow.Array

	if c.risk != nil {
		if risks, err = c.risk.Eval(ctx, batch.Rows); err != nil {
			return err
		}
	}

	evaluated, valuesOf := evaluator.Reader(batch.Rows), c.values(batch.Rows)

	for row := range batch.Len() {
		results := evaluated(row).Results

		at := slices.IndexFunc(results, func(r evaluator.Result) bool { return r.Pending && r.Evaluator == c.e.Name })
		if at < 0 {
			continue
		}

		// Its reviewers would judge by other criteria than their decisions are counted for.
		if results[at].SHA256 != c.e.SHA256 {
			return unfit.Errorf("%s has changed since the rows of %s were evaluated; run their spec again",
				c.e.File, c.queue.Version.Ref())
		}

		for _, on := range Subjects(batch.ID(row), results[at:at+1]) {
			if _, decided := c.ledger.Latest(on); !decided && !c.seen[on] {
				risk := cmp.Or(trajectory.ParseRisk(textAt(risks, row)), trajectory.Unknown)
				c.queue.Cases, c.seen[on] = append(c.queue.Cases, Case{on, risk, valuesOf(row)}), true
				c.queue.Waiting++
			}
		}
	}

	return nil
}

// values returns a function that gives the texts of a row, which share no memory with it.
func (c *collector) values(rows arrow.RecordBatch) func(row int) []string {
	named, runs := columns.ByName(rows), trajectory.Reader{}
	if c.trajectory {
		runs = trajectory.NewReader(rows, trajectory.MessagesColumn)
	}

	return func(row int) (texts []string) {
		for _, name := range c.queue.Columns {
			if name == trajectory.MessagesColumn && c.trajectory {
				texts = append(texts, prompt.Transcript(runs.At(row).Messages, prompt.View{}))
			} else {
				texts = append(texts, textAt(named[name], row))
			}
		}

		return texts
	}
}

// textAt returns a value as text that outlives its batch.
func textAt(values arrow.Array, row int) string { return strings.Clone(columns.Spelled(values, row)) }
