// Package desk reads users' profiles from a lake, and stores what people decide on them.
package desk

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/unfit"
)

// Desk is the latest version of a dataset of profiles, with the decisions on them.
type Desk struct {
	lake     *lake.Lake
	profiles *lake.Version

	// decisions is nil until the first is stored.
	decisions *lake.Version
}

var datasetName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Open finds the profiles of that name.
func Open(ctx context.Context, past *history.History, dataset string) (d *Desk, err error) {
	if !datasetName.MatchString(dataset) {
		return nil, unfit.Errorf("%q cannot name a dataset of profiles; give it without a version", dataset)
	}

	d = &Desk{lake: past.Lake}
	if d.profiles, err = past.Catalog.Find(ctx, dataset); err != nil {
		return nil, err
	}

	if d.decisions, err = past.Catalog.Find(ctx, profile.DecisionsOf(dataset)); errors.Is(err, lake.ErrUnknown) {
		d.decisions, err = nil, nil
	}

	return d, err
}

// Ledger returns all that is stored of a user, who must have a profile.
func (d *Desk) Ledger(ctx context.Context, user profile.User) (*profile.Ledger, error) {
	decisions, err := d.decisionsOn(ctx, func(u profile.User) bool { return u == user })
	if err != nil {
		return nil, err
	}

	var observations []*profile.Observation

	err = scan(ctx, d.lake, d.profiles, profile.Observations(), func(o *profile.Observation) error {
		if o.User == user {
			observations = append(observations, o)
		}

		return nil
	})
	if err != nil {
		return nil, err
	}

	ledger, err := profile.NewLedger(user, observations, decisions[user])
	if err == nil && ledger.Latest() == 0 {
		hint := ""
		if user.Tenant == "" {
			hint = "; a tenant's user is found only with the tenant's id"
		}

		return nil, unfit.Errorf("%s has no profile of %s%s", d.profiles.Ref(), user, hint)
	}

	return ledger, err
}

// Conflicts returns the profiles of the wanted users that have entries which wait, each with those alone.
func (d *Desk) Conflicts(ctx context.Context, wanted func(profile.User) bool) ([]*profile.Profile, error) {
	waiting := []*profile.Profile{}

	err := d.eachLedger(ctx, wanted, func(ledger *profile.Ledger) {
		if p := ledger.Conflicts(); len(p.Entries) > 0 {
			waiting = append(waiting, p)
		}
	})

	return waiting, err
}

// Preference is a value that stands.
type Preference struct {
	profile.User

	Version       int    `json:"version"`
	Key           string `json:"key"`
	Value         string `json:"value"`
	Channel       string `json:"channel"`
	ModelLabelled bool   `json:"model_labelled"`
	Confirmed     bool   `json:"confirmed"`
}

// Standing returns what stands for the wanted users, with every decision and erasure so far.
func (d *Desk) Standing(ctx context.Context, wanted func(profile.User) bool) ([]Preference, error) {
	standing := []Preference{}

	err := d.eachLedger(ctx, wanted, func(ledger *profile.Ledger) {
		p := ledger.Current()

		for _, e := range p.Entries {
			if c := e.Stands; c != nil {
				standing = append(standing,
					Preference{p.User, p.Version, e.Key, c.Value, c.Channel, c.ModelLabelled, e.Confirmed != nil})
			}
		}
	})

	return standing, err
}

// eachLedger holds one user's observations at a time, as `profile` writes them side by side.
func (d *Desk) eachLedger(ctx context.Context, wanted func(profile.User) bool, visit func(*profile.Ledger)) error {
	decisions, err := d.decisionsOn(ctx, wanted)
	if err != nil {
		return err
	}

	var held []*profile.Observation

	done := map[string]bool{}

	flush := func() error {
		if len(held) == 0 {
			return nil
		}

		user := held[0].User
		if done[user.Key()] {
			return unfit.Errorf("the rows of a user are apart in %s; write it without a shuffle or a sort", d.profiles.Ref())
		}

		ledger, err := profile.NewLedger(user, held, decisions[user])
		if held, done[user.Key()] = nil, true; err == nil {
			visit(ledger)
		}

		return err
	}

	err = scan(ctx, d.lake, d.profiles, profile.Observations(), func(o *profile.Observation) (err error) {
		if len(held) > 0 && held[0].User != o.User {
			err = flush()
		}

		if wanted(o.User) {
			held = append(held, o)
		}

		return err
	})
	if err != nil {
		return err
	}

	return flush()
}

func (d *Desk) decisionsOn(
	ctx context.Context, wanted func(profile.User) bool,
) (map[profile.User][]*profile.Decision, error) {
	found := map[profile.User][]*profile.Decision{}
	if d.decisions == nil {
		return found, nil
	}

	return found, scan(ctx, d.lake, d.decisions, profile.Decisions(), func(decision *profile.Decision) error {
		if wanted(decision.User) {
			found[decision.User] = append(found[decision.User], decision)
		}

		return nil
	})
}

// scan calls visit with each row of a version, in order.
func scan[T any](
	ctx context.Context, from *lake.Lake, version *lake.Version, table layout.Table[T], visit func(*T) error,
) error {
	schema, err := columns.Restore(version.Columns)
	if err != nil {
		return fmt.Errorf("%s: %w", version.Ref(), err)
	}

	if err := profile.Check(table, version.Ref(), schema); err != nil {
		return unfit.Errorf("%w", err)
	}

	return shards.All(version).Scan(ctx, from, func(batch shards.Batch) error {
		read := table.Reader(batch.Rows)

		for row := range batch.Len() {
			value := new(T)
			read(row, value)

			if err := visit(value); err != nil {
				return err
			}
		}

		return nil
	})
}
