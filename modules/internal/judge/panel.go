package judge

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/label"
)

// grader is an evaluator that is bound to a step's columns.
type grader interface {
	reads() []string

	// grade returns a finding for each of some rows of a batch.
	grade(ctx context.Context, in dag.Batch, rows []int) ([]finding, error)
}

// finding is what a grader has found of a row. The zero value says that it does not apply.
type finding struct {
	// Result does not yet say whose it is.
	evaluator.Result

	// ask, if set, has a model give the result instead. It outlives the batch.
	ask func(context.Context) (evaluator.Result, error)
}

func found(verdict, format string, args ...any) evaluator.Result {
	return evaluator.Result{Verdict: verdict, Reason: fmt.Sprintf(format, args...)}
}

func unknown(format string, args ...any) evaluator.Result {
	return found(evaluator.Undeterminable, format, args...)
}

// member is one of a step's evaluators.
type member struct {
	*evaluator.Evaluator
	grader

	until time.Time
}

// turn orders the members: by layer, and code before models.
func (m member) turn() int {
	turn := 2 * slices.Index([]string{evaluator.Rules, evaluator.Quality, evaluator.Review}, m.Layer)
	if m.AsksModel() {
		turn++
	}

	return turn
}

// seesFailed reports whether it is applied to a row that has failed a rule. A safety rule is, as such a row may be a
// violation too.
func (m member) seesFailed() bool {
	return m.Safety || m.Layer == evaluator.Rules && m.Kind == evaluator.Code
}

func (m member) isFinal(r evaluator.Result) bool {
	return m.Layer == evaluator.Rules && r.Verdict == evaluator.Fail
}

func (m member) sign(r evaluator.Result) evaluator.Result {
	r.Evaluator, r.Version, r.SHA256, r.ComparableUntil = m.Name, m.Version, m.SHA256, m.until
	r.Kind, r.Layer, r.Safety = m.Kind, m.Layer, m.Safety

	if r.Verdict == evaluator.Undeterminable {
		r.Score = nil
	}

	r.Steps = slices.Compact(slices.Sorted(slices.Values(r.Steps)))

	return r
}

// panel applies a step's evaluators in layers.
type panel struct {
	// members are in the order of their turns.
	members []member
	schema  *arrow.Schema

	// rehearsal says that requests are only counted, and get no answers.
	rehearsal bool
}

func (all *panel) asksModel() bool {
	return slices.ContainsFunc(all.members, member.AsksModel)
}

// examine does all that needs no model. It returns for each row a finding of each member.
func (all *panel) examine(ctx context.Context, in dag.Batch) ([][]finding, error) {
	findings, failed := make([][]finding, in.Len()), make([]bool, in.Len())
	for row := range findings {
		findings[row] = make([]finding, len(all.members))
	}

	for i, m := range all.members {
		var rows []int

		for row := range in.Len() {
			if !failed[row] || m.seesFailed() {
				rows = append(rows, row)
			}
		}

		graded, err := m.grade(ctx, in, rows)
		if err != nil {
			return nil, fmt.Errorf("evaluator %s: %w", m.Name, err)
		}

		for at, row := range rows {
			findings[row][i], failed[row] = graded[at], failed[row] || m.isFinal(graded[at].Result)
		}
	}

	return findings, nil
}

// conclude asks the models about one row, as far as the layers let it, and returns its results.
func (all *panel) conclude(ctx context.Context, findings []finding) (results []evaluator.Result, err error) {
	failed := false

	for i, m := range all.members {
		result := findings[i].Result

		if failed && !m.seesFailed() {
			continue
		}

		if ask := findings[i].ask; ask != nil {
			if result, err = ask(ctx); err != nil && !all.rehearsal {
				return nil, err
			}
		}

		if result.Verdict != "" {
			results, failed = append(results, m.sign(result)), failed || m.isFinal(result)
		}
	}

	return results, nil
}

func (all *panel) applyAtOnce(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	findings, err := all.examine(ctx, in)
	if err != nil {
		return nil, err
	}

	return all.write(in, func(row int) ([]evaluator.Result, error) { return all.conclude(ctx, findings[row]) })
}

// pose makes one question of each row, whose note is its results.
func (all *panel) pose(ctx context.Context, in dag.Batch, out dag.Questions) error {
	findings, err := all.examine(ctx, in)
	if err != nil {
		return err
	}

	for row, its := range findings {
		err := out.Ask([]int{row}, func(ctx context.Context) ([]dag.Answer, error) {
			results, err := all.conclude(ctx, its)
			if err != nil {
				return nil, err
			}

			note, err := json.Marshal(results)

			return []dag.Answer{{Note: note}}, err
		})
		if err != nil {
			return err
		}
	}

	return nil
}

func (all *panel) applyAnswers(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	return all.write(in, func(row int) (results []evaluator.Result, err error) {
		err = json.Unmarshal(in.Note(row), &results)

		return results, err
	})
}

func (all *panel) write(in dag.Batch, resultsOf func(row int) ([]evaluator.Result, error)) (arrow.RecordBatch, error) {
	out, marks := array.NewRecordBuilder(memory.DefaultAllocator, evaluator.Schema()), label.NewBuilder(all.judgesHash())

	for row := range in.Len() {
		results, err := resultsOf(row)
		if err != nil {
			return nil, err
		}

		evaluator.Append(out, &evaluator.Evaluated{
			Verdict: evaluator.Decide(results), Violations: evaluator.Violations(results), Results: results,
		})

		if models := modelsIn(results); models == "" {
			marks.AppendNull()
		} else {
			marks.Append(models)
		}

		warnOfPending(in, results)
	}

	added := columns.ByName(out.NewRecordBatch())
	if all.asksModel() {
		added[label.By(evaluator.VerdictColumn)] = marks.NewArray()
	}

	return columns.Assemble(all.schema, in.Rows(), added), nil
}

func (all *panel) judgesHash() string {
	var hashes []string

	for _, m := range all.members {
		if m.AsksModel() {
			hashes = append(hashes, m.SHA256)
		}
	}

	return label.Hash(hashes...)
}

// modelsIn names the models that answered about a row.
func modelsIn(results []evaluator.Result) string {
	var models []string

	for _, r := range results {
		if evaluator.AsksModel(r.Kind) && r.By != "" && !slices.Contains(models, r.By) {
			models = append(models, r.By)
		}
	}

	return strings.Join(models, ", ")
}

func warnOfPending(in dag.Batch, results []evaluator.Result) {
	for _, r := range results {
		if r.Pending {
			in.Warn("some rows wait for a review by " + r.Evaluator + ", and cannot pass until then; see " +
				"`rowmill review export --help`")
		}
	}
}
