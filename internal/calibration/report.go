package calibration

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/review"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/stats"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/unfit"
)

// How a version stands on some day. Only one that is Online gives results that can be compared.
const (
	Online  = "online"
	Expired = "expired"
	Failed  = "failed"
)

// Version is one of an evaluator's that has been tried.
type Version struct {
	standing.Judge

	Status     string `json:"status"`
	Comparable bool   `json:"comparable"`

	// History has its attempts, oldest first. The last gives the status.
	History []standing.Attempt `json:"history"`

	// Results is set by [Version.Correct].
	Results *Results `json:"results,omitempty"`
}

// Latest returns the attempt that counts.
func (v *Version) Latest() *standing.Attempt { return &v.History[len(v.History)-1] }

// Versions returns those of all evaluators as they stand at a time, by name and number.
func Versions(ctx context.Context, past *history.History, at time.Time) ([]*Version, error) {
	attempts, err := past.Calibrations(ctx, "")
	if err != nil {
		return nil, err
	}

	slices.SortStableFunc(attempts, func(a, b standing.Attempt) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})

	versions := []*Version{}

	for i, attempt := range attempts {
		if i == 0 || attempt.Ref() != attempts[i-1].Ref() {
			versions = append(versions, &Version{Judge: attempt.Judge})
		}

		v := versions[len(versions)-1]
		v.History = append(v.History, attempt)

		switch v.Comparable = standing.Among(v.Judge, v.History).ComparableAt(at); {
		case v.Comparable:
			v.Status = Online
		case attempt.Passed:
			v.Status = Expired
		default:
			v.Status = Failed
		}
	}

	return versions, nil
}

// Find returns the version that NAME@VERSION stands for. NAME alone is the highest.
func Find(versions []*Version, ref string) (*Version, error) {
	var (
		name, number, numbered = strings.Cut(ref, "@")

		names, numbers []string
	)

	for _, v := range slices.Backward(versions) {
		if names = append(names, v.Name); v.Name != name {
			continue
		}

		if numbers = append(numbers, strconv.Itoa(v.Version)); !numbered || number == strconv.Itoa(v.Version) {
			return v, nil
		}
	}

	if len(numbers) == 0 {
		return nil, fmt.Errorf("%w calibrations of %q%s", lake.ErrUnknown, name, suggest.Hint(name, slices.Compact(names)))
	}

	return nil, fmt.Errorf("%w calibrations of version %q of %s; there are some of %s",
		lake.ErrUnknown, number, name, strings.Join(numbers, ", "))
}

// Results is what a judge has made of the rows of a dataset.
type Results struct {
	Dataset string `json:"dataset"`

	// Judged counts the rows that have a result of the judge's, and Passed those where it is a pass.
	Judged int `json:"judged"`
	Passed int `json:"passed"`

	// Corrected is the share that is truly good, by the errors that the judge made in its calibration. It is unknown
	// unless the judge is online.
	Corrected stats.Number `json:"corrected_pass_rate"`
}

// Correct sets the version's Results to those in a dataset.
func (v *Version) Correct(ctx context.Context, past *history.History, ref string) error {
	version, err := past.Catalog.Find(ctx, ref)
	if err != nil {
		return err
	}

	if _, err := review.CheckEvaluated(version); err != nil {
		return err
	}

	results, selection := &Results{Dataset: version.Ref(), Corrected: stats.Unknown()}, shards.All(version)
	selection.Columns = []string{evaluator.EvaluationsColumn}

	err = selection.Scan(ctx, past.Lake, func(batch shards.Batch) error {
		evaluated := evaluator.Reader(batch.Rows)
		for row := range batch.Len() {
			results.add(v.SHA256, evaluated(row).Results)
		}

		return nil
	})

	switch {
	case err != nil:
		return err
	case results.Judged == 0:
		return unfit.Errorf("no row of %s has a result of %s", version.Ref(), v.Ref())
	case v.Comparable:
		results.Corrected = v.Latest().Counts.Corrected(float64(results.Passed) / float64(results.Judged))
	}

	v.Results = results

	return nil
}

func (r *Results) add(hash string, ofRow []evaluator.Result) {
	for _, result := range ofRow {
		if result.SHA256 != hash {
			continue
		}

		if r.Judged++; result.Verdict == evaluator.Pass {
			r.Passed++
		}
	}
}
