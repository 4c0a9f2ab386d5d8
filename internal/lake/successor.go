package lake

import (
	"context"
	"slices"
)

// Successor is a new version that is described like an older one and has its status, but other files.
type Successor struct {
	Name string
	Of   int

	// Segments keep the [Provenance] of those that they stand for. Empty ones are left out, unless all are empty.
	Segments []Segment
}

// succeed returns the changes that make successors. Each tells only how it differs from the one before it, and equal
// neighbours make one version.
func (c *Catalog) succeed(ctx context.Context, successors []Successor) ([]change, error) {
	type made struct {
		of       *indexed
		segments []Segment
		at       int // among the changes
	}

	var changes []change

	last := map[string]made{}

	for _, s := range successors {
		of, err := c.version(ctx, s.Name, s.Of)
		if err != nil {
			return nil, err
		}

		latest, err := c.Latest(ctx, s.Name)
		if err != nil {
			return nil, err
		}

		next := change{
			Name: s.Name, Number: latest.Number + 1, Purpose: of.Purpose, Layout: of.Layout, Metadata: of.Metadata,
			Succeeds: []int{s.Of}, Adds: withRows(s.Segments),
		}

		if before, follows := last[s.Name]; follows {
			next.Number, next.Keeps = changes[before.at].Number+1, true
			next.Removes, next.Adds = compare(before.segments, next.Adds)

			if len(next.Removes)+len(next.Adds) == 0 && interchangeable(before.of, of) {
				changes[before.at].Succeeds = append(changes[before.at].Succeeds, s.Of)

				continue
			}

			if len(next.Removes) == len(before.segments) {
				next.Keeps, next.Removes = false, nil
			}
		}

		last[s.Name], changes = made{of, withRows(s.Segments), len(changes)}, append(changes, next)
	}

	return changes, nil
}

func withRows(segments []Segment) []Segment {
	kept := slices.DeleteFunc(slices.Clone(segments), func(s Segment) bool { return s.Rows == 0 })
	if len(kept) == 0 && len(segments) > 0 {
		return segments[:1]
	}

	return kept
}

// compare returns what to remove from one list of segments, and what to add, to get another.
func compare(from, to []Segment) (removes []string, adds []Segment) {
	for len(from) > 0 || len(to) > 0 {
		switch {
		case len(from) > 0 && len(to) > 0 && sameSegment(from[0], to[0]):
			from, to = from[1:], to[1:]
		case len(to) == 0 || len(from) > 0 && from[0].Place <= to[0].Place:
			removes, from = append(removes, from[0].Place), from[1:]
		default:
			adds, to = append(adds, to[0]), to[1:]
		}
	}

	return removes, adds
}

func sameSegment(a, b Segment) bool {
	return a.Place == b.Place && a.RunID == b.RunID && a.ContentSHA256 == b.ContentSHA256 &&
		slices.Equal(a.Shards, b.Shards)
}

// interchangeable reports whether one successor can stand for two versions, given that it has the rows for both.
func interchangeable(a, b *indexed) bool {
	return a.Status == b.Status && a.Purpose == b.Purpose && a.Replaced == b.Replaced
}

// inherit gives a successor what it takes over from the last of the versions that it succeeds, and tells them of it.
func (c *Catalog) inherit(ctx context.Context, successor *indexed, succeeds []int) error {
	for _, number := range succeeds {
		old, err := c.version(ctx, successor.Name, number)
		if err != nil {
			return err
		}

		if old.Status.Gone() {
			return contradictionf("it copies %s, which is %s", old.Ref(), old.Status)
		}

		successor.Status, successor.Marks, successor.Replaced = old.Status, old.Marks, old.Replaced
		successor.RunID, successor.Succeeds = old.RunID, number
		old.SucceededBy = successor.Number

		if err := c.store(ctx, old); err != nil {
			return err
		}
	}

	return nil
}
