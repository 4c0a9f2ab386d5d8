// Package adoption lets a person adopt a candidate asset that has its four proofs, and withdraw it again.
// docs/adoption.md states the rules.
package adoption

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/redact"
)

// Store is a lake, and what is known of it so far.
type Store struct {
	Lake    *lake.Lake
	Catalog *lake.Catalog
}

// Adopt puts a candidate in force, in place of any other content under its id. If that is [lake.ErrRefused], the
// report says why.
func (s Store) Adopt(ctx context.Context, ref, approver, note string) (report *Report, err error) {
	found, err := s.candidate(ctx, ref)
	if err != nil {
		return nil, err
	}

	err = s.Lake.Record(ctx, s.Catalog, func() (_ []lake.NewEvent, err error) {
		if report, err = s.weigh(ctx, found); err != nil {
			return nil, err
		}

		if approver = strings.TrimSpace(approver); approver == "" {
			report.bar("only a person adopts; say who with --approver")
		}

		if report.Status == Adopted && approver != "" {
			report.Unchanged = true

			return nil, nil
		}

		if err := report.Refusal(); err != nil {
			return nil, err
		}

		redactor := redact.BuiltIn()
		report.Status = Adopted

		return []lake.NewEvent{adopted.NewEvent(adopted.AdoptedKind, adopted.Body{
			Fixed: found.Fix(), Approver: redactor.Text(approver), Note: redactor.Text(note),
			Experiment: report.Experiment, Judgement: report.Judgement,
		})}, nil
	})

	return report, err
}

// Withdraw takes an asset out of force, which needs no evidence and no approver. It returns the event, which is an
// earlier one if the asset was withdrawn already.
func (s Store) Withdraw(ctx context.Context, ref, note string) (*adopted.Event, error) {
	history, err := adopted.Read(ctx, s.Catalog)
	if err != nil {
		return nil, err
	}

	// An id needs no row, so nothing that has happened to a dataset can keep an asset in force.
	id := ref[strings.Index(ref, ":")+1:]

	if history.Last(id) == nil {
		found, err := s.Find(ctx, ref)
		if err != nil {
			return nil, err
		}

		id = found.ID
	}

	err = s.Lake.Record(ctx, s.Catalog, func() ([]lake.NewEvent, error) {
		history, err := adopted.Read(ctx, s.Catalog)

		switch last := history.Last(id); {
		case err != nil:
			return nil, err
		case last == nil:
			return nil, lake.Refusef("%s was never adopted, so there is nothing to withdraw", id)
		case last.Kind == adopted.WithdrawnKind:
			return nil, nil
		default:
			body := adopted.Body{Fixed: last.Fixed, Note: redact.BuiltIn().Text(note)}

			return []lake.NewEvent{adopted.NewEvent(adopted.WithdrawnKind, body)}, nil
		}
	})
	if err != nil {
		return nil, err
	}

	history, err = adopted.Read(context.WithoutCancel(ctx), s.Catalog)

	return history.Last(id), err
}

// Find is [adopted.Find], but without a dataset it takes the content that is in force before any newer one.
func (s Store) Find(ctx context.Context, ref string) (*adopted.Candidate, error) {
	if !strings.Contains(ref, ":") {
		now, err := new(adopted.Shelf).Now(ctx, s.Lake, s.Catalog)
		if err != nil {
			return nil, err
		}

		if slices.ContainsFunc(now, func(c adopted.Candidate) bool { return c.ID == ref }) {
			return adopted.Pick(now, ref)
		}

		// A name may be that of several tenants' assets, and must not pick the one that happens to be adopted.
		all, err := adopted.In(ctx, s.Lake, s.Catalog, "")
		if err != nil {
			return nil, err
		}

		return adopted.Pick(append(now, slices.DeleteFunc(all, func(c adopted.Candidate) bool {
			return slices.ContainsFunc(now, func(a adopted.Candidate) bool { return a.ID == c.ID })
		})...), ref)
	}

	return adopted.Find(ctx, s.Lake, s.Catalog, ref)
}

// candidate returns one that is fit to be weighed.
func (s Store) candidate(ctx context.Context, ref string) (*adopted.Candidate, error) {
	found, err := adopted.Find(ctx, s.Lake, s.Catalog, ref)
	if err != nil {
		return nil, err
	}

	if err := found.Check(); err != nil {
		return nil, fmt.Errorf("%w usable asset there: %w", lake.ErrUnknown, err)
	}

	return found, nil
}
