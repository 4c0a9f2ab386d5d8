package freeze

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/leak"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/internal/shards"
)

// Whichever of a set of items and some training data is frozen second is compared with the other. Two freezes at once
// want the same number in the log, so the loser comes here again, and then sees the winner.

// frozen names the frozen versions of some purposes.
func (f *freezing) frozen(ctx context.Context, wanted func(purpose string) bool) ([]string, error) {
	versions, err := f.catalog.Frozen(ctx)
	refs := []string{}

	for _, version := range versions {
		if wanted(version.Purpose) {
			refs = append(refs, version.Ref)
		}
	}

	return refs, err
}

// unread returns the sound files of a version that are not yet among those read, and adds them.
func (f *freezing) unread(ctx context.Context, ref string, read map[string]bool) (shards.Selection, []error, error) {
	version, err := f.catalog.Find(ctx, ref)
	if err != nil {
		return shards.Selection{}, nil, err
	}

	rest := shards.All(version)
	rest.Shards = slices.DeleteFunc(rest.Shards, func(shard shards.Shard) bool { return read[shard.Path] })

	for _, shard := range rest.Shards {
		read[shard.Path] = true
	}

	return rest.Check(ctx, f.lake)
}

// trainingSearch is the last search of the version for frozen items. Which grams count depends on all the items
// together, so it holds only for the very same sets.
type trainingSearch struct {
	sets     []string
	findings []Finding
}

func (f *freezing) searchForItems(ctx context.Context) ([]Finding, error) {
	sets, err := f.frozen(ctx, purpose.IsReference)
	if err != nil {
		return nil, err
	}

	if f.report.CheckedAgainst = sets; len(sets) == 0 {
		const message = "no golden or validation dataset was frozen, so its text was checked against none"

		return []Finding{{Rule: noReferences, Message: message}}, nil
	}

	if !slices.Equal(sets, f.training.sets) {
		findings, err := f.searchFor(ctx, sets)
		if err != nil {
			return nil, err
		}

		f.training = trainingSearch{sets, findings}
	}

	return f.training.findings, nil
}

func (f *freezing) searchFor(ctx context.Context, refs []string) (findings []Finding, err error) {
	sets, read := make([]shards.Selection, len(refs)), map[string]bool{}

	for i, ref := range refs {
		var damage []error
		if sets[i], damage, err = f.unread(ctx, ref, read); err != nil {
			return nil, err
		}

		for _, cause := range damage {
			message := fmt.Sprintf("it must be checked against %s, but %v", ref, cause)
			findings = append(findings, Finding{Rule: damaged, Message: message})
		}
	}

	references, err := leak.Load(ctx, f.lake, sets)
	if err != nil {
		return nil, err
	}

	hits, err := references.Search(ctx, f.lake, f.own.sound)
	if errors.Is(err, lake.ErrDamaged) {
		return append(findings, Finding{Rule: damaged, Message: "nothing was searched, as " + err.Error()}), nil
	}

	return append(findings, ofHits(hits)...), err
}

// overlapSearch is the search of frozen training data for the version's items, as far as it has come.
type overlapSearch struct {
	items    *leak.References
	read     map[string]bool
	findings []Finding
}

// searchTrainingData only warns. What is frozen cannot be mended, and the items are still of use for other models.
func (f *freezing) searchTrainingData(ctx context.Context) ([]Finding, error) {
	refs, err := f.frozen(ctx, func(use string) bool { return use == purpose.Training })
	if f.report.CheckedAgainst = refs; err != nil || len(refs) == 0 {
		return nil, err
	}

	s := &f.overlap

	if s.items == nil {
		s.read = map[string]bool{}
		if s.items, err = leak.Load(ctx, f.lake, []shards.Selection{f.own.sound}); err != nil {
			return nil, err
		}
	}

	for _, ref := range refs {
		findings, err := f.searchOne(ctx, ref)
		if err != nil {
			return nil, err
		}

		for _, finding := range findings {
			finding.Rule, finding.Message = overlap, fmt.Sprintf("in the frozen training data %s, %s", ref, finding.Message)
			s.findings = append(s.findings, finding)
		}
	}

	return s.findings, nil
}

func (f *freezing) searchOne(ctx context.Context, ref string) (findings []Finding, err error) {
	rows, damage, err := f.unread(ctx, ref, f.overlap.read)
	if err != nil {
		return nil, err
	}

	if len(damage) > 0 {
		findings = append(findings, Finding{Message: counting(len(damage), "file", "damage, and could not be searched")})
	}

	if len(rows.Shards) == 0 {
		return findings, nil
	}

	hits, err := f.overlap.items.Search(ctx, f.lake, rows)
	if errors.Is(err, lake.ErrDamaged) {
		return append(findings, Finding{Message: "nothing was searched, as " + err.Error()}), nil
	}

	return append(findings, ofHits(hits)...), err
}
