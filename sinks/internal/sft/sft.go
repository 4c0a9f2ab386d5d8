// Package sft is the sink that exports trajectories for supervised fine-tuning.
package sft

import (
	"context"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/sinks/internal/output"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "sft",
		Summary: "Exports verified trajectories for supervised fine-tuning, with loss only on what went right.",
		Doc: "By default a trajectory is verified if its outcome is `root_complete` or `accepted`, from " +
			"`business_system`, `verifier` or `human`. Others are dropped as `unverified`.\n\n" +
			"Each message that carries loss is trained once, after exactly the context that the model saw. A " +
			"trajectory without such a message is dropped as `nothing_to_train`, or as `content_withheld` if its " +
			"reader kept no text. A `split` column picks the shard; `tune` and null go to `train`. " +
			"[Trajectories](trajectories.md) has the loss rules and the format.",
		Example: "name: support_sft\nformat: openai",
		Options: func() dag.Options {
			return &options{Options: output.For("training"), Format: "openai"}
		},
	}
}

type options struct {
	output.Options

	Format   string     `spec:"format" enum:"openai" doc:"The layout of the samples."`
	Verified specs.Expr `spec:"verified" doc:"Which trajectories to export, instead of the default rule."`

	intake.Reading
}

func (o *options) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	e := &exporter{intake: o.Reading.Plan(p, "sft")}
	if e.intake == nil {
		return nil, nil
	}

	e.verifier = intake.NewVerifier(p, o.Verified, (*trajectory.Trajectory).Verified)

	var err error
	if e.format, err = o.planFormat(ctx, p); e.format == nil {
		return nil, err
	}

	sink := o.Sink(e.format.files, e.format.schema)
	sink.Write, sink.Finish = e.write, e.advise
	sink.About = map[string]string{"format": "sft/" + o.Format}

	if e.format.describe != nil {
		e.format.describe(sink)
	}

	return sink, nil
}

// planFormat returns the chosen format, or nil after a mistake.
func (o *options) planFormat(_ context.Context, _ dag.Planner) (*format, error) {
	return openAI().format(), nil
}
