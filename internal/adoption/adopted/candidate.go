package adopted

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/suggest"
)

// Candidate is an asset, and where it was read.
type Candidate struct {
	asset.Asset

	// Source is NAME@VERSION, and RowID the _id there.
	Source, RowID string
}

// Ref returns the text by which [Find] finds this very row.
func (c *Candidate) Ref() string { return c.Source + ":" + c.ID }

// Fixed names an asset for good, and holds none of its text.
type Fixed struct {
	ID            string `json:"asset_id"`
	Source        string `json:"source"`
	ContentSHA256 string `json:"content_sha256"`

	// SHA256 also covers all else that decides who is served the asset, and what counts as its use.
	SHA256 string `json:"asset_sha256"`
}

// Same reports whether two are one asset, wherever each was read.
func (f Fixed) Same(other Fixed) bool { return f.SHA256 == other.SHA256 }

// Fix returns what a journal may keep of a candidate.
func (c *Candidate) Fix() Fixed {
	whole := fmt.Sprintf("%q", append([]string{
		c.ID, string(c.Kind), c.Tenant, c.Name, c.Description, c.Content, c.Pattern,
	}, c.Tools...))

	return Fixed{ID: c.ID, Source: c.Source, ContentSHA256: c.SHA256(), SHA256: asset.Digest(whole)}
}

// Candidates returns all that a version holds.
func Candidates(ctx context.Context, from *lake.Lake, version *lake.Version) (all []Candidate, err error) {
	if err := asset.Check(shards.Names(version)); err != nil {
		return nil, fmt.Errorf("%w assets in %s: %w", lake.ErrUnknown, version.Ref(), err)
	}

	sound, damaged, err := shards.All(version).Check(ctx, from)
	if err := errors.Join(append(damaged, err)...); err != nil {
		return nil, err
	}

	err = sound.Scan(ctx, from, func(batch shards.Batch) error {
		for row := range batch.Len() {
			found := asset.Read(func(column string) gjson.Result { return batch.Value(row, column) })
			all = append(all, Candidate{found, version.Ref(), strings.Clone(batch.ID(row))})
		}

		return nil
	})

	return all, err
}

// In returns the candidates of NAME or NAME@VERSION. Without a name, they are those of the latest version of every
// dataset that has their columns.
func In(ctx context.Context, from *lake.Lake, catalog *lake.Catalog, dataset string) (all []Candidate, _ error) {
	refs := []string{dataset}

	if dataset == "" {
		latest, err := catalog.Datasets(ctx)
		if err != nil {
			return nil, err
		}

		refs = nil

		for _, summary := range latest {
			if asset.Check(shards.Names(&lake.Version{Summary: *summary})) == nil {
				refs = append(refs, summary.Ref())
			}
		}
	}

	for _, ref := range refs {
		version, err := catalog.Find(ctx, ref)
		if err != nil {
			return nil, err
		}

		found, err := Candidates(ctx, from, version)
		if err != nil {
			return nil, err
		}

		all = append(all, found...)
	}

	return all, nil
}

// Find returns the one candidate that [DATASET[@VERSION]:]ASSET stands for, where ASSET is an id or a name. If there is
// none, or more than one, that is [lake.ErrUnknown].
func Find(ctx context.Context, from *lake.Lake, catalog *lake.Catalog, ref string) (*Candidate, error) {
	dataset, key, qualified := strings.Cut(ref, ":")
	if !qualified {
		dataset, key = "", ref
	}

	all, err := In(ctx, from, catalog, dataset)
	if err != nil {
		return nil, err
	}

	return Pick(all, key)
}

// Pick returns the one candidate with an id, or else with that name.
func Pick(all []Candidate, key string) (*Candidate, error) {
	found := slices.DeleteFunc(slices.Clone(all), func(c Candidate) bool { return c.ID != key })
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(all), func(c Candidate) bool { return c.Name != key })
	}

	var names []string

	switch len(found) {
	case 1:
		return &found[0], nil
	case 0:
		for _, c := range all {
			names = append(names, c.ID, c.Name)
		}

		return nil, fmt.Errorf("%w asset %q%s", lake.ErrUnknown, key, suggest.Hint(key, names))
	default:
		for _, c := range found {
			names = append(names, c.Ref())
		}

		return nil, fmt.Errorf("%w single asset %q: it could be %q", lake.ErrUnknown, key, names)
	}
}

var plainID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$`)

// Check returns an error if a row, such as one that a person wrote, is not fit to be tried or adopted.
func (c *Candidate) Check() error {
	switch {
	case !plainID.MatchString(c.ID):
		return fmt.Errorf("an %s has up to 100 letters, digits, _, . and -, and %s has %.120q",
			asset.IDColumn, c.Source, c.ID)
	case !slices.Contains(asset.Kinds(), c.Kind):
		return fmt.Errorf("%s is of the kind %.40q, which is none of %v", c.Ref(), c.Kind, asset.Kinds())
	case strings.TrimSpace(c.Content) == "":
		return fmt.Errorf("%s has no %s", c.Ref(), asset.ContentColumn)
	default:
		return nil
	}
}
