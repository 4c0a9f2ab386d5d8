package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/pipelines"
)

// Request says on whose profile a decision is, and who makes it.
type Request struct {
	Dataset string
	User    profile.User

	// Seen is the version that the person has looked at, or 0 for the latest. Evidence that came after it stays in
	// count, and another's decision after it makes the error [lake.ErrRefused].
	Seen int

	// By is the lake's user if it is empty.
	By string
}

// Decided is what came of a request.
type Decided struct {
	// Decision is nil if the profile was as asked already.
	Decision *profile.Decision `json:"decision"`
	Profile  *profile.Profile  `json:"profile"`
}

// Confirm chooses, for one key, among the value that stands and those in conflict with it.
func Confirm(ctx context.Context, config pipelines.Config, r Request, key, value string) (*Decided, error) {
	return decide(ctx, config, r, profile.Decision{Kind: profile.Confirm, Key: key, Value: value})
}

// Rollback restores an earlier version as a new one. Version 0 is the empty profile.
func Rollback(ctx context.Context, config pipelines.Config, r Request, to int) (*Decided, error) {
	return decide(ctx, config, r, profile.Decision{Kind: profile.Rollback, To: &to})
}

// errNeedless ends a run whose decision someone else has stored meanwhile.
var errNeedless = errors.New("the same decision has just been stored")

func decide(ctx context.Context, config pipelines.Config, r Request, wish profile.Decision) (*Decided, error) {
	past, err := history.Open(ctx, config.Lake)
	if err != nil {
		return nil, err
	}

	wish.Seen, wish.By = r.Seen, cmp.Or(strings.TrimSpace(r.By), past.Lake.User())

	c := &clerk{past: past, request: r, wish: wish}
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}

	if c.decision == nil {
		return c.result()
	}

	plan := func(p dag.Planner) (dag.Shape, error) { return c.plan(ctx, p.(engine.Annotator)) }

	record, err := adhoc.Append(ctx, config, "rowmill-profile", adhoc.Step{Uses: "decision", Plan: plan},
		profile.DecisionsOf(r.Dataset))

	switch {
	case errors.Is(err, errNeedless):
	case err != nil:
		return nil, err
	case record.DroppedCount > 0:
		return nil, fmt.Errorf("%w: the decision was not stored, as its evidence was erased", lake.ErrRefused)
	}

	return c.result()
}

// clerk keeps one decision in step with the lake until it is stored.
type clerk struct {
	past    *history.History
	request Request
	wish    profile.Decision

	desk     *Desk
	ledger   *profile.Ledger
	decision *profile.Decision
}

// prepare reads the ledger, and makes the decision its next version.
func (c *clerk) prepare(ctx context.Context) (err error) {
	if c.desk, err = Open(ctx, c.past, c.request.Dataset); err != nil {
		return err
	}

	if c.ledger, err = c.desk.Ledger(ctx, c.request.User); err != nil {
		return err
	}

	c.wish.Seen, c.wish.At = cmp.Or(c.wish.Seen, c.ledger.Latest()), time.Now().UTC().Truncate(time.Millisecond)

	if c.decision, err = c.ledger.Decide(c.wish); errors.Is(err, profile.ErrOvertaken) {
		return fmt.Errorf("%w: %w", lake.ErrRefused, err)
	}

	return err
}

// unchanged is a [lake.Guard] that neither a run nor a decision has come since the ledger was read.
func (c *clerk) unchanged(ctx context.Context, catalog *lake.Catalog) error {
	name := c.request.Dataset

	return errors.Join(
		lake.StillLatest(name, c.desk.profiles)(ctx, catalog),
		lake.StillLatest(profile.DecisionsOf(name), c.desk.decisions)(ctx, catalog),
	)
}

// plan is called again whenever the commit finds that the lake has moved on.
func (c *clerk) plan(ctx context.Context, p engine.Annotator) (dag.Shape, error) {
	err := c.past.Lake.Refresh(ctx, c.past.Catalog)
	if err == nil {
		err = c.unchanged(ctx, c.past.Catalog)
	}

	if errors.Is(err, lake.ErrStale) {
		err = c.prepare(ctx)
	}

	if err != nil || c.decision == nil {
		return nil, cmp.Or(err, errNeedless)
	}

	// By its name, as this plan's catalog may be older than the desk's, or newer.
	p.Annotates(c.request.Dataset)
	p.Follows(c.request.Dataset)
	p.Requires(c.unchanged)

	d := c.decision
	fingerprint := label.Hash(d.ID, strconv.Itoa(d.Version), d.By, d.At.String())

	return adhoc.Rows(profile.Decisions().Batch(*d), fingerprint), nil
}

func (c *clerk) result() (*Decided, error) {
	if c.decision != nil {
		c.ledger.Decisions = append(c.ledger.Decisions, c.decision)
	}

	now, err := c.ledger.Profile(c.ledger.Latest())

	return &Decided{Decision: c.decision, Profile: now}, err
}
