package lake

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
)

// Holding is a segment, and the versions from First to Last that hold it.
type Holding struct {
	Segment
	First int `json:"first"`
	Last  int `json:"last,omitempty"`
}

// held is a holding as the index has it, once for all of its versions. Last is 0 until a version of the same base
// leaves the segment out.
type held struct {
	Holding
	Base int `json:"base"`

	// Before sums up the segments that come before this one in the latest version, so that a change costs no more
	// than the segments after it.
	Before Totals `json:"before,omitzero"`
}

const (
	segments table[held] = "segments" // by dataset, base, place and first version

	// contents has the places of the latest version's segments, by dataset, base, hash and place. The hash is the
	// unordered one, the Original or the Input.
	contents table[string] = "contents"
)

// change makes the next version of a dataset.
type change struct {
	Name    string `json:"name"`
	Number  int    `json:"version"`
	Purpose string `json:"purpose"`
	Layout
	Metadata

	// Replaces says that a run replaced the dataset whole. Succeeds lists the versions that it is a clean copy of.
	Replaces bool  `json:"replaces,omitempty"`
	Succeeds []int `json:"succeeds,omitempty"`

	// The version has the segments in Adds. If it Keeps, it also has those of the version before, but for the places
	// in Removes.
	Keeps   bool      `json:"keeps,omitempty"`
	Removes []string  `json:"removes,omitempty"`
	Adds    []Segment `json:"adds,omitempty"`
}

// segmentsFrom returns the segments of a version whose places do not come before the given one.
func (c *Catalog) segmentsFrom(ctx context.Context, version *indexed, place string) ([]*held, error) {
	r := under(version.Name, ordinal(version.Base))
	r.From += place

	all, err := segments.all(ctx, c, r)

	return slices.DeleteFunc(all, func(h *held) bool { return !h.in(version.Number) }), err
}

func (h *held) in(version int) bool {
	return h.First <= version && (h.Last == 0 || version <= h.Last)
}

// Holdings yields every segment that a dataset has ever had. One file can be in many of them.
func (c *Catalog) Holdings(ctx context.Context, name string) iter.Seq2[Holding, error] {
	return func(yield func(Holding, error) bool) {
		latest, err := c.Latest(ctx, name)

		var all []*held
		if err == nil {
			all, err = segments.all(ctx, c, under(name))
		}

		if err != nil {
			yield(Holding{}, err)

			return
		}

		// What no version left out is held until the next base begins.
		for i, end := len(all)-1, 0; i >= 0; i-- {
			if i == len(all)-1 {
				end = latest.Number
			} else if next := all[i+1].Base; next != all[i].Base {
				end = next - 1
			}

			all[i].Last = cmp.Or(all[i].Last, end)
		}

		for _, h := range all {
			if !yield(h.Holding, nil) {
				return
			}
		}
	}
}

// applyChange makes a version.
func (c *Catalog) applyChange(ctx context.Context, e *entry, made change) (*indexed, error) {
	latest, err := latests.get(ctx, c, key(made.Name))
	if err != nil {
		return nil, err
	}

	latest = cmp.Or(latest, &indexed{})
	if made.Number != latest.Number+1 {
		return nil, contradictionf("it makes version %d of %s where %d is due", made.Number, made.Name, latest.Number+1)
	}

	if err := checkPaths(made.Attachments); err != nil {
		return nil, contradictionError{err}
	}

	version := &indexed{Base: made.Number, Replaced: latest.Replaced, Summary: Summary{
		Name: made.Name, Number: made.Number, Purpose: made.Purpose, Status: Draft, RunID: e.RunID, CreatedAt: e.Time,
		Layout: made.Layout, Metadata: made.Metadata,
	}}

	if made.Keeps {
		version.Base, version.Totals = latest.Base, latest.Totals
	}

	if made.Replaces {
		version.Replaced = made.Number
	}

	if err := cmp.Or(c.inherit(ctx, version, made.Succeeds), c.splice(ctx, version, made)); err != nil {
		return nil, err
	}

	if version.ContentSHA256 == "" {
		return nil, contradictionf("it leaves %s without a segment", version.Ref())
	}

	return version, c.store(ctx, version)
}

// splice changes the segments that a new version starts with, and its totals with them.
func (c *Catalog) splice(ctx context.Context, version *indexed, made change) error {
	places := slices.Clone(made.Removes)
	for _, segment := range made.Adds {
		places = append(places, segment.Place)
	}

	if len(places) == 0 {
		return nil
	}

	old, err := c.segmentsFrom(ctx, version, slices.Min(places))
	if err != nil {
		return err
	}

	if len(old) > 0 {
		version.Totals = old[0].Before
	}

	var tail []*held

	removes := slices.Sorted(slices.Values(made.Removes))

	for _, h := range old {
		if len(removes) > 0 && removes[0] == h.Place {
			h.Last, removes = version.Number-1, removes[1:]
			err = errors.Join(err, c.hold(version.Name, h))
		} else {
			tail = append(tail, h)
		}
	}

	if len(removes) > 0 {
		return contradictionf("it removes a segment that %s does not have", version.Name)
	}

	for _, segment := range made.Adds {
		tail = append(tail, &held{Holding: Holding{Segment: segment, First: version.Number}, Base: version.Base})
	}

	slices.SortFunc(tail, func(a, b *held) int { return cmp.Compare(key(a.Place), key(b.Place)) })

	for i, h := range tail {
		if h.Place == "" || i > 0 && h.Place == tail[i-1].Place {
			return contradictionf("it has a segment of %s without a place of its own", version.Name)
		}

		h.Before = version.Totals
		version.add(h.Segment)
		err = errors.Join(err, c.hold(version.Name, h))
	}

	return err
}

// hold puts a new or changed holding into the index.
func (c *Catalog) hold(name string, h *held) error {
	base := ordinal(h.Base)

	for _, hash := range []string{h.UnorderedSHA256, h.Original, h.Input} {
		if hash == "" {
			continue
		}

		if content := key(name, base, hash, h.Place); h.Last != 0 {
			contents.delete(c, content)
		} else if err := contents.put(c, content, &h.Place); err != nil {
			return err
		}
	}

	return segments.put(c, key(name, base, h.Place, ordinal(h.First)), h)
}

// alike returns the segments of a dataset's latest version that contents has under a hash.
func (c *Catalog) alike(ctx context.Context, latest *indexed, hash string) ([]*held, error) {
	base := ordinal(latest.Base)

	places, err := contents.all(ctx, c, under(latest.Name, base, hash))
	if err != nil {
		return nil, err
	}

	var found []*held

	for _, place := range places {
		there, err := segments.all(ctx, c, under(latest.Name, base, *place))
		if err != nil {
			return nil, err
		}

		found = append(found, there[len(there)-1])
	}

	return found, nil
}
