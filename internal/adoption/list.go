package adoption

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/asset"
)

// Status is where one content of an asset stands.
type Status string

// Erased is an adopted asset whose row is gone, and which is therefore not served.
const (
	Candidate Status = "candidate"
	Adopted   Status = "adopted"
	Withdrawn Status = "withdrawn"
	Erased    Status = "erased"
)

// Summary is an asset without its content.
type Summary struct {
	adopted.Fixed

	Status      Status     `json:"status"`
	Kind        asset.Kind `json:"kind,omitempty"`
	Name        string     `json:"name,omitempty"`
	Description string     `json:"description,omitempty"`
	Tenant      string     `json:"tenant_id,omitempty"`

	// Tasks and Runs count those that it was mined from.
	Tasks int `json:"tasks"`
	Runs  int `json:"runs"`
}

func summarize(c *adopted.Candidate, history adopted.History) Summary {
	s := Summary{
		Fixed: c.Fix(), Status: Candidate, Kind: c.Kind, Name: c.Name, Description: c.Description, Tenant: c.Tenant,
		Tasks: len(c.Tasks), Runs: len(c.Trajectories),
	}

	switch last := history.Last(c.ID); {
	case last == nil || !last.Same(s.Fixed):
	case last.Kind == adopted.AdoptedKind:
		s.Status = Adopted
	default:
		s.Status = Withdrawn
	}

	return s
}

// List returns the candidates in NAME or NAME@VERSION. Without a name it returns the assets that are in force, and then
// the others in the latest version of every dataset of candidates.
func (s Store) List(ctx context.Context, dataset string) ([]Summary, error) {
	history, err := adopted.Read(ctx, s.Catalog)
	if err != nil {
		return nil, err
	}

	inForce, err := s.inForce(ctx, history)
	if err != nil {
		return nil, err
	}

	candidates, err := adopted.In(ctx, s.Lake, s.Catalog, dataset)

	all := []Summary{}
	if dataset == "" {
		all = append(all, inForce...)
	}

	for i := range candidates {
		if one := standing(&candidates[i], history, inForce); dataset != "" || one.Status != Adopted {
			all = append(all, one)
		}
	}

	return all, err
}

// inForce returns the assets whose last event is an adoption.
func (s Store) inForce(ctx context.Context, history adopted.History) (all []Summary, _ error) {
	now, err := new(adopted.Shelf).Now(ctx, s.Lake, s.Catalog)

	for _, adoption := range history.InForce() {
		if at := slices.IndexFunc(now, func(c adopted.Candidate) bool { return c.ID == adoption.ID }); at >= 0 {
			all = append(all, summarize(&now[at], history))
		} else {
			all = append(all, Summary{Fixed: adoption.Fixed, Status: Erased})
		}
	}

	return all, err
}

// standing is [summarize], but what is mined again after its adopted row was erased is a candidate once more.
func standing(c *adopted.Candidate, history adopted.History, inForce []Summary) Summary {
	one := summarize(c, history)
	if slices.ContainsFunc(inForce, func(s Summary) bool { return s.ID == c.ID && s.Status == Erased }) {
		one.Status = Candidate
	}

	return one
}

// Details is all that is known of an asset.
type Details struct {
	Summary

	Content      string   `json:"content"`
	Tools        []string `json:"tools"`
	Trajectories []string `json:"trajectory_ids"`

	// History has the events of every content under its id.
	History adopted.History `json:"history"`
}

// Show returns those of the asset that [Store.Find] finds.
func (s Store) Show(ctx context.Context, ref string) (*Details, error) {
	found, err := s.Find(ctx, ref)
	if err != nil {
		return nil, err
	}

	history, err := adopted.Read(ctx, s.Catalog)
	if err != nil {
		return nil, err
	}

	inForce, err := s.inForce(ctx, history)

	return &Details{
		Summary: standing(found, history, inForce), Content: found.Content,
		Tools: append([]string{}, found.Tools...), Trajectories: append([]string{}, found.Trajectories...),
		History: slices.DeleteFunc(history, func(e adopted.Event) bool { return e.ID != found.ID }),
	}, err
}
