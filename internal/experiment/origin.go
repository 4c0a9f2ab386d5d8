package experiment

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
)

const (
	planComesFirst = "a plan must come before its results, so run the arms again"
	stampThem      = "If they were run again and came out the same, give them a column " + PlanColumn +
		" with the plan's hash"
)

// ancestry finds out whether some results are older than their plan. Only the order of the log has a say.
type ancestry struct {
	*source

	experiment *Experiment
	results    *lake.Version
	visited    map[string]bool
}

// refuseOlder refuses results of which any were published before the plan, or were made from rows that were.
func (s *source) refuseOlder(ctx context.Context, e *Experiment, results *lake.Version) error {
	a := ancestry{source: s, experiment: e, results: results, visited: map[string]bool{}}

	return a.visit(ctx, &results.Summary)
}

func (a *ancestry) visit(ctx context.Context, version *lake.Summary) error {
	runs, err := a.runsOf(ctx, version)
	if err != nil {
		return err
	}

	for _, id := range runs {
		switch older, err := a.catalog.StartedBefore(ctx, id, a.experiment.event); {
		case err != nil:
			return err
		case older && version.Ref() == a.results.Ref():
			return lake.Refusef("%s has rows of the run %s, from before %s was registered; %s",
				version.Ref(), id, a.experiment.Name, planComesFirst)
		case older:
			return lake.Refusef("%s was made from %s, which has rows from before %s was registered; %s. If that "+
				"holds no results, read it from a file instead",
				a.results.Ref(), version.Ref(), a.experiment.Name, planComesFirst)
		}

		if err := a.visitInputs(ctx, id, version.Name); err != nil {
			return err
		}
	}

	return nil
}

// runsOf returns the runs whose rows a version has, or had.
func (a *ancestry) runsOf(ctx context.Context, version *lake.Summary) (ids []string, err error) {
	for held, err := range a.catalog.Holdings(ctx, version.Name) {
		if err != nil {
			return nil, err
		}

		if held.First <= version.Number && version.Number <= held.Last && held.Rows > 0 {
			ids = append(ids, held.RunID)
		}
	}

	return ids, nil
}

func (a *ancestry) visitInputs(ctx context.Context, runID, dataset string) error {
	refs, readFiles, err := a.inputsOf(ctx, runID, dataset)
	if err != nil {
		return err
	}

	var inputs []*lake.Summary

	for _, ref := range refs {
		input, err := a.catalog.Describe(ctx, ref)
		if err != nil {
			return err
		}

		if ref != a.experiment.Items.Ref {
			inputs = append(inputs, input)
		}
	}

	// The trials must have come from somewhere, so a lookup table is one only beside another source.
	if others := slices.DeleteFunc(slices.Clone(inputs), a.isLookup); readFiles || len(others) > 0 {
		inputs = others
	}

	for _, input := range inputs {
		if a.visited[input.Ref()] {
			continue
		}

		a.visited[input.Ref()] = true

		if err := a.visit(ctx, input); err != nil {
			return err
		}
	}

	return nil
}

// isLookup reports whether a version is a table such as one of prices, whose age says nothing of the results'. It is
// too short to have a row for each item, and has no column that tells of an item or of how a trial went.
func (a *ancestry) isLookup(version *lake.Summary) bool {
	telling := []string{ItemColumn, TrialColumn, VerdictColumn, "task_id", trajectory.OutcomeColumn}

	return version.Rows < a.experiment.Items.Count &&
		!slices.ContainsFunc(version.Columns, func(c columns.Description) bool { return slices.Contains(telling, c.Name) })
}

// inputsOf returns the versions whose rows flowed into a dataset in a run, or all that it read if that is not known,
// and whether rows from outside the lake did.
func (a *ancestry) inputsOf(ctx context.Context, runID, dataset string) (refs []string, readFiles bool, err error) {
	run, err := a.catalog.Run(ctx, runID)
	if err != nil {
		return nil, false, err
	}

	if len(run.DatasetsRead()) == 0 || run.Lineage.Path == "" {
		return run.DatasetsRead(), false, nil
	}

	lineage, err := a.lake.Lineage(ctx, run.Lineage)
	if err != nil {
		return nil, false, err
	}

	for _, origin := range lineage.Origins {
		switch {
		case !slices.Contains(origin.Datasets, dataset):
		case origin.Version != "":
			refs = append(refs, origin.Version)
		case len(origin.Files) > 0:
			readFiles = true
		}
	}

	return refs, readFiles, nil
}

// trialPrint identifies a result, whatever its file, its _id, its columns' types and its further columns.
type trialPrint [sha256.Size]byte

