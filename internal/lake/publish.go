package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Output is what a run offers as the next version of a dataset.
type Output struct {
	Name    string
	Purpose string
	Append  bool
	Layout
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
	if err := c.Admits(output); err != nil {
		return nil, nil, err
	}

	latest := c.Latest(output.Name)

	held, err := l.holds(ctx, latest, output)
	if held || err != nil {
		return latest, nil, err
	}

	made := change{Name: output.Name, Purpose: output.Purpose, Layout: output.Layout, Segment: output.Segment}
	made.Appends = output.Append && latest != nil && latest.Rows > 0

	version, err := c.next(made)
	if err != nil {
		return nil, nil, err
	}

	made.Number = version.Number

	return version, &made, nil
}

// holds reports whether publishing the output would add nothing to a version.
func (l *Lake) holds(ctx context.Context, version *Version, output Output) (bool, error) {
	switch {
	case version == nil:
		return false, nil
	case output.Append:
		return output.Segment.Rows == 0 || slices.ContainsFunc(version.Segments, func(s Segment) bool {
			return s.ContentSHA256 == output.Segment.ContentSHA256
		}), nil
	case version.ContentSHA256 != output.Segment.ContentSHA256 || version.Purpose != output.Purpose:
		return false, nil
	case slices.Equal(version.Shards(), output.Segment.Shards):
		return true, nil
	}

	// The same rows in other files. Those are worth a version only if they mend a damaged one.
	for _, shard := range version.Shards() {
		if err := l.Check(ctx, shard.File); errors.Is(err, ErrDamaged) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}

	return true, nil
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
