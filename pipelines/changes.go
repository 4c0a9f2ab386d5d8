package pipelines

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// Difference is how a spec differs from the version of its pipeline that is online.
type Difference struct {
	// Version and SpecSHA256 are those of the online version.
	Version    int    `json:"version"`
	SpecSHA256 string `json:"spec_sha256"`

	Changes []specs.Change `json:"changes"`
}

// againstOnline compares a spec with the online version, each with the params that are set for it. It returns nil if
// none is online.
func againstOnline(
	ctx context.Context, catalog *lake.Catalog, modules *dag.Registry, pipeline string, written specs.Written,
) (*Difference, error) {
	online, err := catalog.OnlineVersion(ctx, pipeline)
	if online == nil {
		return nil, err
	}

	text, err := catalog.SpecText(ctx, pipeline, online.Version)
	if err != nil {
		return nil, err
	}

	changes := compare(modules, specs.Written{Text: text, Params: online.Params}, written)

	return &Difference{Version: online.Version, SpecSHA256: online.SpecSHA256, Changes: changes}, nil
}

func compare(modules *dag.Registry, before, after specs.Written) []specs.Change {
	return specs.Compare(before, after, func(step *specs.Step) bool {
		module, known := modules.Lookup(step.Uses)

		return known && (module.Inputs == dag.None || module.SourceOption != "" && step.Has(module.SourceOption))
	})
}

// withChanges adds to the problems from [checkVersion] where the text differs from the one that was promoted.
func withChanges(
	ctx context.Context, mill *engine.Engine, spec *specs.Spec, text []byte, problems specs.Problems,
) error {
	fixed, err := mill.Catalog.SpecText(ctx, spec.Name, spec.Version)
	if err != nil {
		return err
	}

	var places []string
	for _, change := range compare(mill.Registry, specs.Written{Text: fixed}, specs.Written{Text: text}) {
		places = append(places, fmt.Sprintf("%s (%s)", change.Place(), change.Kind))
	}

	if len(places) > 0 {
		problems.Addf(spec.VersionAt, "what differs: %s", strings.Join(places, ", "))
	}

	return problems.Err()
}

// checkVersion returns specs.Problems if a spec's version was promoted with another meaning. They include those
// that were found before.
func checkVersion(ctx context.Context, catalog *lake.Catalog, spec *specs.Spec, found ...specs.Problem) error {
	promoted, err := catalog.PipelineVersion(ctx, spec.Name, spec.Version)
	if promoted == nil || promoted.Status == lake.Draft || promoted.SpecSHA256 == spec.SHA256 {
		return err
	}

	all, err := catalog.PipelineVersions(ctx, spec.Name)
	if err != nil {
		return err
	}

	fixed := slices.DeleteFunc(all, func(v *lake.PipelineVersion) bool { return v.Status == lake.Draft })
	first := promoted.Marks[0]

	problems := specs.Problems(slices.Clone(found))
	problems.Addf(spec.VersionAt, "version %d of %s is %s, and has been fixed since %s promoted it on %s; "+
		"this spec means something else, so raise `version` to %d",
		spec.Version, spec.Name, promoted.Status, first.By, first.At.Format(time.DateOnly), fixed[len(fixed)-1].Version+1)

	return problems.Err()
}

// fixedVersion returns a guard that refuses a commit if the spec's version has come to mean something else.
func fixedVersion(spec *specs.Spec) lake.Guard {
	return func(ctx context.Context, catalog *lake.Catalog) error {
		err := checkVersion(ctx, catalog, spec)
		if _, changed := errors.AsType[specs.Problems](err); changed {
			return lake.Refusef("%s", err.Error())
		}

		return err
	}
}
