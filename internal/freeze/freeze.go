// Package freeze takes a version of a dataset from draft to frozen, if it keeps the rules of its purpose, and on to
// retired.
package freeze

import (
	"context"
	"errors"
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

	err = in.Amend(ctx, catalog, func() (lake.Amendment, error) { return f.build(ctx) })

	return conclude(ctx, catalog, f.report, err)
}

// conclude returns the report of a request, unless that has failed.
func conclude(ctx context.Context, catalog *lake.Catalog, report *Report, err error) (*Report, error) {
	if err == nil {
		report.Summary, err = catalog.Describe(ctx, report.Ref())
	}

	if err != nil && !errors.Is(err, lake.ErrRefused) {
		return nil, err
	}

	return report, err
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
		f.report.add(f.options, ofFinal(summary))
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
		own.findings = append(own.findings, ofPartial(version))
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

// Retire retires NAME or NAME@VERSION, a draft too. One that is retired already stays as it is. One whose files are
// gone is refused, as [Version] does it.
func Retire(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, ref, note string) (*Report, error) {
	chosen, err := catalog.Describe(ctx, ref)
	if err != nil {
		return nil, err
	}

	var report *Report

	err = in.Amend(ctx, catalog, func() (lake.Amendment, error) {
		version, err := catalog.Describe(ctx, chosen.Ref())
		if err != nil {
			return lake.Amendment{}, err
		}

		switch report = newReport(version); {
		case version.Status == lake.Retired:
			return lake.Amendment{}, nil
		case version.Status.Gone():
			report.add(Options{}, ofFinal(version))

			return lake.Amendment{}, lake.Refusef("%s was not retired", version.Ref())
		default:
			report.Changed = true

			return change(version, lake.Retired, note), nil
		}
	})

	return conclude(ctx, catalog, report, err)
}