func printOf(place slot, t gate.Trial) trialPrint {
	known := func(value *float64) float64 { return *cmp.Or(value, new(-1.0)) }

	return sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d %v %v",
		place.item, place.arm, place.trial, t.Outcome, known(t.Cost), known(t.DurationMS)))
}

func (r *results) sha256() string {
	sorted := slices.SortedFunc(maps.Keys(r.prints), func(a, b trialPrint) int { return bytes.Compare(a[:], b[:]) })

	hash := sha256.New()
	for _, p := range sorted {
		hash.Write(p[:])
	}

	return hex.EncodeToString(hash.Sum(nil))
}

// refuseRepublished refuses results whose trials are all in one version from before the plan, as when a file is read
// again into another dataset.
func (s *source) refuseRepublished(ctx context.Context, r *results) error {
	if r.stamped {
		return nil
	}

	versions, err := lake.Collect(s.catalog.Versions(ctx, ""), 0)
	if err != nil {
		return err
	}

	// The versions of an appended dataset share their files.
	found := map[string][]trialPrint{}

	for _, summary := range versions {
		if summary.Rows < r.version.Rows || summary.Status.Gone() || !looksLikeResults(summary) {
			continue
		}

		switch same, err := s.holdsAll(ctx, summary.Ref(), r, found); {
		case err != nil:
			return fmt.Errorf("comparing the results with %s: %w", summary.Ref(), err)
		case same:
			return lake.Refusef("the trials in %s are those of %s, from before %s was registered; %s. %s",
				r.version.Ref(), summary.Ref(), r.experiment.Name, planComesFirst, stampThem)
		}
	}

	return nil
}

func looksLikeResults(version *lake.Summary) bool {
	lacks := func(name string) bool {
		return !slices.ContainsFunc(version.Columns, func(c columns.Description) bool { return c.Name == name })
	}

	return !slices.ContainsFunc([]string{ItemColumn, ArmColumn, VerdictColumn}, lacks)
}

// holdsAll reports whether a version's rows from before the plan include every one of the results. Found keeps, by
// their content, what segments have in common with those.
func (s *source) holdsAll(ctx context.Context, ref string, r *results, found map[string][]trialPrint) (bool, error) {
	version, err := s.catalog.Find(ctx, ref)
	if err != nil {
		return false, err
	}

	shared := map[trialPrint]bool{}

	for _, segment := range version.Segments {
		older, err := s.catalog.StartedBefore(ctx, segment.RunID, r.experiment.event)
		if _, read := found[segment.ContentSHA256]; older && !read {
			part := &lake.Version{Summary: version.Summary, Segments: []lake.Segment{segment}}
			found[segment.ContentSHA256], err = s.sharedWith(ctx, part, r)
		}

		if err != nil {
			return false, err
		}

		for _, p := range found[segment.ContentSHA256] {
			shared[p] = true
		}
	}

	return len(shared) == len(r.prints), nil
}

func (s *source) sharedWith(ctx context.Context, version *lake.Version, r *results) (shared []trialPrint, err error) {
	err = shards.All(version).Named(trialColumns()...).Scan(ctx, s.lake, func(batch shards.Batch) error {
		for at := range batch.Len() {
			one := &row{batch: batch, at: at}
			if p := printOf(one.slot(), one.trial(nil)); r.prints[p] {
				shared = append(shared, p)
			}
		}

		return nil
	})

	return shared, err
}

// checkBorrowed refuses results that an experiment on other agents has been judged by, and warns of one on the same.
func (s *source) checkBorrowed(ctx context.Context, r *results, report *Report) error {
	if r.stamped {
		return nil
	}

	all, err := All(ctx, s.catalog)

	for _, other := range all {
		at := slices.IndexFunc(other.Judgements, func(j Judged) bool { return j.TrialsSHA256 == report.TrialsSHA256 })

		switch {
		case at < 0 || other.Name == r.experiment.Name:
		case maps.EqualFunc(other.Arms, r.experiment.Arms, sameAgent):
			report.warnf("the plan %s was judged by the same trials, with the verdict %s",
				other.Name, other.Judgements[at].Verdict)
		default:
			return lake.Refusef("the trials in %s were made for other arms: %s was judged by them, as %s. %s",
				r.version.Ref(), other.Name, other.Judgements[at].Results, stampThem)
		}
	}

	return err
}

func sameAgent(a, b FixedArm) bool {
	return a.Model == b.Model && a.Harness == b.Harness && a.PromptSHA256 == b.PromptSHA256 &&
		maps.Equal(a.Files, b.Files) && *cmp.Or(a.Release, &FixedRelease{}) == *cmp.Or(b.Release, &FixedRelease{})
}
