// Package overview gathers what there is to say of one version of a dataset, whatever its status.
package overview

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/internal/experiment/uses"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/purpose"
)

// Overview describes a version. One that is erased or deleted has only its summary.
type Overview struct {
	*lake.Summary

	// Coverage is set for golden, regression and validation items.
	Coverage *items.Coverage `json:"coverage,omitempty"`

	// Validation is set for items whose uses are counted.
	Validation *uses.Standing `json:"validation,omitempty"`

	Segments []Segment    `json:"segments"`
	Files    []lake.Shard `json:"files"`

	// Warnings say what could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// Segment is the rows that one run put into the version.
type Segment struct {
	RunID    string      `json:"run_id"`
	Pipeline string      `json:"pipeline,omitempty"`
	Window   lake.Window `json:"window,omitzero"`
	Rows     int64       `json:"rows"`
	Partial  bool        `json:"partial"`
}

// Of describes NAME or NAME@VERSION. It reads no files but those of items, for their coverage and uses.
func Of(ctx context.Context, in *lake.Lake, catalog *lake.Catalog, ref string) (*Overview, error) {
	summary, err := catalog.Describe(ctx, ref)
	if err != nil {
		return nil, err
	}

	o := &Overview{Summary: summary, Segments: []Segment{}, Files: []lake.Shard{}}
	if summary.Status.Gone() {
		return o, nil
	}

	version, err := catalog.Find(ctx, ref)
	if err != nil {
		return nil, err
	}

	o.Files = append(o.Files, version.Shards()...)

	for _, s := range version.Segments {
		o.Segments = append(o.Segments, Segment{s.RunID, s.Pipeline, s.Window, s.Rows, s.Partial})
	}

	if !purpose.Evaluates(version.Purpose) {
		return o, nil
	}

	if o.Coverage, err = items.Cover(ctx, in, version); errors.Is(err, lake.ErrDamaged) {
		o.Warnings, err = []string{"the coverage is not known: " + err.Error()}, nil
	}

	if err != nil {
		return nil, err
	}

	if o.Validation, err = uses.NewCounter(in, catalog, version).Standing(ctx); errors.Is(err, lake.ErrDamaged) {
		o.Warnings, err = append(o.Warnings, "the uses are not known: "+err.Error()), nil
	}

	return o, err
}

// Stretch is neighbouring segments of one pipeline whose windows follow each other without a gap, or that have none.
type Stretch struct {
	Pipeline string
	Window   lake.Window

	Segments, Partial int
	Rows              int64
}

// Stretches sums up the segments, so that a year of nights is one line and a missing night stands out.
func (o *Overview) Stretches() (all []Stretch) {
	for _, s := range o.Segments {
		if n := len(all); n == 0 || all[n-1].Pipeline != s.Pipeline || !all[n-1].Window.To.Equal(s.Window.From) {
			all = append(all, Stretch{Pipeline: s.Pipeline, Window: s.Window})
		}

		last := &all[len(all)-1]
		last.Window.To, last.Segments, last.Rows = s.Window.To, last.Segments+1, last.Rows+s.Rows

		if s.Partial {
			last.Partial++
		}
	}

	return all
}
