// Package appraise is the off_policy sink, which judges a stored policy by logs that it has not learnt from.
package appraise

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/offpolicy"
	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/purpose"
	"github.com/rowmill/rowmill/sinks/internal/logbook"
	"github.com/rowmill/rowmill/sinks/internal/output"
)

// Module returns the off_policy sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "off_policy",
		Summary: "Estimates a policy's reward and costs from another's logs of held-out tasks.",
		Doc: "It reads rollout rows, and publishes a row for the reward and one for each cost: the doubly robust " +
			"estimate with its 95% interval, IPS, SNIPS, the logger's own value, the effective sample size, and a " +
			"verdict with its reason. The verdict is `inconclusive` where the logs cannot tell.\n\n" +
			"It refuses the policy's training tasks, missing probabilities, a deterministic logger, actions that the " +
			"logger could not take, and a `reward_version` or names other than the policy's. " +
			"See [Judging a policy](routing.md#judging-a-policy).",
		Example: "policy: router\nconstraint_thresholds: [0.5, 0.05]",
		Options: func() dag.Options { return &options{} },
	}
}

type options struct {
	Policy string `spec:"policy,required" doc:"NAME or NAME@VERSION. A safe_ppo step above may be the one to make NAME."`
	Name   string `spec:"name" pattern:"[a-z][a-z0-9_]*" doc:"The dataset to publish. By default, POLICY_estimates."`

	Thresholds []float64 `spec:"constraint_thresholds" doc:"The limits to judge the costs by. By default, the policy's."`
	MinGain    float64   `spec:"min_gain" doc:"By how much the reward must beat the logger's. It may be negative."`
	MustPass   bool      `spec:"must_pass" doc:"Whether a verdict other than pass fails the run, so nothing is published."`
}

func (o *options) dataset() string {
	if o.Name != "" {
		return o.Name
	}

	name, _, _ := strings.Cut(o.Policy, "@")

	return name + "_estimates"
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	layout := logbook.Check(p, "off_policy", len(o.Thresholds) > 0)

	if at := columns.Index(p.Schema(), policy.ProbsColumn); at >= 0 && layout.Discrete {
		if t := p.Schema().Field(at).Type; !policy.IsList(t) {
			p.Errorf("", "the column `probs` is %s, but must list the logger's chance of each action", columns.TypeName(t))
		}

		layout.Reads = append(layout.Reads, policy.ProbsColumn)
	}

	files := p.Attachments("policy", o.Policy)
	if files == nil {
		return nil, nil
	}

	switch err := policy.Check(o.Policy, files); {
	case err != nil:
		p.Errorf("policy", "%v", err)
	case layout.Discrete && policy.IsContinuous(files), layout.Continuous && !policy.IsContinuous(files):
		p.Errorf("policy", "one of %s and the column `action` is discrete, and the other continuous", o.Policy)
	case strings.HasPrefix(o.Policy+"@", o.dataset()+"@"):
		p.Errorf("name", "the estimates would replace the policy %s; give them another name", o.dataset())
	}

	return &dag.Fit{
		Reads:   layout.Reads,
		Outputs: []dag.FitOutput{{Dataset: o.dataset(), Purpose: purpose.Candidate, Schema: schema()}},
		Run:     func(ctx context.Context, in dag.Rows, out dag.Fitted) error { return o.run(ctx, files, in, out) },
	}, nil
}

func (o *options) run(ctx context.Context, files policy.Files, in dag.Rows, out dag.Fitted) error {
	stored, err := policy.Load(ctx, files)
	if err != nil {
		return err
	}

	if o.Thresholds != nil && len(o.Thresholds) != len(stored.Limits) {
		return fmt.Errorf("there are %d constraint_thresholds, but the policy has the costs %q",
			len(o.Thresholds), stored.CostNames)
	} else if o.Thresholds != nil {
		stored.Limits = o.Thresholds
	}

	book, err := logbook.Read(ctx, in, stored.Continuous, len(stored.Limits))
	if err != nil {
		return err
	}

	report, err := evaluate(ctx, stored, book, out.Warn)
	if err != nil {
		return err
	}

	found := &findings{Report: report, policy: o.Policy, weights: stored.Hash}
	found.judge(&stored.Record, o.MinGain, book.Estimated)

	return o.publish(found, out)
}

func (o *options) publish(found *findings, out dag.Fitted) error {
	out.Log(found.table())

	if o.MustPass && found.verdict() != offpolicy.Pass {
		return errors.New("`must_pass` is set. " + found.summary())
	}

	if found.verdict() == offpolicy.Fail {
		out.Warn("the policy " + o.Policy + " fails on these tasks")
	}

	out.Fact(o.dataset(), dag.Verdict, found.summary())

	return output.WriteCells(out, o.dataset(), schema(), found.cells()...)
}
