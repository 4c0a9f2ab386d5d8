// Package freeze takes a version of a dataset from draft to frozen, if it keeps the rules of its purpose, and on to
// retired.
package freeze

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/internal/shards"
)

// Options says what may pass, although a rule is against it. All that does is recorded, after the Note.
type Options struct {
	AllowPartial   bool
	AllowSuspected bool
	AllowUnchecked bool

	Note string
}

// Version freezes NAME or NAME@VERSION. If a rule says no, it changes nothing, and returns the report with an error
// that wraps [lake.ErrRefused].
func Version(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, ref string, options Options) (*Report, error) {
	// A name is settled here, so that a run which publishes meanwhile does not get its version frozen unseen.
	chosen, err := catalog.Describe(ctx, ref)
	if err != nil {
		return nil, err
	}

	f := &freezing{lake: in, catalog: catalog, ref: chosen.Ref(), options: options}

	switch err := in.Amend(ctx, catalog, func() (lake.Amendment, error) { return f.build(ctx) }); {
	case errors.Is(err, lake.ErrRefused):
		return f.report, err
	case err != nil:
		return nil, err
	default:
		return f.report, f.report.describe(ctx, catalog, f.ref)
	}
}

// freezing is one request. Its rules are applied anew whenever another writer is first, and it keeps what they have
// read, which never changes.
type freezing struct {
	lake    *lake.Lake
	catalog *lake.Catalog
	ref     string
	options Options

	// report is that of the last try.
	report *Report

	own      *ownFindings
	training trainingSearch
	overlap  overlapSearch
}

// ownFindings is what holds of a version whatever else the lake has.
type ownFindings struct {
	findings []Finding

	// sound has the files that match their hashes.
	sound shards.Selection
}

func (f *freezing) build(ctx context.Context) (lake.Amendment, error) {
	summary, err := f.catalog.Describe(ctx, f.ref)
	if err != nil {
		return lake.Amendment{}, err
	}

	switch f.report = newReport(summary); summary.Status {
	case lake.Frozen:
		return lake.Amendment{}, nil
	case lake.Draft:
		if err := f.judge(ctx); err != nil {
			return lake.Amendment{}, err
		}
	default:
		f.report.add(f.options, Finding{Rule: notDraft, Message: fmt.Sprintf("it is %s, which is final", summary.Status)})
	}

	if len(f.report.Reasons) > 0 {
		return lake.Amendment{}, lake.Refusef("%s was not frozen", f.ref)
	}

	f.report.Changed = true

	return change(summary, lake.Frozen, f.report.note(f.options.Note)), nil
}

func change(version *lake.Summary, to lake.Status, note string) lake.Amendment {
	return lake.Amendment{
		Statuses: []lake.StatusChange{{Name: version.Name, Number: version.Number, Status: to, Note: note}},
	}
}

func (f *freezing) judge(ctx context.Context) (err error) {
	if f.own == nil {
		if f.own, err = f.examine(ctx); err != nil {
			return err
		}
	}

	f.report.add(f.options, f.own.findings...)

	var beside []Finding

	switch use := f.own.sound.Version.Purpose; {
	case use == purpose.Training:
		beside, err = f.searchForItems(ctx)
	case purpose.IsReference(use) && len(f.report.Reasons) == 0:
		beside, err = f.searchTrainingData(ctx)
	}

	f.report.add(f.options, beside...)

	return err
}

func (f *freezing) examine(ctx context.Context) (*ownFindings, error) {
	version, err := f.catalog.Find(ctx, f.ref)
	if err != nil {
		return nil, err
	}

	own := &ownFindings{}

	if version.Partial {
		own.findings = append(own.findings, Finding{Rule: partial, Message: "it is partial: rows were lost to faults"})
	}

	sound, damage, err := f.checkFiles(ctx, version)
	if err != nil {
		return nil, err
	}

	for _, cause := range damage {
		own.findings = append(own.findings, Finding{Rule: damaged, Message: cause.Error()})
	}

	if own.sound = sound; !purpose.Evaluates(version.Purpose) {
		return own, nil
	}

	found, err := items.Check(ctx, f.lake, sound)
	own.findings = append(own.findings, ofItems(version, found)...)

	return own, err
}

// checkFiles checks a version's shards and attachments.
func (f *freezing) checkFiles(ctx context.Context, version *lake.Version) (shards.Selection, []error, error) {
	sound, damage, err := shards.All(version).Check(ctx, f.lake)
	if err != nil {
		return sound, nil, err
	}

	for _, name := range slices.Sorted(maps.Keys(version.Attachments)) {
		if err := f.lake.Check(ctx, version.Attachments[name]); errors.Is(err, lake.ErrDamaged) {
			damage = append(damage, err)
		} else if err != nil {
			return sound, nil, err
		}
	}

	return sound, damage, nil
}

// Retire retires NAME or NAME@VERSION, a draft too. One that is retired already stays as it is.
func Retire(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, ref, note string) (*Report, error) {
	chosen, err := catalog.Describe(ctx, ref)
	if err != nil {
		return nil, err
	}

	report := newReport(chosen)

	err = in.Amend(ctx, catalog, func() (lake.Amendment, error) {
		version, err := catalog.Describe(ctx, chosen.Ref())
		if err != nil {
			return lake.Amendment{}, err
		}

		if version.Status.Gone() {
			return lake.Amendment{}, lake.Refusef("%s cannot be retired, as it is %s", version.Ref(), version.Status)
		}

		if report.Changed = version.Status != lake.Retired; !report.Changed {
			return lake.Amendment{}, nil
		}

		return change(version, lake.Retired, note), nil
	})
	if err != nil {
		return nil, err
	}

	return report, report.describe(ctx, catalog, chosen.Ref())
}
