// Package review hands people the rows that wait for a human evaluator, and keeps what they decide as a dataset.
//
// [Waiting] and [Store] are the whole of that. [Queue.Export] and [Import] carry it through a spreadsheet.
package review

import (
	"context"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/unfit"
)

// UsualDataset is the one that decisions are kept in, unless the user names another.
const UsualDataset = evaluator.UsualReviews

// Subject is what a decision is on: a row, as it was when a human evaluator drew it.
type Subject struct {
	RowID, Evaluator, ContentSHA256 string
}

func subjectOf(d evaluator.Decision) Subject { return Subject{d.RowID, d.Evaluator, d.ContentSHA256} }

// Subjects returns those of a row: one for each human evaluator that has drawn it. They share no memory with it.
func Subjects(id string, results []evaluator.Result) (subjects []Subject) {
	for _, r := range results {
		if r.Kind == evaluator.Human {
			subjects = append(subjects, Subject{strings.Clone(id), strings.Clone(r.Evaluator), strings.Clone(r.ContentSHA256)})
		}
	}

	return subjects
}

// Ledger is all that has been decided.
type Ledger struct {
	// Version is nil until the first decision is stored.
	Version *lake.Version

	decisions map[Subject][]evaluator.Decision
}

// Load reads a dataset of decisions, which need not exist.
func Load(ctx context.Context, from *lake.Lake, catalog *lake.Catalog, ref string) (*Ledger, error) {
	version, err := catalog.Find(ctx, ref)
	if errors.Is(err, lake.ErrUnknown) {
		return &Ledger{}, nil
	} else if err != nil {
		return nil, err
	}

	layout := evaluator.Decisions()

	schema, err := SchemaOf(version)
	if err != nil {
		return nil, err
	}

	if err := layout.Check(schema, columns.Names(layout.Schema())...); err != nil {
		return nil, unfit.Errorf("%s is no dataset of reviews (%w); name another with --reviews", version.Ref(), err)
	}

	ledger := &Ledger{Version: version, decisions: map[Subject][]evaluator.Decision{}}

	return ledger, shards.All(version).Scan(ctx, from, func(batch shards.Batch) error {
		read := layout.Reader(batch.Rows)

		for row := range batch.Len() {
			var d evaluator.Decision

			read(row, &d)
			ledger.decisions[subjectOf(d)] = append(ledger.decisions[subjectOf(d)], d)
		}

		return nil
	})
}

func (l *Ledger) ref() string {
	if l.Version == nil {
		return ""
	}

	return l.Version.Ref()
}

// Latest returns the decision that counts, as `evaluate` picks it: the latest, and of several at once the worst.
func (l *Ledger) Latest(on Subject) (latest evaluator.Decision, decided bool) {
	for _, d := range l.decisions[on] {
		worse := evaluator.Worse(latest.Verdict, d.Verdict) == d.Verdict

		if !decided || d.ReviewedAt.After(latest.ReviewedAt) || d.ReviewedAt.Equal(latest.ReviewedAt) && worse {
			latest, decided = d, true
		}
	}

	return latest, decided
}

// SchemaOf returns the columns of a version, or an error unless steps can read its rows.
func SchemaOf(version *lake.Version) (*arrow.Schema, error) {
	if version.Format != lake.Parquet || !shards.Has(version, shards.IDColumn) {
		return nil, unfit.Errorf("%s is an export, or has no %s", version.Ref(), shards.IDColumn)
	}

	return columns.Restore(version.Columns)
}

// CheckEvaluated returns the columns of a version, or an error unless `evaluate` has made its rows.
func CheckEvaluated(version *lake.Version) (*arrow.Schema, error) {
	schema, err := SchemaOf(version)
	if err != nil {
		return nil, err
	}

	if err := evaluator.CheckColumns(schema, evaluator.EvaluationsColumn); err != nil {
		return nil, unfit.Errorf("the rows of %s have not been through `evaluate`: %w", version.Ref(), err)
	}

	return schema, nil
}

// subjectsIn returns all on which a decision can be made in a version.
func subjectsIn(ctx context.Context, from *lake.Lake, version *lake.Version) (map[Subject]bool, error) {
	if _, err := CheckEvaluated(version); err != nil {
		return nil, err
	}

	subjects, selection := map[Subject]bool{}, shards.All(version)
	selection.Columns = []string{shards.IDColumn, evaluator.EvaluationsColumn}

	return subjects, selection.Scan(ctx, from, func(batch shards.Batch) error {
		evaluated := evaluator.Reader(batch.Rows)

		for row := range batch.Len() {
			for _, subject := range Subjects(batch.ID(row), evaluated(row).Results) {
				subjects[subject] = true
			}
		}

		return nil
	})
}
