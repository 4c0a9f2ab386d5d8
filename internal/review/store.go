package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/unfit"
	"github.com/rowmill/rowmill/pipelines"
)

// Stored says what became of some decisions.
type Stored struct {
	// Reviews is the version that holds them, as NAME@VERSION. It is empty if none has ever been stored.
	Reviews string `json:"reviews,omitempty"`

	// Added counts those that are new, of which Overruling take the place of an earlier one. Known ones were there.
	Added      int `json:"added"`
	Overruling int `json:"overruling"`
	Known      int `json:"known"`

	Warnings []string `json:"warnings,omitempty"`
}

// Store appends decisions on rows of the evaluated dataset to the dataset of reviews, all or none. It sets their time,
// and their reviewer to the lake's user where they have none. One that is the same as the latest on its subject is left
// out; any other takes that one's place.
func Store(
	ctx context.Context, config pipelines.Config, evaluated, reviews string, decisions []evaluator.Decision,
) (*Stored, error) {
	d, err := openDesk(ctx, config, reviews)
	if err != nil {
		return nil, err
	}

	if err := d.turnTo(ctx, evaluated); err != nil {
		return nil, err
	}

	return d.store(ctx, decisions)
}

// desk has what it takes to store decisions.
type desk struct {
	*history.History

	config  pipelines.Config
	reviews string
	ledger  *Ledger

	// evaluated is the version that has the subjects.
	evaluated *lake.Version
	subjects  map[Subject]bool
}

var datasetName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func openDesk(ctx context.Context, config pipelines.Config, reviews string) (d *desk, err error) {
	if !datasetName.MatchString(reviews) {
		return nil, unfit.Errorf("%q cannot name a dataset of reviews; use small letters, digits and _", reviews)
	}

	d = &desk{config: config, reviews: reviews}
	if d.History, err = history.Open(ctx, config.Lake); err != nil {
		return nil, err
	}

	d.ledger, err = Load(ctx, d.Lake, d.Catalog, reviews)

	return d, err
}

// turnTo finds the subjects of a version. Reviews take days, in which it may be erased or deleted. Its successor then
// stands for it, or else the latest, which is safe as a subject covers the row's content.
func (d *desk) turnTo(ctx context.Context, ref string) error {
	name, _, _ := strings.Cut(ref, "@")

	summary, err := d.Catalog.Describe(ctx, ref)
	for err == nil && summary.Status.Gone() && summary.SucceededBy != 0 {
		summary, err = d.Catalog.Describe(ctx, fmt.Sprint(name, "@", summary.SucceededBy))
	}

	if err != nil {
		return err
	}

	if d.evaluated, err = d.Catalog.Find(ctx, summary.Ref()); errors.Is(err, lake.ErrGone) {
		d.evaluated, err = d.Catalog.Find(ctx, name)
	}

	if err == nil {
		d.subjects, err = subjectsIn(ctx, d.Lake, d.evaluated)
	}

	return err
}

func (d *desk) store(ctx context.Context, decisions []evaluator.Decision) (*Stored, error) {
	seen := map[Subject]bool{}

	for _, decision := range decisions {
		if err := d.check(decision, seen); err != nil {
			return nil, unfit.Errorf("the decision on %q: %w", decision.RowID, err)
		}
	}

	added, stored := d.sift(decisions)
	if len(added) == 0 {
		return stored, nil
	}

	plan := func(p dag.Planner) (dag.Shape, error) {
		if err := d.catchUp(ctx); err != nil {
			return nil, err
		}

		added, stored = d.sift(decisions)

		return d.source(p.(engine.Annotator), added)
	}

	record, err := adhoc.Append(ctx, d.config, "rowmill-review", adhoc.Step{Uses: "decisions", Plan: plan}, d.reviews)
	if err != nil {
		return nil, err
	}

	output := record.Outputs[0]
	stored.Reviews, stored.Added = fmt.Sprint(output.Dataset, "@", output.Version), int(output.Rows)

	if record.DroppedCount > 0 {
		stored.Warnings = append(stored.Warnings,
			fmt.Sprintf("%d of the decisions were not stored, as rows with their ids were erased", record.DroppedCount))
	}

	return stored, nil
}

// sift returns the decisions that the ledger lacks, signed and dated.
func (d *desk) sift(decisions []evaluator.Decision) (added []evaluator.Decision, stored *Stored) {
	stored = &Stored{Reviews: d.ledger.ref()}
	now := time.Now().UTC().Truncate(time.Millisecond)

	for _, decision := range decisions {
		decision.Reviewer, decision.ReviewedAt = cmp.Or(strings.TrimSpace(decision.Reviewer), d.Lake.User()), now
		latest, decided := d.ledger.Latest(subjectOf(decision))

		if decided && same(latest, decision) {
			stored.Known++

			continue
		}

		// It must come out as the later one, also if the earlier was stored by a clock that is ahead.
		if decided && !now.After(latest.ReviewedAt) {
			decision.ReviewedAt = latest.ReviewedAt.Add(time.Millisecond)
		}

		if added = append(added, decision); decided {
			stored.Overruling++
		}
	}

	return added, stored
}

// catchUp reads the ledger again, if others have added to it.
func (d *desk) catchUp(ctx context.Context) error {
	err := d.Lake.Refresh(ctx, d.Catalog)
	if err == nil {
		err = d.unchanged(ctx, d.Catalog)
	}

	if errors.Is(err, lake.ErrStale) {
		d.ledger, err = Load(ctx, d.Lake, d.Catalog, d.reviews)
	}

	return err
}

// unchanged is a [lake.Guard] that the ledger has all decisions.
func (d *desk) unchanged(ctx context.Context, c *lake.Catalog) error {
	return lake.StillLatest(d.reviews, d.ledger.Version)(ctx, c)
}

func (d *desk) check(decision evaluator.Decision, seen map[Subject]bool) error {
	on := subjectOf(decision)

	switch {
	case !d.subjects[on]:
		return fmt.Errorf("%s has no such row that %s has drawn", d.evaluated.Ref(), on.Evaluator)
	case seen[on]:
		return errors.New("there are two")
	}

	seen[on] = true

	return checkVerdict(decision.Verdict)
}

func checkVerdict(verdict string) error {
	if all := evaluator.Verdicts(); !slices.Contains(all, verdict) {
		return fmt.Errorf("%.40q is no verdict%s", verdict, suggest.Hint(verdict, all))
	}

	return nil
}

// same reports whether two decisions on one subject differ at most in their time.
func same(a, b evaluator.Decision) bool {
	return a.Verdict == b.Verdict && a.Reason == b.Reason && a.Reviewer == b.Reviewer && slices.Equal(a.Steps, b.Steps)
}

// source returns the decisions as rows, each under the _id of the row that it is on.
func (d *desk) source(p engine.Annotator, decisions []evaluator.Decision) (dag.Shape, error) {
	p.Annotates(d.evaluated.Ref())
	p.Requires(d.unchanged)

	rows := evaluator.Decisions().Batch(decisions...)
	id := columns.Field(dag.ID, arrow.BinaryTypes.String)
	schema := arrow.NewSchema(slices.Insert(rows.Schema().Fields(), 0, id), nil)
	rows = columns.Assemble(schema, rows, map[string]arrow.Array{dag.ID: columns.Named(rows, evaluator.RowIDColumn)})

	content, err := json.Marshal(decisions)

	return adhoc.Rows(rows, label.Hash(string(content))), err
}
