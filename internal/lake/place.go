package lake

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/about"
)

// Segments without a window come first, in the order of the versions that added them. The others go by their windows,
// so that the order in which windows are run makes no difference to a dataset's content.
const (
	plainPlaces  = "a"
	windowPlaces = "w"
)

func (p Provenance) placeIn(version int) string {
	if p.Window.IsZero() {
		return plainPlaces + ordinal(version)
	}

	return windowPlaces + instant(p.Window.To) + "/" + p.Pipeline
}

// place returns the change that puts an output into its dataset, or nil if the latest version will do.
func (c *Catalog) place(ctx context.Context, latest *indexed, output Output) (*change, error) {
	made := &change{
		Name: output.Name, Number: 1, Purpose: output.Purpose, Layout: output.Layout, Metadata: output.Metadata,
		Replaces: !output.Append,
	}
	if latest == nil {
		return made.adding(output.Segment), nil
	}

	made.Number = latest.Number + 1

	replaced, err := c.admit(ctx, latest, output)
	if err != nil {
		return nil, err
	}

	twin, err := c.twinOf(ctx, latest, output, replaced)
	if err = cmp.Or(err, c.admitPartial(ctx, output, replaced)); err != nil {
		return nil, err
	}

	switch {
	case twin != nil:
		if better, err := c.lake.improves(ctx, output, &latest.Summary, twin.Segment); !better || err != nil {
			return nil, err
		}

		if output.Append {
			inPlace := twin.Provenance
			inPlace.RunID = output.Segment.RunID
			output.Segment.Provenance, replaced = inPlace, []*held{twin}
		}
	case output.Append && output.Segment.Rows == 0 && len(replaced) == 0:
		return nil, nil
	}

	if made.Keeps = output.Append && rowsOf(replaced) < latest.Rows; !made.Keeps {
		return made.adding(output.Segment), nil
	}

	for _, h := range replaced {
		made.Removes = append(made.Removes, h.Place)
	}

	if output.Segment.Rows == 0 {
		return made, nil
	}

	return made.adding(output.Segment), nil
}

func (made *change) adding(segment Segment) *change {
	segment.Place = cmp.Or(segment.Place, segment.placeIn(made.Number))
	made.Adds = append(made.Adds, segment)

	return made
}

// twinOf returns the segment of the latest version that has the output's rows already, or would have but for an erasure
// or a fault, or else nil. Of a window, that can only be the same window.
func (c *Catalog) twinOf(ctx context.Context, latest *indexed, output Output, replaced []*held) (*held, error) {
	rows := output.Segment

	switch {
	case latest.Purpose != output.Purpose || !output.Append && latest.ContentSHA256 != rows.ContentSHA256:
		return nil, nil
	case output.Append && !rows.Window.IsZero():
		if len(replaced) == 1 && replaced[0].Window.Equal(rows.Window) && replaced[0].ContentSHA256 == rows.ContentSHA256 {
			return replaced[0], nil
		}

		return nil, nil
	}

	alike, err := c.alike(ctx, latest, rows.UnorderedSHA256)
	if err != nil {
		return nil, err
	}

	for _, same := range []func(*held) bool{
		func(h *held) bool { return h.ContentSHA256 == rows.ContentSHA256 },
		func(h *held) bool { return h.Packing.Shuffle || rows.Packing.Shuffle }, // new content, but no new rows
		func(h *held) bool { return h.Original == rows.UnorderedSHA256 },
	} {
		if at := slices.IndexFunc(alike, same); at >= 0 {
			return alike[at], nil
		}
	}

	if rows.Input == "" {
		return nil, nil
	}

	return c.earlierTry(ctx, latest, rows)
}

// earlierTry returns the segment that was appended of the same input, if an erasure or a fault explains why it has
// other rows. It refuses a partial run that would be a step back from it.
func (c *Catalog) earlierTry(ctx context.Context, latest *indexed, rows Segment) (*held, error) {
	alike, err := c.alike(ctx, latest, rows.Input)

	at := slices.IndexFunc(alike, func(h *held) bool { return h.Erasures < rows.Erasures || h.Partial || rows.Partial })
	if at < 0 {
		return nil, err
	}

	if h := alike[at]; rows.Partial && (!h.Partial || rows.Rows < h.Rows && rows.Erasures == h.Erasures) {
		return nil, Refusef("this run is partial, and cannot replace the more complete rows that run %s has appended to %s "+
			"of the same input. Those stay", h.RunID, latest.Name)
	}

	return alike[at], nil
}

// improves reports whether an output is worth a new version, though a segment of the latest has the same rows: they
// are packed, described or delivered otherwise, or the old ones are from a partial run or in a damaged file.
func (l *Lake) improves(ctx context.Context, output Output, latest *Summary, old Segment) (bool, error) {
	segment := output.Segment

	if segment.ContentSHA256 != old.ContentSHA256 || segment.Packing != old.Packing || old.Partial && !segment.Partial ||
		output.Retention != latest.Retention || output.Facts[about.CopiedTo] != latest.Facts[about.CopiedTo] ||
		!maps.Equal(output.About, latest.About) || !maps.EqualFunc(output.Attachments, latest.Attachments, sameContent) {
		return true, nil
	}

	var unchecked []File // the run has just checked those that it offers itself

	for name, file := range latest.Attachments {
		if output.Attachments[name] != file {
			unchecked = append(unchecked, file)
		}
	}

	for _, shard := range old.Shards {
		if !slices.Contains(segment.Shards, shard) {
			unchecked = append(unchecked, shard.File)
		}
	}

	for _, file := range unchecked {
		if err := l.Check(ctx, file); errors.Is(err, ErrDamaged) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}

	return false, nil
}

func sameContent(a, b File) bool { return a.Hash == b.Hash }
