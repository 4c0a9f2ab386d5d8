package adopted

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/lake"
)

// Shelf reads assets by what journals have of them. It keeps what it read last, so a call after [lake.Lake.Refresh]
// opens a file only if something was adopted or erased. The zero value is ready, for one goroutine at a time.
type Shelf struct {
	versions map[string][]Candidate
}

// Now returns the assets that are adopted, of all tenants, oldest adoption first. One whose row was erased is left out.
func (s *Shelf) Now(ctx context.Context, from *lake.Lake, catalog *lake.Catalog) ([]Candidate, error) {
	history, err := Read(ctx, catalog)
	if err != nil {
		return nil, err
	}

	var wanted []Fixed
	for _, adoption := range history.InForce() {
		wanted = append(wanted, adoption.Fixed)
	}

	return s.Get(ctx, from, catalog, wanted...)
}

// Get returns those of some assets whose rows are still there.
func (s *Shelf) Get(ctx context.Context, from *lake.Lake, catalog *lake.Catalog, wanted ...Fixed) ([]Candidate, error) {
	var found []Candidate

	kept := map[string][]Candidate{}

	for _, fixed := range wanted {
		holder, err := Holder(ctx, catalog, fixed.Source)
		if err != nil {
			return nil, err
		}

		if holder.Status.Gone() {
			continue
		}

		rows, err := s.read(ctx, from, catalog, holder.Ref())
		if err != nil {
			return nil, err
		}

		kept[holder.Ref()] = rows

		same := func(c Candidate) bool { return c.ID == fixed.ID && c.Fix().Same(fixed) }
		if at := slices.IndexFunc(rows, same); at >= 0 {
			found = append(found, rows[at])
		}
	}

	s.versions = kept

	return found, nil
}

func (s *Shelf) read(ctx context.Context, from *lake.Lake, catalog *lake.Catalog, ref string) ([]Candidate, error) {
	if rows, known := s.versions[ref]; known {
		return rows, nil
	}

	rows, err := In(ctx, from, catalog, ref)
	if err != nil {
		return nil, err
	}

	if s.versions == nil {
		s.versions = map[string][]Candidate{}
	}

	s.versions[ref] = rows

	return rows, nil
}

// Holder returns the version that has what erasures have left of another. It may be gone itself.
func Holder(ctx context.Context, catalog *lake.Catalog, ref string) (*lake.Summary, error) {
	version, err := catalog.Describe(ctx, ref)
	for err == nil && version.Status.Gone() && version.SucceededBy != 0 {
		version, err = catalog.Describe(ctx, fmt.Sprintf("%s@%d", version.Name, version.SucceededBy))
	}

	return version, err
}

// Needed returns the versions that hold the content of adopted assets, as NAME@VERSION.
func Needed(ctx context.Context, catalog *lake.Catalog) (map[string]bool, error) {
	history, err := Read(ctx, catalog)
	if err != nil {
		return nil, err
	}

	needed := map[string]bool{}

	for _, adoption := range history.InForce() {
		holder, err := Holder(ctx, catalog, adoption.Source)
		if err != nil {
			return nil, err
		}

		needed[holder.Ref()] = true
	}

	return needed, nil
}
