package pipelines

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/specs"
)

// Plan is how a spec would run.
type Plan struct {
	Pipeline   string            `json:"pipeline"`
	Version    int               `json:"version"`
	SpecSHA256 string            `json:"spec_sha256"`
	Params     map[string]string `json:"params,omitempty"`
	Steps      []PlannedStep     `json:"steps"`

	// Stages says, for each stage in order, which steps are fused in it.
	Stages   []string `json:"stages"`
	Warnings []string `json:"warnings,omitempty"`

	// Estimates has one for each step and role that it asks.
	Estimates []Estimate `json:"estimates,omitempty"`

	// Online is nil unless a version of the pipeline is online.
	Online *Difference `json:"online,omitempty"`
}

// PlannedStep is one step of a plan.
type PlannedStep struct {
	ID   string `json:"id"`
	Uses string `json:"uses"`

	// From lists the steps that it reads: its inputs, and then those that its options name.
	From []string `json:"from"`

	// Columns are those of the rows that it passes on.
	Columns []Column `json:"columns"`

	// Dataset is what a sink publishes.
	Dataset string `json:"dataset,omitempty"`
}

// Column is a column's name and type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Check finds every mistake in a spec, as specs.Problems, or returns its plan. It writes nothing to the lake and
// asks no model. It reads only as much of the input as it takes to see the columns that the spec names, unless it is to
// estimate what models would cost: it then surveys all of it, and runs the steps above them on a sample.
func Check(ctx context.Context, file string, config Config) (*Plan, error) {
	text, err := readSpec(file)
	if err != nil {
		return nil, err
	}

	spec, problems, err := parseText(file, text, config)
	if err != nil {
		return nil, err
	}

	config.traceless, config.estimating = true, true

	mill, err := start(ctx, spec, config)
	if err != nil {
		return nil, err
	}
	defer mill.Close(ctx)

	err = checkVersion(ctx, mill.Catalog, spec, problems...)
	if refused, changed := errors.AsType[specs.Problems](err); changed {
		return nil, withChanges(ctx, mill, spec, text, refused)
	} else if err != nil {
		return nil, err
	}

	checked, err := mill.Check(ctx, spec, problems)
	if err != nil {
		return nil, err
	}

	plan := &Plan{
		Pipeline:   spec.Name,
		Version:    spec.Version,
		SpecSHA256: spec.SHA256,
		Params:     spec.Params,
		Stages:     checked.Stages(),
		Warnings:   checked.Warnings,
	}

	for _, s := range checked.Steps() {
		step := PlannedStep{ID: s.ID, Uses: s.Uses, From: s.From, Dataset: s.Dataset}
		for _, column := range s.Columns {
			step.Columns = append(step.Columns, Column{Name: column.Name, Type: column.TypeName()})
		}

		plan.Steps = append(plan.Steps, step)
	}

	if checked.Asks() && !config.NoEstimate {
		if err := plan.estimate(ctx, mill, spec); err != nil {
			return nil, err
		}
	}

	written := specs.Written{Text: text, Params: config.Params}
	if plan.Online, err = againstOnline(ctx, mill.Catalog, config.Modules, spec.Name, written); err != nil {
		return nil, err
	}

	return plan, nil
}
