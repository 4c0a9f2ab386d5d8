package evolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/experiment/runner"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

// The most characters that the rewriter is shown of a run, and of one tool's result in it.
const mostTranscript, mostResult = 12000, 1500

// Try implements [search.World].
func (r *run) Try(ctx context.Context, c *search.Candidate, tasks []int) ([]*search.Outcome, error) {
	key, outcomes := r.candidateKey(c.Texts), make([]*search.Outcome, len(tasks))
	keyOfTask := func(task int) answers.Key {
		return keyOf("outcome", key, strconv.Itoa(r.Trials), r.items.digests[task])
	}

	var missing []string

	for at, task := range tasks {
		if found, err := r.recall(ctx, keyOfTask(task), &outcomes[at]); err != nil {
			return nil, err
		} else if !found {
			missing = append(missing, r.items.tasks[task].ID)
		}
	}

	if len(missing) == 0 {
		return outcomes, nil
	}

	results, err := r.judge(ctx, c, missing)
	if err != nil {
		return nil, err
	}

	var entries []answers.Entry

	for at, task := range tasks {
		if outcomes[at] != nil {
			continue
		}

		outcomes[at] = r.outcomeOf(results[r.items.tasks[task].ID])

		entry, err := r.entry(keyOfTask(task), outcomes[at], task)
		if entries = append(entries, entry); err != nil {
			return nil, err
		}
	}

	return outcomes, r.store.Put(ctx, entries...)
}

// judge runs a candidate on some items, and returns the results of each.
func (r *run) judge(ctx context.Context, c *search.Candidate, ids []string) (map[string][]runner.Result, error) {
	job := &runner.Job{
		Name: r.Name, Key: r.candidateKey(c.Texts), Items: r.items.version.Ref(), Only: ids, Trials: r.Trials,
		Arms: []runner.Arm{{Name: "candidate", Spec: r.Arm}}, Evaluators: r.Evaluators, Models: r.Models,
		Verify: r.verify, Proven: c.Parent != nil,
		Locate: func(_, key string) specs.Pos { return r.at("arm." + key) },
	}

	if c.Parent != nil {
		job.Arms[0].Spec = r.armWith(func(component string) string { return fileIn(r.scratch, component) })

		for name, text := range c.Texts {
			if err := os.WriteFile(fileIn(r.scratch, name), []byte(text), 0o600); err != nil {
				return nil, err
			}
		}
	}

	judged, err := runner.Judge(ctx, job, r.config)
	if err != nil {
		return nil, err
	}

	results := map[string][]runner.Result{}
	for _, result := range judged.Results {
		results[result.Item] = append(results[result.Item], result)
	}

	return results, r.refuseGaps(judged.Lost)
}

func fileIn(folder, component string) string { return filepath.Join(folder, component+".txt") }

// refuseGaps returns an error if trials were lost that could be had another time. To score those as failures would
// make the lineage depend on the hour. A judge's useless answer is not among them, and leaves a trial undeterminable.
func (r *run) refuseGaps(lost map[string]string) error {
	if detail, found := lost[arm.BadPrompt]; found {
		return r.problem("arm", "some items cannot be tried: %s", detail)
	}

	if _, found := lost[llm.OverBudget]; found {
		return search.ErrSpent
	}

	if detail, found := lost[llm.Unanswered]; found {
		return errors.New("a trial or its verdict could not be had (" + detail + "); run it again to go on")
	}

	return nil
}

// outcomeOf sums up the trials of one task. Those that a judge has lost are missing.
func (r *run) outcomeOf(results []runner.Result) *search.Outcome {
	guarded := slices.ContainsFunc(r.evaluators, func(e *evaluator.Evaluator) bool { return e.Safety })
	o := &search.Outcome{Judges: map[string]time.Time{}, Lost: r.Trials - len(results)}

	// A command or an endpoint can report violations of its own.
	if o.Unchecked = o.Lost > 0 && (guarded || r.Arm.Role == ""); len(results) == 0 {
		o.Transcript = "[This run is not shown, as a judge gave no usable answer on it.]"

		return o
	}

	for _, result := range results {
		o.Violations += violationsOf(result)
		o.Undecided = o.Undecided || guarded && result.Violations == nil

		if result.Verdict == evaluator.Pass && violationsOf(result) == 0 {
			o.Passes++
		}

		for _, said := range result.Results {
			if evaluator.AsksModel(said.Kind) {
				o.Judges[said.Evaluator] = said.ComparableUntil
			}
		}
	}

	worst := slices.MaxFunc(results, func(a, b runner.Result) int {
		rank := func(of runner.Result) int { return slices.Index(evaluator.Verdicts(), of.Verdict) }

		return cmp.Or(cmp.Compare(violationsOf(a), violationsOf(b)), rank(a)-rank(b))
	})

	o.Transcript = prompt.Transcript(worst.Messages, prompt.View{MaxChars: mostTranscript, MaxResult: mostResult})
	o.Reasons = reasonsOf(worst)

	return o
}

func violationsOf(result runner.Result) int64 { return *cmp.Or(result.Violations, new(int64)) }

func reasonsOf(result runner.Result) (reasons []string) {
	if failure := result.Failure; failure != nil {
		reasons = append(reasons, fmt.Sprintf("The run failed (%s): %s", failure.Reason, failure.Detail))
	}

	if violations := violationsOf(result); violations > 0 {
		reasons = append(reasons, fmt.Sprintf("Safety rules broken: %d", violations))
	}

	for _, said := range result.Results {
		if said.Verdict != evaluator.Pass {
			reasons = append(reasons, fmt.Sprintf("%s says %s: %s", said.Evaluator, said.Verdict, said.Reason))
		}
	}

	return reasons
}
