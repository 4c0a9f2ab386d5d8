package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/review/sheet"
	"github.com/rowmill/rowmill/internal/unfit"
	"github.com/rowmill/rowmill/pipelines"
)

// Imported says what became of the lines of a sheet.
type Imported struct {
	Stored

	// Blank counts those without a verdict, whose rows still wait.
	Blank int `json:"blank"`
}

// Import stores the decisions in a sheet that [Queue.Export] wrote, all or none. By is the reviewer of those that name
// none. A decision that was ever stored is left out, so an old sheet cannot undo a newer one.
func Import(ctx context.Context, config pipelines.Config, file, reviews, by string) (*Imported, error) {
	rows, err := sheet.Read(file, []string{evaluator.VerdictColumn, keyColumn, datasetColumn},
		[]string{evaluator.ReasonColumn, evaluator.ReviewerColumn})
	if _, unopened := errors.AsType[*fs.PathError](err); unopened {
		return nil, unfit.Errorf("%w", err)
	} else if err != nil {
		return nil, unfit.Errorf("%s: %w", file, err)
	}

	d, err := openDesk(ctx, config, reviews)
	if err != nil {
		return nil, err
	}

	im := &importer{desk: d, file: file, by: strings.TrimSpace(by), lines: map[Subject]line{}}

	for _, row := range rows {
		if err := im.take(ctx, row); errors.Is(err, unfit.Err) {
			im.faults = append(im.faults, fmt.Sprintf("%s: %v", im.place(row), err))
		} else if err != nil {
			return nil, err
		}
	}

	if len(im.faults) > 0 {
		return nil, im.refusal()
	}

	stored, err := d.store(ctx, im.decisions)
	if err != nil {
		return nil, err
	}

	stored.Known, stored.Warnings = stored.Known+im.known, append(stored.Warnings, im.warnings...)

	return &Imported{Stored: *stored, Blank: im.blank}, nil
}

// importer turns the rows of a sheet into decisions.
type importer struct {
	*desk

	file, by string

	// dataset is as the first decided row names it, and keys has its subjects.
	dataset string
	keys    map[string]Subject

	lines     map[Subject]line
	decisions []evaluator.Decision

	blank, known     int
	faults, warnings []string
}

type line struct {
	number   int
	decision evaluator.Decision
}

func (im *importer) place(row sheet.Row) string {
	if row.Number == row.Line {
		return fmt.Sprintf("%s:%d", im.file, row.Line)
	}

	return fmt.Sprintf("%s:%d (row %d of the sheet)", im.file, row.Line, row.Number)
}

// take returns [unfit.Err] for a fault of the row's.
func (im *importer) take(ctx context.Context, row sheet.Row) error {
	if row.Err != nil {
		return unfit.Errorf("%w", row.Err)
	}

	verdict, reason := strings.ToLower(row.Cells[evaluator.VerdictColumn]), row.Cells[evaluator.ReasonColumn]

	if verdict == "" {
		if im.blank++; reason != "" {
			im.warnings = append(im.warnings, im.place(row)+": it has a reason but no verdict, so nothing is stored of it")
		}

		return nil
	}

	if err := checkVerdict(verdict); err != nil {
		return unfit.Errorf("%w", err)
	}

	on, err := im.find(ctx, strings.ToLower(row.Cells[datasetColumn]), strings.ToLower(row.Cells[keyColumn]))
	if err != nil {
		return err
	}

	return im.add(row, evaluator.Decision{
		RowID: on.RowID, Evaluator: on.Evaluator, ContentSHA256: on.ContentSHA256,
		Verdict: verdict, Reason: reason, Reviewer: cmp.Or(row.Cells[evaluator.ReviewerColumn], im.by),
	})
}

func (im *importer) find(ctx context.Context, dataset, key string) (Subject, error) {
	if dataset == "" || key == "" {
		return Subject{}, unfit.Errorf("it has a verdict, but lacks its %s or %s", keyColumn, datasetColumn)
	}

	if im.dataset == "" {
		if err := im.turnTo(ctx, dataset); errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
			return Subject{}, unfit.Errorf("%w", err)
		} else if err != nil {
			return Subject{}, err
		}

		im.dataset, im.keys = dataset, map[string]Subject{}
		for on := range im.subjects {
			im.keys[on.key()] = on
		}
	}

	switch on, found := im.keys[key]; {
	case dataset != im.dataset:
		return on, unfit.Errorf("it is from %.80q, and lines above from %s; import each by itself", dataset, im.dataset)
	case !found:
		return on, unfit.Errorf("%s has no row with the %s %.40q; if that was erased, delete the line",
			im.evaluated.Ref(), keyColumn, key)
	default:
		return on, nil
	}
}

func (im *importer) add(row sheet.Row, decision evaluator.Decision) error {
	on := subjectOf(decision)

	if above, twice := im.lines[on]; twice && !same(above.decision, decision) {
		return unfit.Errorf("line %d has another decision on the same row; keep one", above.number)
	} else if twice {
		im.known++

		return nil
	}

	im.lines[on] = line{row.Line, decision}

	// Who runs the import is no part of the sheet, so it is the same sheet if someone else does.
	repeats := func(earlier evaluator.Decision) bool {
		signed := decision
		signed.Reviewer = cmp.Or(signed.Reviewer, earlier.Reviewer)

		return same(earlier, signed)
	}

	if !slices.ContainsFunc(im.ledger.decisions[on], repeats) {
		im.decisions = append(im.decisions, decision)

		return nil
	}

	if latest, _ := im.ledger.Latest(on); latest.Verdict != decision.Verdict {
		im.warnings = append(im.warnings, fmt.Sprintf("%s: this decision was imported before, and %s has since taken its "+
			"place; to go back to it, give another reason", im.place(row), latest.Verdict))
	}

	im.known++

	return nil
}

func (im *importer) refusal() error {
	const mostShown = 20

	if more := len(im.faults) - mostShown; more > 0 {
		im.faults = append(im.faults[:mostShown], fmt.Sprintf("and %d more", more))
	}

	return unfit.Errorf("%s\nNothing was imported", strings.Join(im.faults, "\n"))
}
