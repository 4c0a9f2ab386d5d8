package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ErrRefused marks what one of the lake's rules does not allow.
var ErrRefused = errors.New("refused")

// Refusef returns an error that is [ErrRefused], and says only what it is given.
func Refusef(format string, args ...any) error {
	return refusalError{fmt.Errorf(format, args...)}
}

// RefuseSecrets returns the refusal to log what seems to have credentials in some places, or nil if there are none.
func RefuseSecrets(places []string) error {
	if len(places) == 0 {
		return nil
	}

	return Refusef("there seem to be credentials in %s, and the lake would keep them for good; "+
		"take them out, or pass --allow-secrets if they are none", strings.Join(slices.Compact(places), ", "))
}

type refusalError struct{ error }

func (refusalError) Is(target error) bool { return target == ErrRefused }

// Admits returns [ErrRefused] if an output cannot follow the dataset's latest version, whatever its rows.
func (c *Catalog) Admits(ctx context.Context, output Output) error {
	latest, err := latests.get(ctx, c, key(output.Name))
	if latest != nil {
		_, err = c.admit(ctx, latest, output)
	}

	return err
}

// admit returns the segments whose windows an appended output replaces.
func (c *Catalog) admit(ctx context.Context, latest *indexed, output Output) ([]*held, error) {
	if latest.Purpose != output.Purpose && (output.Append || latest.Status != Retired) {
		return nil, Refusef("the purpose of %s is %s, not %s. Purposes are kept apart: use another name, or retire that "+
			"version and replace it", latest.Ref(), latest.Purpose, output.Purpose)
	}

	if !output.Append || latest.Rows == 0 {
		return nil, nil
	}

	inside, err := c.inWindow(ctx, latest, output.Segment.Provenance)
	if err != nil {
		return nil, err
	}

	if difference := differ(&latest.Summary, output); difference != "" && rowsOf(inside) < latest.Rows {
		return nil, Refusef("cannot append to %s: %s; make them agree, or use another name", latest.Ref(), difference)
	}

	return inside, nil
}

// inWindow returns a pipeline's segments inside one of its windows, and refuses any other overlap.
func (c *Catalog) inWindow(ctx context.Context, latest *indexed, of Provenance) ([]*held, error) {
	if of.Window.IsZero() {
		return nil, nil
	}

	later, err := c.segmentsFrom(ctx, latest, windowPlaces+instant(of.Window.From))
	later = slices.DeleteFunc(later, func(h *held) bool {
		return h.Pipeline != of.Pipeline || !h.Window.Overlaps(of.Window)
	})

	for _, h := range later {
		if !of.Window.Contains(h.Window) {
			return nil, Refusef("the window %s overlaps %s, which %s has from this pipeline, and rows would be doubled. "+
				"A window replaces only those that lie wholly inside it", of.Window, h.Window, latest.Ref())
		}
	}

	return later, err
}

func rowsOf(segments []*held) (rows int64) {
	for _, h := range segments {
		rows += h.Rows
	}

	return rows
}

// AdmitsPartial returns [ErrRefused] if a partial run of a window would replace a completed one, outputs or none.
func (c *Catalog) AdmitsPartial(ctx context.Context, pipeline string, window Window) error {
	segment := Segment{Provenance: Provenance{Pipeline: pipeline, Window: window}, Partial: true}

	return c.admitPartial(ctx, Output{Segment: segment}, nil)
}

// admitPartial refuses a partial output in place of a window that was completed, with rows or without.
func (c *Catalog) admitPartial(ctx context.Context, output Output, replaced []*held) error {
	segment := output.Segment
	if !segment.Partial || segment.Window.IsZero() {
		return nil
	}

	earlier, err := c.Windows(ctx, segment.Pipeline, segment.Window)

	for _, h := range replaced {
		earlier = append(earlier, WindowRun{Window: h.Window, RunID: h.RunID, Partial: h.Partial})
	}

	for _, run := range earlier {
		if !run.Partial && segment.Window.Contains(run.Window) {
			return Refusef("this run is partial, and cannot replace the window %s, which run %s completed. That one stays",
				run.Window, run.RunID)
		}
	}

	return err
}

func differ(old *Summary, output Output) string {
	if old.Format != output.Format {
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
