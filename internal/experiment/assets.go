package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/gate"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// armAssets has the assets of each arm, by id.
type armAssets map[string][]adopted.Fixed

// assets returns those that were registered. Their versions cannot change, so they need not be read again.
func (r *Registration) assets() armAssets {
	assets := armAssets{}
	for name, arm := range r.Arms {
		assets[name] = arm.Assets
	}

	return assets
}

// assets finds the candidates that a plan names.
func (s *source) assets(ctx context.Context, plan *Plan, items *lake.Version) (armAssets, error) {
	var problems specs.Problems

	assets := armAssets{}

	for _, name := range plan.ArmNames() {
		for i, ref := range plan.Arms[name].Assets {
			found, fault, err := s.asset(ctx, ref, items)
			if err != nil {
				return nil, err
			}

			switch at := plan.Locate(fmt.Sprintf("arms.%s.assets.%d", name, i)); {
			case fault != nil:
				problems.Addf(at, "%v", fault)
			case slices.ContainsFunc(assets[name], func(other adopted.Fixed) bool { return other.ID == found.ID }):
				problems.Addf(at, "the arm has the asset %s twice", found.ID)
			default:
				assets[name] = append(assets[name], found.Fix())
			}
		}

		slices.SortFunc(assets[name], func(a, b adopted.Fixed) int { return strings.Compare(a.ID, b.ID) })
	}

	return assets, problems.Err()
}

// asset returns a candidate, or else the fault of the plan that names it.
func (s *source) asset(ctx context.Context, ref string, items *lake.Version) (_ *adopted.Candidate, fault, err error) {
	found, err := adopted.Find(ctx, s.lake, s.catalog, ref)
	if errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
		return nil, err, nil
	} else if err != nil {
		return nil, nil, err
	}

	fault = found.Check()

	err = s.scan(ctx, items, []string{ItemColumn, trajectory.TenantColumn}, func(batch shards.Batch) error {
		for row := 0; row < batch.Len() && fault == nil; row++ {
			if tenant := batch.Value(row, trajectory.TenantColumn).String(); tenant != "" && tenant != found.Tenant {
				fault = fmt.Errorf("the item %q is of another tenant than %s, which must not reach it",
					ItemID(batch, row), found.ID)
			}
		}

		return nil
	})

	return found, fault, err
}

func inBothGates(item gate.Item) bool { return !item.NoGain && !item.NoRegression }
