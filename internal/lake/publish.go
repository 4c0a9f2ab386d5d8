package lake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Output is what a run offers as the next version of a dataset.
type Output struct {
	Name    string
	Purpose string
	Append  bool
	Layout
	Metadata
	Segment Segment
}

// Report is what a run tells the log.
type Report struct {
	RunID   string
	Drops   []File
	Outputs []Output

	// Record returns the run's account of itself, given the version that holds each output. It is called again
	// if another writer gets in first.
	Record func(versions []*Version) any
}

// Publish writes a report to the log, and so makes all of its outputs appear at once. An output whose content is
// there already makes no new version. The catalog is brought up to date.
func (l *Lake) Publish(ctx context.Context, c *Catalog, report Report) error {
	return l.append(ctx, c, func() (entry, error) {
		e := entry{RunID: report.RunID, Drops: report.Drops}
		versions := make([]*Version, len(report.Outputs))

		for i, output := range report.Outputs {
			version, change, err := l.place(ctx, c, output)
			if err != nil {
				return entry{}, err
			}

			if versions[i] = version; change != nil {
				version.RunID = report.RunID
				e.Versions = append(e.Versions, *change)
			}
		}

		var err error

		e.Run, err = json.Marshal(report.Record(versions))

		return e, err
	})
}

// place returns the version that holds an output, and the change that makes it unless it exists.
func (l *Lake) place(ctx context.Context, c *Catalog, output Output) (*Version, *change, error) {
	if err := cmp.Or(CheckAttachments(output.Attachments), c.Admits(output)); err != nil {
		return nil, nil, err
	}

	made := change{
		Name: output.Name, Purpose: output.Purpose, Layout: output.Layout, Metadata: output.Metadata,
		Segment: output.Segment,
	}

	switch latest, twin := c.Latest(output.Name), c.twinOf(output); {
	case twin >= 0:
		if better, err := l.improves(ctx, output, latest, twin); !better || err != nil {
			return latest, nil, err
		}

		made.KeepsFirst, made.KeepsLast = twin, len(latest.Segments)-twin-1
	case !output.Append || latest == nil:
	case output.Segment.Rows == 0:
		return latest, nil, nil
	case latest.Rows > 0:
		made.KeepsFirst = len(latest.Segments)
	}

	version, err := c.next(made)
	if err != nil {
		return nil, nil, err
	}

	made.Number = version.Number

	return version, &made, nil
}

// twinOf returns the position of the segment of the latest version that has the output's rows already, or -1.
func (c *Catalog) twinOf(output Output) int {
	latest := c.Latest(output.Name)
	if latest == nil || latest.Purpose != output.Purpose || !output.Append && len(latest.Segments) > 1 {
		return -1
	}

	rows := output.Segment

	twin := slices.IndexFunc(latest.Segments, func(s Segment) bool { return s.ContentSHA256 == rows.ContentSHA256 })
	if twin >= 0 || !output.Append {
		return twin
	}

	// A shuffle makes new content, but no new rows.
	return slices.IndexFunc(latest.Segments, func(s Segment) bool {
		return s.UnorderedSHA256 == rows.UnorderedSHA256 && (s.Packing.Shuffle || rows.Packing.Shuffle)
	})
}

// improves reports whether an output is worth a new version, though a segment of the latest has the same rows: they
// are packed or described otherwise, or the old ones are from a partial run or in a damaged file.
func (l *Lake) improves(ctx context.Context, output Output, latest *Version, twin int) (bool, error) {
	segment, old := output.Segment, latest.Segments[twin]

	if segment.ContentSHA256 != old.ContentSHA256 || segment.Packing != old.Packing || old.Partial && !segment.Partial ||
		!maps.Equal(output.About, latest.About) || !maps.Equal(output.Attachments, latest.Attachments) {
		return true, nil
	}

	for _, shard := range old.Shards {
		if slices.Contains(segment.Shards, shard) {
			continue // the run has just checked it
		}

		if err := l.Check(ctx, shard.File); errors.Is(err, ErrDamaged) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}

	return false, nil
}

// Admits returns an error if an output cannot follow the dataset's latest version. It does not look at the rows.
func (c *Catalog) Admits(output Output) error {
	latest := c.Latest(output.Name)
	if !output.Append || latest == nil || latest.Rows == 0 {
		return nil
	}

	if difference := differ(latest, output); difference != "" {
		return fmt.Errorf("cannot append to %s: %s; make them agree, or use another name", latest.Ref(), difference)
	}

	return nil
}

func differ(old *Version, output Output) string {
	switch {
	case old.Purpose != output.Purpose:
		return fmt.Sprintf("its purpose is %s, not %s", old.Purpose, output.Purpose)
	case old.Format != output.Format:
		return fmt.Sprintf("its format is %s, not %s", old.Format, output.Format)
	}

	return cmp.Or(differInAbout(old.About, output.About), differInColumns(old.Layout, output.Layout))
}

func differInAbout(old, output map[string]string) string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(output))
	slices.Sort(keys)

	for _, key := range keys {
		was, had := old[key]

		switch is, has := output[key]; {
		case !had:
			return fmt.Sprintf("it has no %s, and the new rows have %q", key, is)
		case !has:
			return fmt.Sprintf("its %s is %q, and the new rows have none", key, was)
		case is != was:
			return fmt.Sprintf("its %s is %q, not %q", key, was, is)
		}
	}

	return ""
}

func differInColumns(old, output Layout) string {
	for i, column := range output.Columns {
		switch {
		case i == len(old.Columns):
			return fmt.Sprintf("it has no column %q", column.Name)
		case column.Name != old.Columns[i].Name:
			return fmt.Sprintf("its column %d is %q, not %q", i+1, old.Columns[i].Name, column.Name)
		case column.TypeName() != old.Columns[i].TypeName():
			return fmt.Sprintf("its column %q is %s, not %s", column.Name, old.Columns[i].TypeName(), column.TypeName())
		}
	}

	if len(old.Columns) > len(output.Columns) {
		return fmt.Sprintf("the new rows lack its column %q", old.Columns[len(output.Columns)].Name)
	}

	return ""
}
