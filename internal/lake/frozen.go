package lake

import "context"

// frozenVersions has the versions that are frozen now, by name and number, so that finding them does not take a walk
// through every draft.
const frozenVersions table[FrozenVersion] = "frozen"

// FrozenVersion names a version whose status is [Frozen].
type FrozenVersion struct {
	Ref     string `json:"ref"`
	Purpose string `json:"purpose"`
}

// Frozen returns the frozen versions. Those of one dataset are together, newest first.
func (c *Catalog) Frozen(ctx context.Context) ([]*FrozenVersion, error) {
	return frozenVersions.all(ctx, c, backward(under()))
}

func (c *Catalog) noteFrozen(version *Summary) error {
	switch at := key(version.Name, ordinal(version.Number)); version.Status {
	case Draft:
	case Frozen:
		return frozenVersions.put(c, at, &FrozenVersion{Ref: version.Ref(), Purpose: version.Purpose})
	default:
		frozenVersions.delete(c, at)
	}

	return nil
}

// Marked returns the change by which the version got a status, or nil.
func (s *Summary) Marked(status Status) *Mark {
	for i := range s.Marks {
		if s.Marks[i].Status == status {
			return &s.Marks[i]
		}
	}

	return nil
}
